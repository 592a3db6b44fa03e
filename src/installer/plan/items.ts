import { type Address, addressOf, BLOCK_NAMES, type Entry, keyOf } from "../../state/entry.ts";
import { type Snapshot, stateFolder } from "../../state/state.ts";
import { encode, plain } from "../../text/bytes.ts";
import type { ClientGoal, Goal } from "./goal.ts";
import type { Item } from "./item.ts";
import type { View } from "./view.ts";

/** An item, with the key under which each client that wants or had it files its snapshot. */
export interface Claimed {
  item: Item;
  claims: { client: ClientGoal; key: string; wants: boolean }[];
  /** A client that this run does not update still needs it. */
  held: boolean;
}

function isHeld(view: View, { id, fate, mode }: ClientGoal, address: Address): boolean {
  if (fate === "stay") return address.kind !== "block";
  if (fate !== "visit" && fate !== "leave") return false;
  return mode !== "guest" || view.isTracked(`${stateFolder(id)}/base/${keyOf(address)}`);
}

/** Pairs what is wanted with what was installed. Paths that lead to one file make one item. */
export function gatherItems(view: View, goal: Goal): Claimed[] {
  const gathered = new Map<string, Claimed>();
  const claim = (client: ClientGoal, address: Address, wanted?: Entry, snapshot?: Snapshot, held = false): void => {
    const { real } = view.look(address.path);
    const identity = keyOf({ ...address, path: real });
    const resolve = goal.resolve?.real === real ? goal.resolve.side : undefined;
    const repin = goal.repin.includes(address.path);
    const blank: Item = { address, clients: [], guest: true, force: false, installedBefore: false, resolve, repin };
    const found = gathered.get(identity) ?? { item: blank, claims: [], held };
    gathered.set(identity, found);
    const { item } = found;
    if (!item.clients.includes(client.id) && (wanted || !item.wanted)) item.clients.push(client.id);
    item.wanted ??= wanted;
    item.snapshot ??= snapshot;
    item.guest &&= client.mode === "guest";
    item.force ||= client.force;
    item.installedBefore ||= client.stateless || client.state?.listed.has(address.path) === true;
    found.held ||= held;
    found.claims.push({ client, key: keyOf(address), wants: wanted !== undefined });
  };

  for (const client of goal.clients.filter(({ fate }) => fate === "install" || fate === "stay")) {
    for (const entry of client.entries) if (!isHeld(view, client, entry)) claim(client, entry, entry);
  }
  for (const client of goal.clients) {
    for (const [key, snapshot] of client.state?.snapshots ?? []) {
      const address = addressOf(key);
      if (goal.mayOwn(client, address)) claim(client, address, undefined, snapshot, isHeld(view, client, address));
    }
    if (client.fate === "remove" && client.stateless) {
      // With no snapshot, only a file that is exactly ours is taken to be ours.
      for (const entry of client.entries) {
        if (entry.kind === "json" || view.look(entry.path).bytes === undefined) continue;
        const base = encode(entry.text);
        const adopted = entry.kind === "file" && plain(view.look(entry.path).bytes ?? "") !== base;
        claim(client, entry, undefined, { base, adopted });
      }
    }
    for (const address of client.strays) if (view.look(address.path).bytes !== undefined) claim(client, address);
  }
  return [...gathered.values()].sort((a, b) => turn(a.item) - turn(b.item));
}

/** Blocks come out first, last added first, so that a block which moves can take its edits along. */
function turn({ address, wanted }: Item): number {
  if (address.kind !== "block") return BLOCK_NAMES.length + 1;
  return (wanted ? 1 : -1) * (BLOCK_NAMES.indexOf(address.name) + 1);
}
