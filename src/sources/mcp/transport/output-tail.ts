import { visibleLine } from "../../../core/visible-text.js";

const KEPT_CHARS = 8192;
const QUOTED_CHARS = 300;

/** The end of what a server wrote that was not a message. */
export class OutputTail {
  text = "";
  /** Where the running process's output begins in `text`. */
  private start = 0;

  add(more: string): void {
    const all = this.text + more;
    this.text = all.slice(-KEPT_CHARS);
    this.start = Math.max(0, this.start - (all.length - this.text.length));
  }

  nextProcess(): void {
    this.start = this.text.length;
  }

  /** The line most likely to say why the process ended. Never part of one: half a secret could not be masked. */
  lastWords(): string | undefined {
    const lines = this.text.slice(this.start).split("\n");
    const short = lines.map((line) => line.trim()).filter((line) => line !== "" && line.length <= QUOTED_CHARS);
    const line = short.findLast((candidate) => /^\S*(error|exception|fatal|panic)\b/i.test(candidate)) ?? short.at(-1);
    return line && visibleLine(line);
  }
}
