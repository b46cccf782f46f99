import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { visibleLine } from "../../src/core/visible-text.js";
import { useAct } from "../live.js";
import { Problem } from "./layout.js";

interface Field {
  readonly label: string;
  readonly value?: string;
  onChange(value: string): void;
}

/** `options` are pairs of a value and its words. */
export function Select({
  label,
  value = "",
  options,
  onChange,
}: Field & { readonly options: readonly (readonly [string, string])[] }) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([option, words]) => (
        <option key={option} value={option}>
          {visibleLine(words)}
        </option>
      ))}
    </select>
  );
}

const TYPING_MS = 250;

/** Reports what was typed once the typing pauses. */
export function Search({ label, value = "", onChange, main = false }: Field & { readonly main?: boolean }) {
  const [typed, setTyped] = useState(value);
  const report = useRef(onChange);
  report.current = onChange;
  useEffect(() => setTyped(value), [value]);
  useEffect(() => {
    const timer = setTimeout(() => typed !== value && report.current(typed), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, value]);
  return (
    <input
      type="search"
      class={main ? "wide" : "narrow"}
      aria-label={label}
      placeholder={label}
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

interface Confirmation {
  /** The words of the button, and of the one that confirms. */
  readonly label: string;
  readonly question: string;
  readonly look?: "primary" | "danger";
  readonly children: ComponentChildren;
  act(): Promise<unknown>;
}

/** A button for an act that is hard to undo. It does what it would have done when it was pressed. */
export function Confirm({ label, question, look, children, act }: Confirmation) {
  const dialog = useRef<HTMLDialogElement>(null);
  const agreed = useRef(act);
  const acting = useAct();
  const title = useId();
  const open = (): void => {
    agreed.current = act;
    dialog.current?.showModal();
  };
  const close = (): void => dialog.current?.close();
  return (
    <>
      <button type="button" class={look} onClick={open}>
        {label}
      </button>
      <dialog ref={dialog} aria-labelledby={title}>
        <h2 id={title}>{visibleLine(question)}</h2>
        <p class="muted">{children}</p>
        <Problem text={acting.error} />
        <div class="row end">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button
            type="button"
            class={look ?? "primary"}
            disabled={acting.busy}
            onClick={() => acting.run(() => agreed.current().then(close))}
          >
            {label}
          </button>
        </div>
      </dialog>
    </>
  );
}
