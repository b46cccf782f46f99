import { createToolcard } from "../../src/index.js";
import { defer } from "../support/cleanup.js";
import { Workspace } from "../support/workspace.js";

/** The library on a store of its own. `logged` has its warnings and errors. */
export async function openToolcard({ config = {}, space = new Workspace(), ...options } = {}) {
  const logged = [];
  const keep = (message) => logged.push(message);
  const log = { info() {}, warn: keep, error: keep };
  const toolcard = await createToolcard({ ...options, config: { store: space.path("store.db"), ...config }, log });
  defer(() => toolcard.close());
  return Object.assign(toolcard, { logged });
}

export const said = ({ result }) => result.content.map(({ text }) => text).join("\n");
export const ending = ({ status, code }) => [status, code].filter(Boolean).join(" ");
