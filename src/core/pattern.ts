/** Whether `id` matches a pattern in which `*` stands for any text. No backtracking, however many stars. */
export function matchesPattern(pattern: string, id: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return pattern === id;
  if (!id.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    const found = id.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return id.length - last.length >= at && id.endsWith(last);
}

/** As `matchesPattern`, where a server's bare name also stands for all that it serves. */
export function coversTool(pattern: string, id: string): boolean {
  return matchesPattern(pattern, id) || (!pattern.includes("/") && matchesPattern(`${pattern}/*`, id));
}
