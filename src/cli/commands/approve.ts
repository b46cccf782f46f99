import { answer } from "../answer.js";
import type { UserOptions } from "../open.js";

export function run(options: UserOptions, id: string): Promise<number> {
  return answer(options, id, true);
}
