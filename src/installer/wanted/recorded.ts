// For an install that this release cannot render, what the state records stands in for what is wanted.
import type { Entry } from "../../state/entry.ts";
import type { InstalledEntry } from "../../state/state.ts";
import { decode } from "../../text/bytes.ts";
import { readRecord } from "../../text/json-edit/record.ts";
import type { ClientGoal } from "../plan/goal.ts";
import type { Selected } from "./selection.ts";

/** The entry that would install exactly this snapshot. */
export function recordedEntry({ address, base, binary, executable, mandatory, part }: InstalledEntry): Entry {
  const { path } = address;
  if (address.kind === "block") return { ...address, text: decode(base) };
  if (address.kind === "json") {
    // It may come from a stranger, so it never adds a hook or a permission.
    return { kind: "json", path, entries: readRecord(decode(base)).entries.map((entry) => ({ ...entry, held: true })) };
  }
  return {
    kind: "file",
    path,
    executable,
    mandatory,
    part,
    ...(binary ? { text: "", bytes: base } : { text: decode(base) }),
  };
}

export function goalFromState(client: Selected): ClientGoal {
  return {
    ...client,
    entries: [...(client.state?.entries.values() ?? [])].map(recordedEntry),
    strays: [],
    hiddenGlobs: [],
  };
}
