import type { ClientId } from "../../clients/client.ts";
import type { Address, Entry } from "../../state/entry.ts";
import type { Snapshot } from "../../state/state.ts";
import type { Action, Standing } from "./plan.ts";

export type Side = "ours" | "theirs";

/** One entry's three states meet here: wanted, last installed, and (through the draft) live. */
export interface Item<Wanted extends Entry = Entry> {
  address: Address & { kind: Wanted["kind"] };
  /** Undefined means: take it out. */
  wanted?: Wanted;
  snapshot?: Snapshot;
  /** The clients that want it, or else that had it. */
  clients: ClientId[];
  /** It belongs to guest installs only. */
  guest: boolean;
  force: boolean;
  /** The side that takes the conflicting hunks. */
  resolve?: Side;
  /** The user has just chosen this agent's model, so that wins over a pin edited by hand. */
  repin: boolean;
  /** An install was here, though it left no snapshot of this entry. */
  installedBefore: boolean;
}

/** What became of an item. With no action there is nothing to tell; with no snapshot we no longer manage it. */
export interface Outcome {
  action?: Action;
  note?: string;
  standing?: Standing;
  snapshot?: Snapshot;
}

export function refused(item: Item, note: string): Outcome {
  return { action: "conflicted", standing: "conflicted", note, snapshot: item.snapshot };
}
