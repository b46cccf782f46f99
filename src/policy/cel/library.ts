import { lazyPackage } from "../lazy-package.js";

export const cel = lazyPackage<typeof import("@bufbuild/cel")>("@bufbuild/cel");
export const celExtensions = lazyPackage<typeof import("@bufbuild/cel/ext")>("@bufbuild/cel/ext");
