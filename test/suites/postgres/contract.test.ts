import { storeContract } from "../../store/contract/index.js";
import { POSTGRES } from "./server.js";

storeContract(POSTGRES);
