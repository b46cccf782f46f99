export interface LineAndColumn {
  readonly line: number;
  readonly column: number;
}

const STRIDE = 1024;
const LF = 0x0a;
const CR = 0x0d;

/** Turns offsets into places, each in constant time. It keeps one place for every stride, however many lines there are. */
export function placesIn(text: string): (offset: number) => LineAndColumn {
  const known: LineAndColumn[] = [{ line: 1, column: 1 }];
  const advance = (stride: number, to: number): LineAndColumn => {
    let { line, column } = known[stride] as LineAndColumn;
    for (let at = stride * STRIDE; at < to; at++) {
      const code = text.charCodeAt(at);
      column++;
      if (code !== LF && (code !== CR || text.charCodeAt(at + 1) === LF)) continue;
      line++;
      column = 1;
    }
    return { line, column };
  };
  return (offset) => {
    const stride = Math.floor(offset / STRIDE);
    while (known.length <= stride) known.push(advance(known.length - 1, known.length * STRIDE));
    return advance(stride, offset);
  };
}
