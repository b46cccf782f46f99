import { cardToolDefinitions } from "../../catalog/card-tools.js";
import type { LocalDefinition } from "../../catalog/tools.js";
import type { Settings } from "../../core/settings.js";
import type { Source } from "../../sources/source.js";
import type { Backends } from "./backends.js";

export function cardTools(
  settings: Settings,
  added: readonly LocalDefinition[],
  backends: Backends,
): (LocalDefinition & { readonly source: Source })[] {
  return cardToolDefinitions(settings, added).map(({ definition, card, backend, reads }) => ({
    definition,
    card,
    source: backends.sourceFor(backend, reads, settings),
  }));
}
