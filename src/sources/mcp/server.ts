import type { ServerSettings } from "../../core/settings.js";
import type { Era, McpSurroundings } from "./mcp-source.js";
import { OutputTail } from "./transport/output-tail.js";

const MAX_WARNINGS = 100;

/** What all connections to one configured server share. */
export class Server {
  readonly output = new OutputTail();
  private readonly warned = new Set<string>();
  private era: Era | undefined;

  constructor(
    readonly settings: ServerSettings,
    readonly around: McpSurroundings,
  ) {}

  /** Not knowing costs only a probe, so a store that cannot be read stops nothing here. */
  async recallEra(): Promise<Era | undefined> {
    this.era ??= await this.around.recallEra().catch(() => undefined);
    return this.era;
  }

  rememberEra(era: Era): void {
    if (era !== this.era) this.around.rememberEra(era);
    this.era = era;
  }

  /** `Server "git" ` and then `rest`. */
  says(rest: string): string {
    return `Server "${this.settings.name}" ${rest}`;
  }

  warnOnce(rest: string): void {
    if (this.warned.has(rest) || this.warned.size >= MAX_WARNINGS) return;
    this.warned.add(rest);
    this.around.log.warn(this.says(rest), { server: this.settings.name });
  }
}
