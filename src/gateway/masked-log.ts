import type { Log } from "../core/log.js";
import type { Mask } from "../policy/secrets.js";

export function maskedLog(log: Log, mask: Mask): Log {
  const at =
    (level: keyof Log): Log["info"] =>
    (message, fields) =>
      log[level](mask(message), fields && mask(fields));
  return { info: at("info"), warn: at("warn"), error: at("error") };
}
