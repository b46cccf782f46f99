/** At most `most` UTF-16 units, ending in `…` if it was cut, and never in half a character. */
export function shortened(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/\p{Cs}$/u, "")}…`;
}
