import type { UserOptions } from "../open.js";
import { setSwitch } from "../switch.js";

export function run(options: UserOptions, pattern: string): Promise<number> {
  return setSwitch(options, pattern, true);
}
