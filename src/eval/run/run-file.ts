import { appendFileSync, mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { readText } from "../../config/read-text.js";
import { ConfigError, messageOf } from "../../core/errors.js";
import { parseJson, stringifyJson } from "../../core/json.js";
import { MODES, type Mode, type Trial } from "../trial.js";

const HEADER = z.object({
  toolcard_eval: z.literal(1),
  suite: z.string(),
  model: z.string(),
  started: z.string(),
  /** Of the cases, the config, the tools and the model: what must be the same for trials to be counted together. */
  digest: z.string(),
  cases: z.array(z.string()),
  repeats: z.int().min(1),
  threshold: z.number(),
});

const TRIAL = z.object({
  case: z.string(),
  repeat: z.int(),
  verdict: z.enum(["pass", "miss", "error"]),
  mode: z.enum(Object.keys(MODES) as Mode[]).optional(),
  reason: z.string().optional(),
  prompt: z.string(),
  calls: z.array(z.looseObject({ step: z.int(), tool: z.string(), args: z.unknown(), result: z.string().optional() })),
  answer: z.string(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  ms: z.number(),
});

export type Header = Readonly<z.infer<typeof HEADER>>;

export interface Run {
  readonly file: string;
  readonly header: Header;
  /** The latest of each case and repeat, in the suite's order. */
  readonly trials: readonly Trial[];
}

export function isRunFile(text: string): boolean {
  return text.startsWith('{"toolcard_eval":');
}

/** A run is JSON Lines: a header, then each trial as it ends. So a killed run loses only what was under way. */
export function createRunFile(file: string, header: Header): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, `${stringifyJson(header)}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === "EEXIST";
    throw new ConfigError(
      exists
        ? `${file} exists. Continue it with --resume, or give --out another name.`
        : `${file} cannot be written: ${messageOf(error)}`,
    );
  }
}

export function appendTrial(file: string, trial: Trial): void {
  appendFileSync(file, `${stringifyJson(trial)}\n`);
}

/** Removes a line that a killed run left half written, so that the next one starts clean. */
export function dropTornLine(file: string): void {
  const text = readText(file);
  if (!text.endsWith("\n")) truncateSync(file, Buffer.byteLength(text.slice(0, text.lastIndexOf("\n") + 1)));
}

export function readRun(file: string): Run {
  const text = readText(file);
  if (!isRunFile(text))
    throw new ConfigError(`${file} is not a saved run. Give the file that "toolcard eval" names when it ends.`);
  const lines = text.split("\n").slice(0, -1);
  const read = <T>(schema: z.ZodType<T>, at: number): T => {
    try {
      return schema.parse(parseJson(lines[at] ?? ""));
    } catch {
      throw new ConfigError(`${file}:${at + 1}: this line is damaged. Remove it, or start a new run.`);
    }
  };
  const header = read(HEADER, 0);
  const trials = lines.slice(1).map((_, at) => read(TRIAL, at + 1) as Trial);
  const latest = new Map(trials.map((trial) => [`${trial.repeat}:${trial.case}`, trial]));
  const repeats = Array.from({ length: header.repeats }, (_, repeat) => repeat);
  return {
    file,
    header,
    trials: header.cases.flatMap((name) => repeats.flatMap((repeat) => latest.get(`${repeat}:${name}`) ?? [])),
  };
}
