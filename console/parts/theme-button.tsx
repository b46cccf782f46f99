import { Icon } from "./icon.js";

const KEY = "toolcard.theme";
const root = document.documentElement;
root.dataset.theme = localStorage.getItem(KEY) ?? "";

/** The system's choice holds until someone picks the other, and again once they pick it back. */
function toggle(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  localStorage.setItem(KEY, root.dataset.theme);
}

export function ThemeButton() {
  return (
    <button
      type="button"
      class="bare"
      aria-label="Switch between light and dark"
      title="Light or dark"
      onClick={toggle}
    >
      <Icon name="theme" />
    </button>
  );
}
