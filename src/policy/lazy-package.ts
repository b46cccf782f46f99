import { createRequire } from "node:module";

/** A package that is loaded when it is first needed, so that a gateway's start does not pay for it. */
export function lazyPackage<T>(name: string): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= createRequire(import.meta.url)(name) as T;
    return loaded;
  };
}
