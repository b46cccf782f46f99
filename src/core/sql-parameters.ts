/** Strings, quoted names, comments and `::` casts come first, so that a colon inside one is passed over. */
const TOKEN =
  /\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|`[^`]*`|--.*|\/\*[\s\S]*?\*\/|(\$\w*\$)[\s\S]*?\1|::|(?<!\w):([A-Za-z_]\w*)/g;

/** The `:name` parameters of a statement, each once, and the statement with them numbered `$1`, `$2`. */
export function sqlParameters(query: string): { readonly names: readonly string[]; readonly numbered: string } {
  const names: string[] = [];
  const numbered = query.replace(TOKEN, (token, _tag, name: string | undefined) => {
    if (name === undefined) return token;
    if (!names.includes(name)) names.push(name);
    return `$${names.indexOf(name) + 1}`;
  });
  return { names, numbered };
}
