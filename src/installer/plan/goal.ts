import type { Mode } from "../../clients/client.ts";
import type { Address, Entry } from "../../clients/entry.ts";
import type { ClientId } from "../../clients/index.ts";
import type { Feature } from "../../features/feature.ts";
import type { PackRef } from "../../packs/ref.ts";
import type { ClientState, InstalledFiles } from "../../state/state.ts";
import type { Draft } from "./draft.ts";
import type { Side } from "./item.ts";

/** Where a client's guest state is in git's directory, and what the clone's other work trees have there. */
export interface GuestHome {
  /** The clone's choices, and this work tree's record. Both are relative to the target. */
  choicesFolder: string;
  recordFolder: string;
  /** The clone has a guest install of this client. */
  exists: boolean;
  /** The names of the other work trees that have its files. */
  otherWorktrees: string[];
  /** Where the state was kept before the install's folder was moved. */
  former?: GuestHome;
  /** The records of work trees that have since been removed. */
  removedWorktrees: { name: string; folder: string; files: InstalledFiles }[];
}

/** What a run wants for one client. */
export interface ClientGoal {
  id: ClientId;
  /** `keep` is for a client that outlives another's uninstall: only its blocks may have to move. */
  action: "install" | "remove" | "keep";
  /** A guest's run has found the team's committed install. It changes only what the guest put beside it. */
  ownedByTeam: boolean;
  mode: Mode;
  /** What was installed by, and is changed by, this kind of run. */
  state?: ClientState;
  /** With `ownedByTeam`, the committed state. */
  teamState?: ClientState;
  /** The state's folder in the target. */
  stateFolder: string;
  /** Undefined outside git. */
  guestHome?: GuestHome;
  /** Files that another install shares, so that they stay when this one no longer wants them. */
  sharedPaths?: Set<string>;
  /** There is no state, but markers show that the client was installed. */
  stateless: boolean;
  /** A later release wrote the state, so what is wanted is what the state has, and the state is not written. */
  isFromLaterRelease: boolean;
  force: boolean;
  packs: string[];
  packRefs: PackRef[];
  /** The tracker that has the project's plans, unless they are files. */
  plansIn?: string;
  /** Those of its packs, if they were loaded. */
  features?: Feature[];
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
  /** Where the saved copies of a work tree's hidden files in this folder are, relative to the target. */
  savedFolder(worktree: string): string;
  /** Has a folder of such copies for each linked work tree, even one that has been removed. */
  savedWorktrees: string;
  /** Whether another install still relies on the patterns that have no heading, which domestique.sh wrote. */
  isUnheadedInUse(): boolean;
}

/** What a run does about a tracker that has a folder of its own. */
export interface TrackerGoal {
  id: string;
  folder: string;
  /** Files beside the folder that stay on one machine, so git has to ignore them in every mode. */
  localFiles: string[];
  purgeFlag: string;
  /** `create` comes after the plan, by the tracker's own program, so a guest hides the folder in advance. */
  action?: "create" | "purge" | "leave";
}

/** What a run wants. Install, upgrade, dropping a pack and uninstall differ only in this. */
export interface Goal {
  clients: ClientGoal[];
  version: string;
  /** Whether we write to such a place at all. State can come from a stranger, and claim any file. */
  mayOwn(client: ClientGoal, address: Address): boolean;
  /** By real path, the side that takes the conflicts in a file. */
  resolve?: Map<string, Side>;
  /** The files, and folders of files, that `--force` names. */
  forcedPaths: string[];
  /** Agent files whose route the user has just set. */
  repin: string[];
  trackers: TrackerGoal[];
  exclude?: ExcludeScope;
  /** The parts of the plan that are not entries, such as git hooks. They run after the entries, in order. */
  steps: ((draft: Draft, goal: Goal) => unknown)[];
}

export function staysInstalled({ action }: Pick<ClientGoal, "action">): boolean {
  return action !== "remove";
}

/** Whether the client has files of its own after this run. */
export function hasOwnFiles(client: Pick<ClientGoal, "action" | "ownedByTeam">): boolean {
  return staysInstalled(client) && !client.ownedByTeam;
}
