const NOTHING = undefined as object | undefined;

/**
 * `{ ...base, ...more }`, for the path that every call takes. In Node 20 a literal that starts with a spread and then
 * adds a key gets a new hidden class each time, at about 0.6 µs a key. One that starts by spreading nothing does not.
 */
export function extended<Base extends object, More extends object>(
  base: Base | undefined,
  more: More,
): Omit<Base, keyof More> & More {
  return { ...NOTHING, ...base, ...more } as Omit<Base, keyof More> & More;
}
