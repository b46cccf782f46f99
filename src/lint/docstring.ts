/** `name: …`, `- name (str): …` or `name - …` at the start of a line, or a name in quotes anywhere. */
const MENTION =
  /^[ \t*-]{0,40}`?([\p{L}\d_$@][\p{L}\d_$.[\]-]{0,99}?)[`*]{0,2}(?: ?\(| ?:| -)|['"`]([\p{L}\d_$@][\p{L}\d_$.[\]-]{0,99})['"`]/gmu;
const LONGEST_EXPLANATION = 2000;

/**
 * Many servers document their parameters in the tool's description, as a docstring does. This gives the rest of the
 * line that first names one. The description is read once, however many parameters there are.
 */
export function readDocstring(description: string): (name: string) => string | undefined {
  const starts = new Map<string, number>();
  for (const { 0: mention, 1: listed, 2: quoted, index } of description.matchAll(MENTION)) {
    const name = listed ?? quoted ?? "";
    if (!starts.has(name)) starts.set(name, index + mention.length);
  }
  return (name) => {
    const start = starts.get(name);
    return start === undefined
      ? undefined
      : description.slice(start, start + LONGEST_EXPLANATION).split(/[\r\n]/, 1)[0];
  };
}
