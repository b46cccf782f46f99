/** The variables of a URI under a template of plain `{name}` parts, or undefined if it does not fit. A variable holds no `/`. */
export function matchTemplate(template: string, uri: string): Record<string, string> | undefined {
  const [start = "", ...parts] = template.split(/\{(\w+)\}/);
  if (!uri.startsWith(start)) return undefined;
  const variables: [string, string][] = [];
  let at = start.length;
  for (let index = 0; index < parts.length; index += 2) {
    const [name = "", literal = ""] = parts.slice(index, index + 2);
    const end = index + 2 === parts.length ? uri.length - literal.length : uri.indexOf(literal, at + 1);
    const value = uri.slice(at, end);
    if (end <= at || value.includes("/") || !uri.startsWith(literal, end)) return undefined;
    try {
      variables.push([name, decodeURIComponent(value)]);
    } catch {
      return undefined;
    }
    at = end + literal.length;
  }
  return at === uri.length ? Object.fromEntries(variables) : undefined;
}
