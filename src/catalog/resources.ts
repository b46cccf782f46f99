import { isObject, type JsonObject } from "../core/json.js";
import { matchesPattern } from "../core/pattern.js";
import type { ServerSettings } from "../core/settings.js";
import type { Definition, Offer } from "../core/tool.js";

/** One server's resources, indexed for routing. */
export interface Shelf {
  readonly server: ServerSettings;
  readonly resources: ReadonlyMap<string, JsonObject>;
  readonly templates: ReadonlyMap<string, JsonObject>;
  /** The templates with `*` for each expression, which match in linear time. */
  readonly patterns: readonly string[];
  /** The pages that its tools' definitions name for MCP Apps, which need not be listed. */
  readonly pages: ReadonlySet<string>;
  readonly hasResources: boolean;
}

export interface Location {
  readonly server: ServerSettings;
  /** Whether the server listed or linked this very URI, as opposed to being the best guess. */
  readonly named: boolean;
}

export function shelfOf(server: ServerSettings, offer: Offer | undefined): Shelf {
  const templates = indexBy("uriTemplate", offer?.resourceTemplates ?? []);
  return {
    server,
    resources: indexBy("uri", offer?.resources ?? []),
    templates,
    patterns: [...templates.keys()].map((template) => template.replace(/\{[^{}]*\}/g, "*")),
    pages: new Set(offer?.tools.flatMap(pagesOf)),
    hasResources: offer?.capabilities.resources !== undefined,
  };
}

/** The server to read a URI from, among `shelves`. Wherever several fit equally, the first in the config has it. */
export function locate(shelves: readonly Shelf[], uri: string, issuer: string | undefined): Location | undefined {
  const named =
    shelves.find((shelf) => shelf.resources.has(uri)) ??
    shelves.find((shelf) => shelf.server.name === issuer) ??
    shelves.find((shelf) => shelf.pages.has(uri));
  const shelf = named ?? closestTemplate(shelves, uri) ?? onlyPossible(shelves);
  return shelf && { server: shelf.server, named: named !== undefined };
}

/** Each URI or template once, with the server that a read of it reaches. */
export function distinct(
  shelves: readonly Shelf[],
  kind: "resources" | "templates",
): { readonly uri: string; readonly item: JsonObject; readonly server: ServerSettings }[] {
  const seen = new Set<string>();
  return shelves.flatMap((shelf) =>
    [...shelf[kind]]
      .filter(([uri]) => !seen.has(uri) && seen.add(uri))
      .map(([uri, item]) => ({ uri, item, server: shelf.server })),
  );
}

function closestTemplate(shelves: readonly Shelf[], uri: string): Shelf | undefined {
  let closest: Shelf | undefined;
  let mostLiteral = -1;
  for (const shelf of shelves) {
    for (const pattern of shelf.patterns) {
      const literal = pattern.replaceAll("*", "").length;
      if (literal > mostLiteral && matchesPattern(pattern, uri)) [closest, mostLiteral] = [shelf, literal];
    }
  }
  return closest;
}

function onlyPossible(shelves: readonly Shelf[]): Shelf | undefined {
  const possible = shelves.filter((shelf) => shelf.hasResources);
  return possible.length === 1 ? possible[0] : undefined;
}

function indexBy(key: string, items: readonly JsonObject[]): Map<string, JsonObject> {
  const index = new Map<string, JsonObject>();
  for (const item of items) {
    const value = item[key];
    if (typeof value === "string" && !index.has(value)) index.set(value, item);
  }
  return index;
}

function pagesOf({ _meta: meta }: Definition): string[] {
  if (!isObject(meta)) return [];
  const uris = [isObject(meta.ui) && meta.ui.resourceUri, meta["ui/resourceUri"], meta["openai/outputTemplate"]];
  return uris.filter((uri) => typeof uri === "string");
}
