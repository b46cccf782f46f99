import { dirname } from "node:path";
import type * as Grpc from "@grpc/grpc-js";
import type * as Loader from "@grpc/proto-loader";
import type { GrpcBackend } from "../../core/backend.js";
import { ConfigError, messageOf } from "../../core/errors.js";
import { ExactNumber, isObject, type Json, type JsonObject, ownValue } from "../../core/json.js";
import { requireOptional } from "../../core/optional.js";

export type Method = Loader.MethodDefinition<object, JsonObject>;

const INSTALL = "@grpc/grpc-js @grpc/proto-loader";
const methods = new WeakMap<GrpcBackend, Method>();

export function loadGrpc(): typeof Grpc {
  return requireOptional("@grpc/grpc-js", "A grpc card", INSTALL);
}

/** The card's method as its `.proto` file declares it. Throws `ConfigError`. */
export function methodOf(backend: GrpcBackend): Method {
  const known = methods.get(backend);
  if (known) return known;
  const declared = Object.entries(loadProto(backend.proto))
    .filter(([, definition]) => !("format" in definition))
    .flatMap(([, service]) => Object.values(service as Record<string, Method>));
  const wanted = `${backend.service}/${backend.method}`;
  const method =
    declared.find(({ path }) => path === `/${wanted}`) ?? declared.find(({ path }) => path.endsWith(`.${wanted}`));
  if (!method) {
    throw new ConfigError(
      `${backend.proto} has no method ${wanted}. It has: ${declared.map(({ path }) => path.slice(1)).join(", ")}.`,
    );
  }
  if (method.requestStream || method.responseStream) throw new ConfigError(`${wanted} streams. Name a unary method.`);
  methods.set(backend, method);
  return method;
}

function loadProto(file: string): Loader.PackageDefinition {
  const loader = requireOptional<typeof Loader>("@grpc/proto-loader", "A grpc card", INSTALL);
  const options = { keepCase: true, longs: String, enums: String, bytes: String, defaults: true, json: true };
  try {
    return loader.loadSync(file, { ...options, includeDirs: [dirname(file)] });
  } catch (error) {
    throw new ConfigError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

/** Long integers go as strings, which is how protobuf takes them whole. */
export function toMessage(value: Json | undefined): unknown {
  if (value instanceof ExactNumber) return value.digits;
  if (Array.isArray(value)) return value.map(toMessage);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toMessage(member)]))
    : value;
}

/** The first field that encoding would drop or change, as it does to unknown fields and integers out of range. */
export function alteredField(meant: Json | undefined, decoded: Json | undefined, path = ""): string | undefined {
  if (meant === undefined || meant === null) return undefined;
  if (Array.isArray(meant) || isObject(meant)) {
    const container = (decoded ?? {}) as JsonObject;
    const inner = Object.entries(meant).map(([key, member]) =>
      alteredField(member, ownValue(container, key), path ? `${path}.${key}` : key),
    );
    return inner.find((field) => field !== undefined);
  }
  const isSameFloat = typeof meant === "number" && !Number.isInteger(meant) && Math.fround(meant) === decoded;
  return isSameFloat || String(meant) === String(decoded) ? undefined : path;
}
