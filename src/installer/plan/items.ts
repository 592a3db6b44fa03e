// Pairs what is wanted with what was installed.

import { type Address, addressOf, type Entry, isFilledInByUser, keyOf } from "../../clients/entry.ts";
import { wasReleased } from "../../migrate/released-texts.ts";
import { type InstalledEntry, StoredText } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import { BLOCK_NAMES, markersOf, scan } from "../../text/markers.ts";
import { isGuest } from "../mode/mode.ts";
import { type ClientGoal, type Goal, hasOwnFiles } from "./goal.ts";
import type { Item, Snapshot } from "./item.ts";
import { withPinsOf } from "./pins.ts";

/** One client's interest in an entry: it wants it, it had it, or both. */
export interface Claim {
  client: ClientGoal;
  address: Address;
  wanted?: Entry;
  installed?: InstalledEntry;
  /** Who needs the entry to stay as it is: a client that this run does not update, or the team. */
  heldBy?: "client" | "team";
}

/** The claims on one entry. */
export type EntryClaims = [Claim, ...Claim[]];

/** With no snapshot, only a file that is exactly the template is taken to be ours. */
function guessInstalled(view: View, entry: Entry): InstalledEntry[] {
  const { bytes } = view.stat(entry.path);
  if (bytes === undefined) return [];
  const address = addressOf(entry);
  if (entry.kind === "json")
    return [{ address, base: StoredText.of(encode(JSON.stringify({ entries: entry.entries }))) }];
  const base = plain(encode(entry.text));
  return [
    { address, base: StoredText.of(base), adopted: (entry.kind === "file" && plain(bytes) !== base) || undefined },
  ];
}

/** An entry that the state has no snapshot of is its own, if an earlier release installed that very text. */
function releasedEntry(view: View, address: Address, wanted?: Entry): InstalledEntry[] {
  const { bytes } = view.stat(address.path);
  if (bytes === undefined || address.kind === "json") return [];
  const live = address.kind === "block" ? scan(bytes, markersOf(address.name)).block?.body : plain(bytes);
  if (live === undefined) return [];
  // Another pin may be a route, which the wanted file has too, or else is an edit.
  const repinned = (): Bytes | undefined =>
    wanted?.kind === "file" && wasReleased(withPinsOf("", live)) ? withPinsOf(encode(wanted.text), live) : undefined;
  const base = wasReleased(live) ? live : repinned();
  return base === undefined ? [] : [{ address: addressOf(address), base: StoredText.of(base) }];
}

/** What the state records, and what it has lost but is known all the same. */
function installedOf(view: View, { action, state, stateless, entries, strays }: ClientGoal): InstalledEntry[] {
  if (!state && !stateless) return [];
  const recorded = [...(state?.entries.values() ?? [])];
  if (state && !state.lacksSnapshots) return recorded;
  const wantedPaths = new Set(entries.map(({ path }) => path));
  const dropped = [...(state?.listed ?? [])].flatMap((path): Address[] =>
    wantedPaths.has(path) ? [] : [{ kind: "file", path }],
  );
  const isLost = (address: Address): boolean => !state?.entries.has(keyOf(address));
  return [
    ...recorded,
    ...entries.filter(isLost).flatMap((entry) => releasedEntry(view, entry, entry)),
    ...[...dropped, ...strays].filter(isLost).flatMap((address) => releasedEntry(view, address)),
    ...(action === "remove" && stateless ? entries.flatMap((entry) => guessInstalled(view, entry)) : []),
  ];
}

function claimsOf(view: View, goal: Goal, client: ClientGoal): Claim[] {
  const { action, teamState, entries, strays } = client;
  const own = (address: Address, wanted?: Entry, installed?: InstalledEntry): Claim => {
    const isHeld = (action === "keep" && address.kind !== "block") || (wanted?.kind === "file" && wanted.held);
    return { client, address, wanted, installed, heldBy: isHeld ? "client" : undefined };
  };
  const wantedPaths = new Set(hasOwnFiles(client) ? entries.map(({ path }) => path) : []);
  const isLeftToOthers = ({ path }: Address): boolean =>
    client.sharedPaths?.has(path) === true && !wantedPaths.has(path);
  return [
    ...(hasOwnFiles(client) ? entries : []).map((entry) => own(entry, entry)),
    ...installedOf(view, client)
      .filter(({ address }) => goal.mayOwn(client, address) && !isLeftToOthers(address))
      .map((entry) => own(entry.address, undefined, entry)),
    ...strays.filter(({ path }) => view.stat(path).mode !== undefined).map((address) => own(address)),
    ...[...(teamState?.entries.values() ?? [])].map(({ address }): Claim => ({ client, address, heldBy: "team" })),
  ];
}

export function isAtOrBelow(view: View, path: string, folder: string): boolean {
  return `${view.stat(path).real}/`.startsWith(`${view.stat(folder).real}/`);
}

function snapshotOf({ base, otherBases, conflict, ...rest }: InstalledEntry): Snapshot {
  const [text, ours, theirs] = [base.read(), conflict?.ours.read(), conflict?.theirs.read()];
  // Only a binary's conflict can stay open without its sides.
  const isOpen = conflict && (rest.binary || (ours !== undefined && theirs !== undefined));
  return {
    ...rest,
    base: text ?? "",
    lostBase: text === undefined ? base.digest : undefined,
    otherBases: otherBases?.flatMap((other) => other.read() ?? []),
    conflict: isOpen ? { ours: ours ?? "", theirs: theirs ?? "" } : undefined,
  };
}

export function itemOf(view: View, goal: Goal, claims: EntryClaims): Item {
  const installed = claims.find((claim) => claim.installed)?.installed;
  const wanting = claims.filter(({ wanted }) => wanted);
  const { address, wanted } = wanting[0] ?? claims[0];
  const { real } = view.stat(address.path);
  const clients = claims.map(({ client }) => client);
  const isNamed = goal.forcedPaths.some((path) => isAtOrBelow(view, address.path, path));
  const discardsEdits = !wanted && clients.some(({ force, action }) => force && action === "remove");
  return {
    address,
    wanted,
    snapshot: installed && snapshotOf(installed),
    clients: [...new Set((wanted ? wanting : claims).map(({ client }) => client.id))],
    guest: clients.every(isGuest),
    force: isNamed || (clients.some(({ force }) => force) && !isFilledInByUser(address)),
    discardsEdits,
    resolve: goal.resolve?.get(real),
    repin: goal.repin.includes(address.path),
    hadInstall: clients.some(
      ({ state, stateless, sharedPaths }) => state !== undefined || stateless || sharedPaths?.has(address.path),
    ),
    isStateless: clients.some(({ stateless }) => stateless),
    isListed: clients.some(({ state }) => state?.listed.has(address.path)),
  };
}

/**
 * What goes comes before what is wanted, so a block which moves can take its edits along, and a file can make way for
 * a folder. Blocks come out in the reverse of the order that they went in.
 */
function order(claims: EntryClaims): number {
  const [{ address }] = claims;
  const isWanted = claims.some(({ wanted }) => wanted);
  if (address.kind !== "block") return BLOCK_NAMES.length + (isWanted ? 2 : 1);
  return (isWanted ? 1 : -1) * (BLOCK_NAMES.indexOf(address.name) + 1);
}

/** The claims on each entry, in the order to plan them. Links and several clients can lead to one entry. */
export function gatherClaims(view: View, goal: Goal): EntryClaims[] {
  const byEntry = new Map<string, EntryClaims>();
  for (const claim of goal.clients.flatMap((client) => claimsOf(view, goal, client))) {
    const key = keyOf({ ...claim.address, path: view.stat(claim.address.path).real });
    if (!byEntry.get(key)?.push(claim)) byEntry.set(key, [claim]);
  }
  return [...byEntry.values()].sort((a, b) => order(a) - order(b));
}
