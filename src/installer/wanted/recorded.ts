// For an install that this release cannot render, what the state records stands in for what is wanted.
import type { Entry } from "../../clients/entry.ts";
import type { InstalledEntry } from "../../state/state.ts";
import { decode } from "../../text/bytes.ts";
import { readRecord } from "../../text/json-edit/record.ts";
import type { ClientGoal } from "../plan/goal.ts";
import type { Selected } from "./selection.ts";

/** The entry that would install exactly this snapshot. */
function recordedEntry({ address, base: stored, executable, mandatory, part }: InstalledEntry): Entry {
  const { path } = address;
  if (address.kind === "file") return { kind: "file", path, text: "", asInstalled: true, executable, mandatory, part };
  const base = stored.read() ?? "";
  if (address.kind === "block") return { ...address, text: decode(base) };
  // It may come from a stranger, so it never adds a hook or a permission.
  return { kind: "json", path, entries: readRecord(decode(base)).entries.map((entry) => ({ ...entry, held: true })) };
}

export function goalFromState(client: Selected): ClientGoal {
  return {
    ...client,
    entries: [...(client.state?.entries.values() ?? [])].map(recordedEntry),
    strays: [],
    hiddenGlobs: [],
  };
}
