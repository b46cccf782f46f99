import { storeContract } from "./contract/index.js";
import { SQLITE } from "./sqlite.js";

storeContract(SQLITE);
