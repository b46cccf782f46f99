import { killTests } from "./faults/kills.js";

killTests(() => undefined);
