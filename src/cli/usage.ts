import { IMPROVE } from "./usage/improve.js";
import { OPERATE } from "./usage/operate.js";
import { RECORD } from "./usage/record.js";
import { SETUP } from "./usage/setup.js";
import { USE } from "./usage/use.js";

/** In the order of the help. */
export const SECTIONS = [SETUP, USE, OPERATE, RECORD, IMPROVE];

export const COMMANDS = SECTIONS.flatMap(({ commands }) => commands);
