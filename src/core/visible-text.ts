const UNSEEN = /[\p{Cc}\p{Cf}\p{Co}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Untrusted text on one line, with control, bidirectional and invisible characters spelled out as JSON escapes. */
export function visibleLine(text: string): string {
  return text.replace(UNSEEN, spellOut);
}

/** As `visibleLine`, keeping line breaks and tabs. */
export function visibleText(text: string): string {
  return text.replace(UNSEEN, (character) =>
    character === "\n" || character === "\t" ? character : spellOut(character),
  );
}

function spellOut(character: string): string {
  if (character === "\n") return "\\n";
  const units = character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return units.join("");
}
