import type { Call, CheckedCall } from "./context.js";
import { Stop } from "./stops.js";

/**
 * A call that has waited for a yes, which can take hours. Its clock starts again. If its tool or the config has changed
 * meanwhile, it comes back under the new ones, without `args`, to be checked from the start.
 */
export async function renew(waited: CheckedCall): Promise<Call | Stop> {
  const { id, name } = waited.tool;
  const parts = waited.parts.current();
  const call = { ...waited, time: parts.now(), started: performance.now() };
  const asked = waited.request.user;
  const isFromConfig = waited.parts.settings.users.some(({ user }) => user === asked);
  const user = isFromConfig ? parts.settings.users.find(({ user }) => user.id === asked.id)?.user : asked;
  const { directory } = parts;
  const tool = user && (await (call.parent ? directory.toolWithId(user, id) : directory.toolNamed(user, name)));
  if (!user || tool?.id !== id) {
    return new Stop("refused", "denied", `Refused: ${name} was withdrawn while the call waited. Tell the user.`);
  }
  if (tool === call.tool && parts === call.parts) return call;
  return { ...call, tool, parts, request: { ...call.request, user }, args: undefined };
}
