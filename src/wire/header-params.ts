import { isObject, type Json, type JsonObject } from "../core/json.js";

/** A parameter that `x-mcp-header` marks for repeating in a header. */
export interface HeaderParam {
  /** `mcp-param-region`, in lower case. */
  readonly header: string;
  readonly path: readonly string[];
}

interface Survey {
  readonly params: HeaderParam[];
  problem?: string;
}

const KEYWORD = "x-mcp-header";
const TOKEN = /^[!#$%&'*+.^_`|~0-9A-Za-z-]+$/;
const MIRRORABLE = new Set<Json | undefined>(["string", "integer", "boolean"]);
const HOLD_DATA = new Set(["const", "default", "enum", "examples"]);
const HOLD_NAMED_SCHEMAS = new Set(["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]);
const NONE: readonly HeaderParam[] = [];

const surveys = new WeakMap<JsonObject, Survey>();

/** The validly marked parameters of an input schema. */
export function headerParamsOf(schema: Json | undefined): readonly HeaderParam[] {
  return isObject(schema) ? surveyOf(schema).params : NONE;
}

/** Why a client over HTTP must reject a tool with this input schema, or undefined if it need not. */
export function problemWithHeaderParams(schema: JsonObject): string | undefined {
  return surveyOf(schema).problem;
}

function surveyOf(schema: JsonObject): Survey {
  let survey = surveys.get(schema);
  if (!survey) {
    survey = { params: [] };
    visit(schema, [], survey);
    surveys.set(schema, survey);
  }
  return survey;
}

/** `path` is undefined once the way from the root has gone through anything but `properties`. */
function visit(schema: Json | undefined, path: readonly string[] | undefined, survey: Survey): void {
  if (Array.isArray(schema)) for (const member of schema) visit(member, undefined, survey);
  if (!isObject(schema)) return;
  for (const [keyword, value] of Object.entries(schema)) {
    if (keyword === KEYWORD) {
      const problem = addParam(schema, path, survey.params);
      survey.problem ??= problem && `${KEYWORD} ${JSON.stringify(value)} ${problem}.`;
    } else if (HOLD_NAMED_SCHEMAS.has(keyword) && isObject(value)) {
      for (const [name, member] of Object.entries(value)) {
        visit(member, path && keyword === "properties" ? [...path, name] : undefined, survey);
      }
    } else if (!HOLD_DATA.has(keyword)) visit(value, undefined, survey);
  }
}

function addParam(schema: JsonObject, path: readonly string[] | undefined, params: HeaderParam[]): string | undefined {
  const name = schema[KEYWORD];
  if (typeof name !== "string" || !TOKEN.test(name)) return "is not a valid header name";
  if (!path?.length) return `is not on a parameter that is reached through "properties" alone`;
  const types = [schema.type].flat().filter((type) => type !== "null");
  if (types.length === 0 || !types.every((type) => MIRRORABLE.has(type))) {
    return "is on a parameter that is not a string, an integer or a boolean";
  }
  const header = `mcp-param-${name.toLowerCase()}`;
  if (params.some((param) => param.header === header)) return "is used twice";
  params.push({ header, path });
  return undefined;
}
