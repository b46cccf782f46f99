// Where an operation lives, and how a caller proves who it is.
import { ConfigError } from "../../core/errors.js";
import { isObject } from "../../core/json.js";
import { reference, variableName } from "../hosts/variables.js";
import { type Description, listOf, type Operation, textOf } from "./description.js";

export interface Credentials {
  readonly headers: Record<string, string>;
  readonly query: Record<string, string>;
  /** The variables that they read. */
  readonly variables: string[];
  readonly remarks: string[];
}

/** With no slash at its end. */
export function baseUrlOf(api: Description, { written }: Operation, given: string | undefined): string {
  const { root } = api;
  const server = api.objectAt(listOf(written.servers)[0] ?? listOf(root.servers)[0]);
  const scheme = listOf(root.schemes).includes("http") && !listOf(root.schemes).includes("https") ? "http" : "https";
  const stated = textOf(root.host)
    ? `${scheme}://${textOf(root.host)}${textOf(root.basePath)}`
    : textOf(server.url).replace(/\{([^{}]+)\}/g, (whole, name) =>
        String(api.objectAt(api.objectAt(server.variables)[name]).default ?? whole),
      );
  const url = given ?? stated;
  if (/^https?:\/\/[^\s{}?#@]+$/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, "");
  throw new ConfigError(
    given === undefined
      ? `${api.file} gives no full address for the API${stated && ` (only "${stated}")`}. Give one with --base-url https://HOST/PATH.`
      : "--base-url takes an http:// or https:// address with no user, query or braces.",
  );
}

/** By the first way to sign in that the operation allows. The variables' names are ours, never the description's alone. */
export function credentialsOf(api: Description, { written }: Operation): Credentials {
  const { root } = api;
  const schemes = api.objectAt(api.objectAt(root.components).securitySchemes ?? root.securityDefinitions);
  const ways = listOf(written.security ?? root.security).filter(isObject);
  const title = variableName(textOf(api.objectAt(root.info).title))
    .replace(/(^|_)API$/, "")
    .slice(0, 24)
    .replace(/_$/, "");
  const found: Credentials = { headers: {}, query: {}, variables: [], remarks: [] };
  const variable = (ending: string): string => {
    const name = [title, "API", ending, found.variables.length > 0 && found.variables.length + 1]
      .filter(Boolean)
      .join("_");
    found.variables.push(name);
    return reference(name);
  };
  for (const id of Object.keys(ways.find((way) => Object.keys(way).length > 0) ?? {})) {
    const scheme = api.objectAt(schemes[id]);
    const [type, name] = [textOf(scheme.type), textOf(scheme.name)];
    const kind = type === "http" ? textOf(scheme.scheme).toLowerCase() : type;
    if (["bearer", "oauth2", "openIdConnect"].includes(kind))
      found.headers.Authorization = `Bearer ${variable("TOKEN")}`;
    else if (kind === "basic") found.headers.Authorization = `Basic ${variable("BASIC_SECRET")}`;
    else if (kind === "apiKey" && /^[\w.-]+$/.test(name)) {
      if (scheme.in === "cookie") found.headers.Cookie = `${name}=${variable("KEY")}`;
      else found[scheme.in === "query" ? "query" : "headers"][name] = variable("KEY");
    } else found.remarks.push(`Its way to sign in, "${id}", is not drafted.`);
  }
  return found;
}
