import { createRequire } from "node:module";

/** A package that is loaded when it is first needed. The command line's build gives `load` for those that it bundles. */
export function lazyPackage<T>(name: string, load = (): T => createRequire(import.meta.url)(name)): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= load();
    return loaded;
  };
}
