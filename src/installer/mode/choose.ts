// Decides each client's mode, and which of its states a run changes.
//
// A client can have two states at once: `inTree`, beside its files, and the clone's guest state in git's directory.
// That is so when a guest pulls the team's install, when a normal install turns guest, and when work trees differ.
import type { Mode } from "../../clients/client.ts";
import type { ClientId } from "../../clients/index.ts";
import { UserError } from "../../platform/errors.ts";
import { MANIFEST_FILE, stateFolder } from "../../state/folders.ts";
import { mergeRefs } from "../../state/read.ts";
import type { ClientState } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import type { CloneGuest } from "../guest/clone.ts";
import { hasGuestSection } from "../guest/exclude-sections.ts";
import { type FoundClient, statesOf } from "../wanted/found.ts";
import type { SelectionContext } from "../wanted/selection.ts";
import { isGuest } from "./mode.ts";

/** `isNamed` means that the request's flags are meant for this client. */
export interface NamedClient extends FoundClient {
  isNamed: boolean;
}

export interface ClientInMode extends NamedClient {
  mode: Mode;
}

function hasTrackedState(view: View, id: ClientId): boolean {
  return view.isTracked(`${stateFolder(id)}/${MANIFEST_FILE}`);
}

function isToBeGuest({ view, exclude, request }: SelectionContext, client: NamedClient, found: FoundClient[]): boolean {
  const { id, inTree, clone, traced, isNamed } = client;
  if (isNamed && request.guest !== undefined) return request.guest;
  // A normal install that is not committed yet is the user's own, even if another work tree is a guest.
  if (inTree && clone?.state) return inTree.guest || clone.isSetUpHere || hasTrackedState(view, id);
  const [state] = statesOf(client);
  if (state) return state.guest;
  // A new client is a guest beside another. A first install is one if the clone has a guest install anywhere.
  const others = found.flatMap(statesOf);
  if (traced === "guest" || others.some(({ guest }) => guest)) return true;
  return others.length === 0 && exclude !== undefined && hasGuestSection(view.stat(exclude.path).bytes);
}

export function modeOf(context: SelectionContext, client: NamedClient, found: FoundClient[]): Mode {
  if (context.target.global) return "global";
  return isToBeGuest(context, client, found) ? "guest" : "normal";
}

/** Whether the client's files are the team's committed ones, which this run has to leave alone. */
export function isOwnedByTeam(
  { view, request }: SelectionContext,
  client: ClientInMode,
  clients: ClientInMode[],
): boolean {
  const { id, inTree } = client;
  if (isGuest(client)) {
    const isInSubmodule =
      !inTree && hasTrackedState(view, id) && view.indexed(`${stateFolder(id)}/${MANIFEST_FILE}`) === undefined;
    if (isInSubmodule)
      throw new UserError(
        `${stateFolder(id)} is inside a submodule, where a guest cannot hide its files. Use --global.`,
      );
    return inTree !== undefined && hasTrackedState(view, id);
  }
  // A guest's runs leave the team's committed client alone, unless they are aimed at it.
  const isAimedAt =
    request.platforms?.includes(id) || request.routes?.[id] || request.resolve || request.guest === false;
  return !isAimedAt && clients.some(isGuest) && hasTrackedState(view, id);
}

/** The work trees of a clone share one set of choices, so an install that joins them adds its own and removes none. */
function joinedToClone(inTree: ClientState, guest: ClientState): ClientState {
  return {
    ...inTree,
    clients: [...new Set([...guest.clients, ...inTree.clients])],
    packs: [...new Set([...guest.packs, ...inTree.packs])],
    packRefs: mergeRefs([...inTree.packRefs, ...guest.packRefs]),
    tracker: inTree.tracker ?? guest.tracker,
    routes: guest.routes,
  };
}

/** This work tree has files under each state, so the run has to know both to upgrade or remove them. */
function withGuestsFiles(inTree: ClientState, guest: ClientState): ClientState {
  const entries = new Map([...guest.entries, ...inTree.entries]);
  return { ...inTree, guest: true, entries, hosts: new Map([...guest.hosts, ...inTree.hosts]) };
}

/** A work tree that is given the guest's files for the first time starts with the edits that another has. */
function withInheritedEdits(guest: ClientState, clone: CloneGuest): ClientState {
  return clone.isSetUpHere ? guest : { ...guest, ...clone.inheritance() };
}

/** The state that a run changes. */
export function stateToChange(
  client: ClientInMode,
  { ownedByTeam, isInstalling }: { ownedByTeam: boolean; isInstalling: boolean },
): ClientState | undefined {
  const { inTree, clone } = client;
  const guest = clone?.state;
  if (ownedByTeam) return guest;
  if (!guest) return inTree;
  if (!inTree) return isInstalling ? withInheritedEdits(guest, clone) : guest;

  // There are two states, and the one in the tree is the user's own.
  if (clone.isSetUpHere) return withGuestsFiles(inTree, guest);
  return isGuest(client) ? joinedToClone(inTree, guest) : inTree;
}
