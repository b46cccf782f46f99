import { killTests } from "../../store/faults/kills.js";
import { newStoreUrl } from "./server.js";

killTests(newStoreUrl);
