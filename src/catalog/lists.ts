import { isObject, type JsonObject, stringifyJson } from "../core/json.js";
import { Payload } from "../core/payload.js";
import type { Tool } from "../core/tool.js";
import type { User } from "../core/user.js";
import type { Catalog } from "./catalog.js";
import type { Mask } from "./definitions.js";
import { listedTool } from "./listed-tool.js";
import { distinct } from "./resources.js";

/** The member of a list result that holds its items. */
export type ListKind = "tools" | "prompts" | "resources" | "resourceTemplates";

/** Writes lists as clients get them, under one config. Each item is masked and written once, whoever lists it. */
export class Lists {
  private readonly listedTools = new WeakMap<Tool, JsonObject>();
  private readonly texts = new WeakMap<object, string>();
  private readonly toolLists = new WeakMap<readonly Tool[], { items: readonly string[]; payload?: Payload }>();

  constructor(private readonly mask: Mask) {}

  /** The whole list, as one page. */
  page(kind: ListKind, catalog: Catalog, user: User): Payload {
    if (kind !== "tools") return pageOf(kind, this.items(kind, catalog, user));
    const list = this.toolList(catalog, user);
    list.payload ??= pageOf(kind, list.items);
    return list.payload;
  }

  /** The JSON text of each item. */
  items(kind: ListKind, catalog: Catalog, user: User): readonly string[] {
    if (kind === "tools") return this.toolList(catalog, user).items;
    if (kind === "prompts") {
      const prompts = catalog.promptsFor(user);
      return prompts.map((prompt) => this.text(prompt, () => ({ ...this.mask(prompt.definition), name: prompt.name })));
    }
    const found = distinct(catalog.shelvesFor(user), kind === "resources" ? "resources" : "templates");
    return found
      .filter(({ server, uri }) => kind !== "resources" || catalog.showsResource(user, server.name, uri))
      .map(({ item }) => this.text(item, () => this.mask(item)));
  }

  /** One tool as the list shows it. */
  tool(tool: Tool, catalog: Catalog): JsonObject {
    let listed = this.listedTools.get(tool);
    if (!listed) {
      const trusted = catalog.servers.get(tool.server)?.trusted ?? true;
      listed = { ...this.mask(listedTool(tool, trusted)), name: tool.name };
      this.listedTools.set(tool, listed);
    }
    return listed;
  }

  inputSchema(tool: Tool, catalog: Catalog): JsonObject | undefined {
    const { inputSchema } = this.tool(tool, catalog);
    return isObject(inputSchema) ? inputSchema : undefined;
  }

  private toolList(catalog: Catalog, user: User): { items: readonly string[]; payload?: Payload } {
    const tools = catalog.toolsFor(user);
    let list = this.toolLists.get(tools);
    if (!list) {
      list = { items: tools.map((tool) => this.text(tool, () => this.tool(tool, catalog))) };
      this.toolLists.set(tools, list);
    }
    return list;
  }

  private text(item: object, listed: () => JsonObject): string {
    let text = this.texts.get(item);
    if (text === undefined) {
      text = stringifyJson(listed());
      this.texts.set(item, text);
    }
    return text;
  }
}

function pageOf(kind: ListKind, items: readonly string[]): Payload {
  return Payload.fromText(`{"${kind}":[${items.join(",")}]}`);
}
