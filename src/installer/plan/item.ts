import type { Address, Entry } from "../../clients/entry.ts";
import type { ClientId } from "../../clients/index.ts";
import type { InstalledEntry } from "../../state/state.ts";
import type { Bytes } from "../../text/bytes.ts";
import type { PlanChange } from "./plan.ts";

export type Side = "ours" | "theirs";

/** An installed entry with its texts at hand. */
export interface Snapshot extends Partial<Omit<InstalledEntry, "base" | "otherBases" | "conflict">> {
  base: Bytes;
  /** The digest of a base that is not stored, as a binary's never is. `base` is then empty. */
  lostBase?: string;
  otherBases?: Bytes[];
  conflict?: { ours: Bytes; theirs: Bytes };
}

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
  /** Take the template over the user's edits. */
  force: boolean;
  /** `--uninstall --force`: an edited file goes without a copy beside it. */
  discardsEdits: boolean;
  /** The side that takes the conflicting hunks. */
  resolve?: Side;
  /** The user has just chosen this agent's model, so that wins over a pin edited by hand. */
  repin: boolean;
  /** An install was here, though it may have left no snapshot of this entry. */
  hadInstall: boolean;
  /** That install's state is gone. */
  isStateless: boolean;
  /** The manifest names its path. */
  isListed: boolean;
}

/** What became of an item. With no action there is nothing to tell; with no snapshot we no longer manage it. */
export interface ItemOutcome
  extends Partial<Pick<PlanChange, "action" | "reason" | "note" | "standing" | "conflicts">> {
  snapshot?: Snapshot;
}

/** The file is left as it is, and `note` says what the user has to do about it. */
export function refused(item: Item, note: string): ItemOutcome {
  return { action: "conflicted", reason: "refused", standing: "conflicted", note, snapshot: item.snapshot };
}
