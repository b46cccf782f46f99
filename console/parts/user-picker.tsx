import type { Person } from "../../src/console/api/shapes.js";
import { useLive } from "../live.js";
import { Select } from "./controls.js";

/** Chooses whose model the page shows. The first user is the one who is signed in. */
export function UserPicker({ value, onChange }: { readonly value?: string; onChange(id: string): void }) {
  const { users = [] } = useLive<{ users: Person[] }>("users", 60_000).data ?? {};
  if (users.length < 2) return null;
  const options = users.map(
    ({ id, roles }) => [id, `As ${id}${roles.length ? ` (${roles.join(", ")})` : ""}`] as const,
  );
  return <Select label="View as user" value={value ?? users[0]?.id} options={options} onChange={onChange} />;
}
