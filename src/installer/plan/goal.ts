import type { ClientId, Mode } from "../../clients/client.ts";
import type { Address, Entry } from "../../state/entry.ts";
import type { State } from "../../state/state.ts";
import type { Side } from "./item.ts";

/** What a run wants for one client. */
export interface ClientGoal {
  id: ClientId;
  /**
   * `stay` is for a client that outlives another's uninstall: only its blocks may have to move.
   * `visit` and `leave` are for a guest in a team's committed install, of which only what git does not track is ours.
   */
  fate: "install" | "remove" | "stay" | "visit" | "leave";
  mode: Mode;
  state?: State;
  /** There is no state, but markers show that the client was installed. */
  stateless: boolean;
  force: boolean;
  packs: string[];
  /** For a removal without state: what an install would have put here. */
  entries: Entry[];
  /** Where a block of ours may be with no snapshot to show it. */
  strays: Address[];
  routes?: string;
  /** Patterns for what a guest's agents will create, such as journals. */
  hiddenGlobs: string[];
}

/** Where the target lies in its repository. */
export interface ExcludeScope {
  /** The exclude file, relative to the target. */
  path: string;
  /** Real paths of the work tree and of the target. */
  top: string;
  root: string;
  /** The work tree's name, empty for the main one. */
  worktree: string;
  /** Whether another install still relies on the patterns that domestique.sh wrote. */
  legacyPatternsInUse(): boolean;
}

/** What a run wants. Install, upgrade, dropping a pack and uninstall differ only in this. */
export interface Goal {
  clients: ClientGoal[];
  version: string;
  /** Whether a snapshot may speak for this address. State can come from a stranger. */
  mayOwn(client: ClientGoal, address: Address): boolean;
  resolve?: { real: string; side: Side };
  /** Agent files whose route the user has just set. */
  repin: string[];
  /** This run is about to create `.beads/`. */
  addingBeads: boolean;
  exclude?: ExcludeScope;
}

export function staysInstalled({ fate }: ClientGoal): boolean {
  return fate !== "remove" && fate !== "leave";
}
