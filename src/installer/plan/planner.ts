import { dirname } from "node:path";
import { addressOf } from "../../state/entry.ts";
import { type Snapshot, stateFolder } from "../../state/state.ts";
import { planExclude } from "../guest/exclude.ts";
import { whatToHide } from "../guest/hidden-paths.ts";
import type { Draft } from "./draft.ts";
import { EntryPlanner } from "./entry-planner.ts";
import { type ClientGoal, type Goal, staysInstalled } from "./goal.ts";
import { gatherItems } from "./items.ts";
import type { Plan, Write } from "./plan.ts";
import { markAsGuest, type NextState, writeState } from "./write-state.ts";

/** Works out every write that would take the target to the goal. It does no I/O, and sees only the draft's view. */
export async function planGoal(draft: Draft, goal: Goal): Promise<Plan> {
  const entries = new EntryPlanner(draft, goal);
  const snapshots = new Map(goal.clients.map((client) => [client, new Map<string, Snapshot>()]));
  for (const { item, claims, held } of gatherItems(draft.view, goal)) {
    const { snapshot, action, ...details } = held ? { snapshot: item.snapshot } : await entries.plan(item);
    if (action) draft.changes.push({ path: item.address.path, action, ...details, clients: item.clients });
    for (const { client, key, wants } of claims) {
      const keeps = wants || (held ? client.fate === "stay" && client.state?.snapshots.has(key) : !item.wanted);
      if (snapshot && keeps) snapshots.get(client)?.set(key, snapshot);
    }
  }

  const states = new Map<ClientGoal, NextState>();
  for (const [client, own] of snapshots) {
    if (client.fate === "install" || client.fate === "stay")
      states.set(client, nextState(draft, goal, client, own, entries));
    planState(draft, client, states.get(client));
  }

  const exclude = goal.exclude && planExclude(draft, goal.exclude, whatToHide(draft, goal.clients, states));
  const { changes, warnings, writes } = draft;
  return {
    changes,
    warnings,
    writes: [exclude?.first, ...writes, exclude?.last].filter((write) => write !== undefined),
    prune: emptiedFolders(draft, goal),
    newlyHidden: exclude?.added ?? [],
  };
}

function nextState(
  draft: Draft,
  goal: Goal,
  client: ClientGoal,
  snapshots: Map<string, Snapshot>,
  entries: EntryPlanner,
): NextState {
  const { view } = draft;
  const guest = client.mode === "guest";
  const addresses = [...snapshots.keys()].map(addressOf);
  const hosts = addresses.filter(({ kind }) => kind !== "file").map(({ path }) => path);
  const created = addresses.map(({ path }) => path).filter((path) => view.look(path).bytes === undefined);
  const foundEmpty = created
    .flatMap(parents)
    .filter((folder) => view.look(folder).isFolder && view.list(folder).length === 0);
  const hadBeads = goal.clients.some(({ state }) => state?.beadsOwned) && view.look(".beads").isFolder === true;
  return {
    version: goal.version,
    guest,
    // What a team commits does not mention one member's guest install.
    platforms: goal.clients
      .filter((other) => staysInstalled(other) && (guest || other.mode !== "guest"))
      .map(({ id }) => id),
    packs: client.packs,
    snapshots,
    hosts: new Map(hosts.map((path) => [path, entries.traitsOf(path)])),
    keptFolders: client.state?.keptFolders ?? foundEmpty,
    beadsOwned: guest && (goal.addingBeads || hadBeads),
    routes: client.routes,
  };
}

function planState(draft: Draft, client: ClientGoal, state: NextState | undefined): void {
  const path = stateFolder(client.id);
  const before = draft.writes.length;
  if (client.fate === "visit" || client.fate === "leave") {
    if (client.mode === "guest") markAsGuest(draft, client.id, client.fate === "visit");
  } else writeState(draft, client.id, state, client.state?.version);
  if (draft.writes.length === before) return;

  const told = draft.changes.some(
    ({ clients, action }) => clients?.includes(client.id) && action !== "skipped" && action !== "kept",
  );
  if (client.fate === "remove") draft.changes.push({ path, action: "removed" });
  else if (client.fate === "leave" || (client.state?.guest && client.mode !== "guest")) {
    draft.changes.push({ path: `${path}/mode`, action: "removed", note: "remove mode marker" });
  } else if (!told) draft.changes.push({ path, action: "updated", note: "state" });
}

/** The folders that a path lies in, deepest first. */
function parents(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [parent, ...parents(parent)];
}

function emptiedFolders(draft: Draft, goal: Goal): string[] {
  const kept = goal.clients.flatMap(({ state }) => state?.keptFolders ?? []);
  const deleted = draft.writes.filter(({ after }) => after === undefined);
  const emptiedBy = ({ path, local, prunesFolder }: Write): string[] =>
    prunesFolder ? [dirname(path)] : local ? [] : parents(path);
  const folders = new Set(deleted.flatMap(emptiedBy));
  return [...folders].filter((folder) => !kept.includes(folder)).sort((a, b) => b.length - a.length);
}
