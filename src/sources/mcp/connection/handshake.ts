import { formatDuration } from "../../../core/duration.js";
import { RPC } from "../../../core/errors.js";
import { isObject, type Json, type JsonObject } from "../../../core/json.js";
import { within } from "../../../core/waiting.js";
import { isLegacyVersion, LEGACY_VERSIONS, META, MODERN_VERSION } from "../../../wire/protocol.js";
import { legacyCapabilities } from "../calls/capabilities.js";
import type { Era } from "../mcp-source.js";
import type { Server } from "../server.js";
import type { Way } from "../transport/open-transport.js";
import { type Answer, type Channel, CLIENT_INFO, problemOf } from "./channel.js";
import type { Connection } from "./connection.js";

/** Long enough for `npx` or `uvx` to download a server. */
const START_MS = 180_000;
/** After this much silence, `initialize` is tried as well. The probe stays open, so being slow costs nothing. */
const PROBE_PATIENCE_MS = { stdio: 1000, http: 3000, sse: 0 };

/** What a server says of itself. */
export interface Greeting {
  readonly era: Era;
  readonly protocolVersion: string;
  readonly capabilities: JsonObject;
  readonly serverInfo?: JsonObject;
  readonly instructions?: string;
}

/** `status` is that of an HTTP answer to `initialize`. */
type Refusal = { readonly problem: string; readonly status?: number };
type Greet = (channel: Channel, server: Server) => Promise<Greeting | Refusal>;
type Met = { readonly connection: Connection; readonly greeting: Greeting };
type Dial = (way: Way) => Connection;

/** Starts or reaches a server and finds its era. Throws, with the reason, if that fails. */
export async function shakeHands(server: Server, dial: Dial): Promise<Met> {
  const { kind } = server.settings.transport;
  const recalled = kind === "sse" ? "legacy" : await server.recallEra();
  const [first, other] = recalled === "legacy" ? [initializeFirst, probeFirst] : [probeFirst, initializeFirst];
  let outcome = await attempt(dial("configured"), first, server);
  if ("problem" in outcome && kind === "stdio" && outcome.mayBeOtherEra) {
    outcome = await attempt(dial("configured"), other, server);
  } else if ("problem" in outcome && kind === "http" && [400, 404, 405].includes(outcome.status ?? 0)) {
    const overSse = await attempt(dial("sse"), initialize, server);
    if ("greeting" in overSse) outcome = overSse;
  }
  if ("problem" in outcome) throw new Error(outcome.problem);
  server.rememberEra(outcome.greeting.era);
  return outcome;
}

/** On failure the process has ended by the time this resolves, so two copies never run at once. */
async function attempt(
  connection: Connection,
  greet: Greet,
  server: Server,
): Promise<Met | (Refusal & { mayBeOtherEra: boolean })> {
  const { channel } = connection;
  const greeting = await within(START_MS, greet(channel, server));
  if (greeting && "era" in greeting) {
    await channel.agree(greeting.era, greeting.protocolVersion);
    connection.setsLevel = greeting.era === "legacy" && greeting.capabilities.logging !== undefined;
    return { connection, greeting };
  }
  // A server of one era may exit, or hang, on the other's first message.
  const mayBeOtherEra = !greeting || channel.endedByItself;
  await connection.close();
  return { mayBeOtherEra, ...(greeting ?? { problem: `It did not answer within ${formatDuration(START_MS)}.` }) };
}

async function probeFirst(channel: Channel, server: Server): Promise<Greeting | Refusal> {
  const probe = channel.ask("server/discover", {}, { era: "modern" });
  const prompt = await within(PROBE_PATIENCE_MS[server.settings.transport.kind], probe);
  if (prompt) return discovered(prompt) ?? initialize(channel, server);
  // It is slow, or it ignores the probe. A server of both eras settles on that of the first request after the probe,
  // so a modern one goes ahead of `initialize`.
  void channel.ask("ping", {}, { era: "modern" });
  const legacy = initialize(channel, server);
  const modern = probe.then((answer) => discovered(answer) ?? legacy);
  const rejected = (greeting: Greeting | Refusal): boolean => "problem" in greeting && !channel.problem;
  return Promise.race([modern, legacy.then((greeting) => (rejected(greeting) ? modern : greeting))]);
}

async function initializeFirst(channel: Channel, server: Server): Promise<Greeting | Refusal> {
  const greeting = await initialize(channel, server);
  if ("era" in greeting || channel.problem || server.settings.transport.kind === "sse") return greeting;
  return discovered(await channel.ask("server/discover", {}, { era: "modern" })) ?? greeting;
}

/** What the answer to the probe settles, or undefined if the server is to be greeted as a legacy one. */
function discovered({ result, error, failure }: Answer): Greeting | Refusal | undefined {
  if (failure) return failure.kind === "unsent" ? { problem: failure.problem } : undefined;
  const named = error?.code === RPC.unsupportedVersion && isObject(error.data) ? error.data.supported : undefined;
  const versions = result?.value.supportedVersions ?? named;
  if (!Array.isArray(versions)) return undefined;
  if (result && versions.includes(MODERN_VERSION)) {
    const { _meta, serverInfo } = result.value;
    return greetingOf(
      "modern",
      MODERN_VERSION,
      result.value,
      (isObject(_meta) && _meta[META.serverInfo]) || serverInfo,
    );
  }
  return versions.some(isLegacyVersion) ? undefined : unspoken(versions);
}

async function initialize(channel: Channel, server: Server): Promise<Greeting | Refusal> {
  const capabilities = legacyCapabilities(server.settings);
  const params = { protocolVersion: LEGACY_VERSIONS[0], capabilities, clientInfo: CLIENT_INFO };
  const answer = await channel.ask("initialize", params, { era: "legacy" });
  if (!answer.result) return { problem: problemOf(answer), status: answer.failure?.status };
  const { protocolVersion, serverInfo } = answer.result.value;
  if (!isLegacyVersion(protocolVersion)) return unspoken([protocolVersion ?? null]);
  return greetingOf("legacy", protocolVersion, answer.result.value, serverInfo);
}

function greetingOf(era: Era, protocolVersion: string, said: JsonObject, serverInfo: Json | undefined): Greeting {
  return {
    era,
    protocolVersion,
    capabilities: isObject(said.capabilities) ? said.capabilities : {},
    serverInfo: isObject(serverInfo) ? serverInfo : undefined,
    instructions: typeof said.instructions === "string" ? said.instructions : undefined,
  };
}

function unspoken(versions: readonly Json[]): Refusal {
  return { problem: `It speaks MCP ${JSON.stringify(versions).slice(0, 200)}, and Toolcard speaks none of these.` };
}
