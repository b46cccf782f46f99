import { visibleText } from "../../core/visible-text.js";

/** Text for HTML or XML, in content or in a quoted attribute. Characters that XML forbids are spelled out. */
export function escaped(text: string | number): string {
  return visibleText(String(text))
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
