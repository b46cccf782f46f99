import { ConfigError } from "../../core/errors.js";
import { isObject, type Json, type JsonObject } from "../../core/json.js";
import { literal, variableName } from "../hosts/variables.js";
import type { Addition } from "../insert.js";
import { baseUrlOf, credentialsOf } from "./access.js";
import { type Description, listOf, type Operation, textOf } from "./description.js";
import { Schemas } from "./schemas.js";

export interface DraftCard extends Addition {
  /** The variables that it reads. */
  readonly variables: readonly string[];
}

const FORM = "application/x-www-form-urlencoded";
const LONGEST_NAME = 42;
const LONGEST_DESCRIPTION = 1000;
const MOST_FIELDS_NAMED = 20;
/** Headers that are the gateway's to set. */
const OWN_HEADERS = /^(accept|content-(type|length)|authorization|cookie|host|connection|transfer-encoding)$/i;
/** Words that CEL does not take after `args.`. */
const RESERVED = /^(true|false|null|in)$/;

/** The parameters of a card, each with the template that puts it into the request. */
class Inputs {
  readonly schemas = new Map<string, JsonObject>();

  add(wanted: string, place: string, schema: JsonObject, required: boolean): string {
    const stem = /^[A-Za-z]\w*$/.test(wanted) ? wanted : variableName(wanted).toLowerCase();
    const isFree = (name: string): boolean =>
      !RESERVED.test(name) && ![...this.schemas.keys()].some((other) => other.toLowerCase() === name.toLowerCase());
    let name = stem;
    for (let count = 1; !isFree(name); count++) name = `${place}_${stem}${count > 1 ? `_${count}` : ""}`;
    this.schemas.set(name, { ...schema, ...(!required && { optional: true }) });
    return `{{ args.${name} }}`;
  }
}

/** A card that makes the operation's request. Throws `ConfigError` for one that an `http` card cannot make. */
export function draftCard(
  api: Description,
  operation: Operation,
  taken: ReadonlySet<string>,
  baseUrl?: string,
): DraftCard {
  const { method, route, written } = operation;
  const schemas = new Schemas(api);
  const inputs = new Inputs();
  const credentials = credentialsOf(api, operation);
  const remarks = [...credentials.remarks];
  const signsIn = (name: string): boolean =>
    Object.keys({ ...credentials.headers, ...credentials.query }).some(
      (key) => key.toLowerCase() === name.toLowerCase(),
    );

  // An operation's own parameter replaces its path's.
  const all = listOf(written.parameters).map((one) => api.objectAt(one));
  const parameters = [...new Map(all.map((one) => [`${one.in} ${one.name}`, one])).values()];
  const input = (parameter: JsonObject): string => {
    const schema = { ...schemas.plain(parameter.schema ?? parameter), ...describedBy(parameter) };
    return inputs.add(textOf(parameter.name), textOf(parameter.in), schema, parameter.required === true);
  };
  const placed = (place: string): Record<string, string> => {
    const own = parameters.filter(({ in: at, name }) => at === place && !signsIn(textOf(name)));
    const free = own.filter(({ name }) => place !== "header" || !OWN_HEADERS.test(textOf(name)));
    return Object.fromEntries(free.map((parameter) => [textOf(parameter.name), input(parameter)]));
  };
  const path = pathOf(operation.path, (name) =>
    input({
      name,
      in: "path",
      type: "string",
      ...parameters.find((one) => one.in === "path" && one.name === name),
      required: true,
    }),
  );
  const query = placed("query");
  const headers = placed("header");
  const form = placed("formData");
  const { body, type } =
    Object.keys(form).length > 0 ? { body: form, type: FORM } : bodyOf(api, operation, parameters, schemas, inputs);
  if (type && type !== "application/json") headers["Content-Type"] = type;
  remarks.push(...parameters.flatMap((one) => remarkOn(one, schemas)), ...answerOf(api, operation, schemas));

  const isRead = method === "GET" || method === "HEAD";
  const description = [...new Set([textOf(written.summary), textOf(written.description)])].filter(Boolean).join("\n");
  const unlessEmpty = (key: string, members: object): object =>
    Object.keys(members).length > 0 ? { [key]: members } : {};
  const value = {
    description: literal((description || route).slice(0, LONGEST_DESCRIPTION).replace(/\p{Cs}$/u, "")),
    risk: isRead ? "read" : "approval",
    ...(written.deprecated === true && { deprecated: true }),
    ...unlessEmpty("inputs", inert(Object.fromEntries(inputs.schemas))),
    http: {
      method,
      url: baseUrlOf(api, operation, baseUrl) + path,
      ...unlessEmpty("headers", { ...inert(headers), ...credentials.headers }),
      ...unlessEmpty("query", { ...inert(query), ...credentials.query }),
      ...(body !== undefined && { body: inert(body) }),
    },
  };
  const comment = [
    `A draft of ${route}.`,
    ...(isRead ? [] : ['It always asks. Give it rules or limits, and then the risk "guarded" or "write".']),
    ...remarks,
  ];
  return { name: cardName(operation.id, taken), value, comment, variables: credentials.variables };
}

function describedBy({ description }: JsonObject): JsonObject {
  return textOf(description) ? { description: textOf(description) } : {};
}

/** Braces and dollars that are no parameter are encoded, so that a description cannot write a template or a variable. */
function pathOf(path: string, templateFor: (name: string) => string): string {
  const templates = new Map<string, string>();
  return path.replace(/\{([^{}/]+)\}|[{}\s#]|\$(?=\{)/g, (whole, name: string | undefined) => {
    if (name === undefined) return encodeURIComponent(whole);
    if (!templates.has(name)) templates.set(name, templateFor(name));
    return templates.get(name) ?? "";
  });
}

function bodyOf(
  api: Description,
  { written, route, method }: Operation,
  parameters: readonly JsonObject[],
  schemas: Schemas,
  inputs: Inputs,
): { body?: Json; type?: string } {
  // HTTP gives the body of these no meaning.
  if (method === "GET" || method === "HEAD") return {};
  const swagger = parameters.find((parameter) => parameter.in === "body");
  const request = swagger ?? api.objectAt(written.requestBody);
  const content = swagger ? { "application/json": swagger } : api.objectAt(request.content);
  const types = Object.keys(content).filter((type) => /^[\w.+*/-]+(;[\w =-]*)?$/.test(type));
  if (types.length === 0) return {};
  const type = [/^application\/json/, /json|^\*\/\*$/, /^application\/x-www-form/, /^text\//].flatMap((kind) =>
    types.filter((one) => kind.test(one)),
  )[0];
  if (!type)
    throw new ConfigError(
      `${route} takes ${types.join(" or ")}, and an http card sends only JSON, forms and text. Leave it out.`,
    );

  const stated = api.objectAt(content[type]).schema;
  const schema = schemas.merged(stated);
  const fields = schemas.writable(schema);
  const sent = type.includes("*") ? "application/json" : type;
  if (fields.length === 0 || schema.oneOf || schema.anyOf) {
    return {
      type: sent,
      body: inputs.add(
        "body",
        "request",
        { ...schemas.plain(stated), ...describedBy(request) },
        request.required === true,
      ),
    };
  }
  const within = [(isObject(stated) && stated.$ref) || null];
  const templates = fields.map(([name, field]) => [
    name,
    inputs.add(name, "body", schemas.plain(field, within), listOf(schema.required).includes(name)),
  ]);
  return { type: sent, body: Object.fromEntries(templates) };
}

/** What the draft does otherwise than the description says. */
function remarkOn(parameter: JsonObject, schemas: Schemas): string[] {
  const { name, in: place, explode, style, collectionFormat } = parameter;
  if (place === "cookie") return [`Its cookie "${name}" is not drafted.`];
  const { type } = schemas.merged(parameter.schema ?? parameter);
  if (place === "body" || (type !== "array" && type !== "object")) return [];
  const repeats =
    place === "query" &&
    type === "array" &&
    (parameter.schema ? explode !== false && (style ?? "form") === "form" : collectionFormat === "multi");
  return repeats
    ? []
    : [`The API wants "${name}" in another form than the card sends. Make it a string, or write its template.`];
}

function answerOf(api: Description, { written }: Operation, schemas: Schemas): string[] {
  try {
    const [, success] =
      Object.entries(api.objectAt(written.responses)).find(([status]) => status.startsWith("2")) ?? [];
    const response = api.objectAt(success);
    const schema = schemas.merged(
      response.schema ?? api.objectAt(Object.values(api.objectAt(response.content))[0]).schema,
    );
    const fields = Object.keys(api.objectAt(schema.properties));
    const more = fields.length > MOST_FIELDS_NAMED ? ", …" : "";
    return fields.length === 0
      ? []
      : [
          `It answers with ${fields.slice(0, MOST_FIELDS_NAMED).join(", ")}${more}. Keep what the model needs with returns.pick.`,
        ];
  } catch (error) {
    // The request does not depend on the answer's schema.
    if (error instanceof ConfigError) return [];
    throw error;
  }
}

/** The description's text, made so that the config reads no variable in it. */
function inert<T extends Json>(value: T): T {
  if (typeof value === "string") return literal(value) as T;
  if (Array.isArray(value)) return value.map(inert) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inert(member ?? null)])) as T;
}

function cardName(id: string, taken: ReadonlySet<string>): string {
  const stem = variableName(id).toLowerCase().slice(0, LONGEST_NAME).replace(/_$/, "") || "operation";
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
  return name;
}
