/** Whatever turns text into vectors. Its errors are `ConfigError`s that name the cause and the fix. */
export interface Model {
  /** How many texts to give it at once. */
  readonly batch: number;
  embed(texts: readonly string[]): Promise<readonly ArrayLike<number>[]>;
}
