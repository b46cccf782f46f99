import { resolve } from "node:path";
import { parseEnv } from "node:util";
import * as z from "zod";
import { ConfigError } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { readText } from "../read-text.js";
import { HOSTS, type Host } from "./known.js";
import { fromHostText, literal, reference } from "./variables.js";

/** A server as Toolcard's config writes it. */
export interface ServerEntry {
  readonly command?: string;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  readonly cwd?: string;
  readonly type?: "sse";
  readonly url?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly disabled?: true;
}

export interface HostServer {
  readonly name: string;
  /** Its secrets are still in it. `cwd` is absolute unless it starts with a variable. */
  readonly entry: ServerEntry;
  /** The keys of `entry.env` that came from an `envFile`, and that file. */
  readonly envFile?: { readonly file: string; readonly keys: readonly string[] };
  readonly onlyTools?: readonly string[];
  readonly exceptTools: readonly string[];
  readonly timeoutMs?: number;
  /** Its keys that Toolcard has no counterpart for. */
  readonly dropped: readonly string[];
}

const word = z.preprocess(
  (value) => (["number", "bigint", "boolean"].includes(typeof value) ? String(value) : value),
  z.string("must be text"),
);
const words = z.array(word, "must be a list").nullish();
const table = z.record(z.string(), word.nullable(), "must be a map of names to text").nullish();
const onOrOff = z.stringbool("must be true or false");
const switched = z.preprocess((value) => (value == null ? undefined : String(value)), onOrOff.optional());
const number = z.coerce.number("must be a number").nullish();

const WRITTEN = z.looseObject({
  type: word.nullish(),
  transport: word.nullish(),
  command: word.nullish(),
  args: words,
  env: table,
  envFile: word.nullish(),
  env_vars: z.array(z.union([z.string(), z.looseObject({ name: z.string() }).transform(({ name }) => name)])).nullish(),
  cwd: word.nullish(),
  url: word.nullish(),
  httpUrl: word.nullish(),
  serverUrl: word.nullish(),
  headers: table,
  http_headers: table,
  env_http_headers: table,
  bearer_token_env_var: word.nullish(),
  enabled: switched.optional(),
  disabled: switched.optional(),
  enabled_tools: words,
  includeTools: words,
  disabled_tools: words,
  excludeTools: words,
  disabledTools: words,
  tool_timeout_sec: number,
  timeout: number,
});
type Written = z.infer<typeof WRITTEN>;

/** Keys that only describe the entry. */
const REMARKS = new Set(["name", "description", "source", "gallery", "version"]);

/** One entry of a host's list. Throws `ConfigError` with the end of a sentence on why it cannot be taken. */
export function readEntry(name: string, value: unknown, host: Host, workspace: string): HostServer {
  if (!isObject(value)) throw new ConfigError("it is not a map of settings");
  // Older versions of Zed nest the launch under "command".
  const flat = isObject(value.command)
    ? { ...value, ...value.command, command: value.command.path, path: undefined }
    : value;
  const { data: written, error } = WRITTEN.safeParse(flat);
  if (!written) throw new ConfigError(`"${error.issues[0]?.path.join(".")}" ${error.issues[0]?.message}`);

  const ours = (text: string): string => fromHostText(text, host, workspace);
  const file = written.envFile ? resolve(workspace, ours(written.envFile)) : undefined;
  const fromFile = file === undefined ? {} : mapped(parseEnv(readText(file, 4)) as Record<string, string>, literal);
  const reach = written.command ? launchOf(written, fromFile, ours, workspace) : addressOf(written, host, ours);
  const disabled = written.disabled === true || written.enabled === false;
  const geminiTimeout = host === HOSTS.gemini ? written.timeout : undefined;
  const isRead = (key: string): boolean => key in WRITTEN.shape && (key !== "timeout" || host === HOSTS.gemini);
  return {
    name,
    entry: { ...reach, ...(disabled && { disabled }) },
    envFile:
      file === undefined ? undefined : { file, keys: Object.keys(fromFile).filter((key) => !written.env?.[key]) },
    onlyTools: written.enabled_tools ?? written.includeTools ?? undefined,
    exceptTools: [written.disabled_tools, written.excludeTools, written.disabledTools].flatMap((list) => list ?? []),
    timeoutMs: Math.round((written.tool_timeout_sec ?? 0) * 1000 || (geminiTimeout ?? 0)) || undefined,
    dropped: Object.entries(written).flatMap(([key, member]) =>
      isRead(key) || REMARKS.has(key) || member == null || (Array.isArray(member) && member.length === 0) ? [] : [key],
    ),
  };
}

type Translate = (text: string) => string;

function launchOf(written: Written, fromFile: Record<string, string>, ours: Translate, workspace: string): ServerEntry {
  const passedOn = Object.fromEntries((written.env_vars ?? []).map((name) => [name, reference(`${name}:-`)]));
  const env = { ...passedOn, ...fromFile, ...mapped(written.env, ours) };
  const cwd = ours(written.cwd || ".");
  return {
    command: ours(written.command ?? ""),
    ...(written.args?.length && { args: written.args.map(ours) }),
    ...(Object.keys(env).length > 0 && { env }),
    cwd: /^(\$\{|~)/.test(cwd) ? cwd : resolve(literal(workspace), cwd),
  };
}

function addressOf(written: Written, host: Host, ours: Translate): ServerEntry {
  const url = written.httpUrl || written.serverUrl || written.url;
  if (!url) throw new ConfigError(`it has neither a "command" nor a "url"`);
  const type = (written.type ?? written.transport)?.toLowerCase();
  if (type && !/^(sse|http|streamable[-_]?http|remote)$/.test(type)) {
    throw new ConfigError(`its type is "${type}", and Toolcard reaches a URL by HTTP or SSE`);
  }
  const token = written.bearer_token_env_var;
  const headers = {
    ...mapped({ ...written.headers, ...written.http_headers }, ours),
    ...mapped(written.env_http_headers, reference),
    ...(token && { Authorization: `Bearer ${reference(token)}` }),
  };
  const isSse = type ? type === "sse" : host === HOSTS.gemini && !written.httpUrl;
  return { ...(isSse && { type: "sse" }), url: ours(url), ...(Object.keys(headers).length > 0 && { headers }) };
}

/** A null value takes its name out, as in VS Code. */
function mapped(values: Record<string, string | null> | null | undefined, change: Translate): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values ?? {}).flatMap(([key, value]) => (value === null ? [] : [[key, change(value)]])),
  );
}
