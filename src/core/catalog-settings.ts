/** Where the vectors of hybrid search come from. */
export interface EmbeddingSettings {
  /** With `url`, the endpoint's name for it. Without, a model on the Hugging Face hub, or an absolute folder. */
  readonly model: string;
  /** The base of an OpenAI-compatible API. */
  readonly url?: string;
  readonly key?: string;
  /** The folder for vectors and downloaded models. */
  readonly cache: string;
  readonly queryPrefix: string;
  readonly toolPrefix: string;
}

/** The config's `catalog`. */
export interface CatalogSettings {
  readonly mode: "all" | "search";
  /** Ids, names or patterns of the tools that search mode lists as well. */
  readonly pinned: readonly string[];
  readonly embeddings?: EmbeddingSettings;
}
