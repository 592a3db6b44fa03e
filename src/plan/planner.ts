import { dirname } from "node:path";
import { UserError } from "../system/errors.ts";
import { BlockPlanner, guessTraits, type MovedBlock } from "./block-entry.ts";
import type { Draft } from "./draft.ts";
import { addressOf, type BlockEntry, type FileEntry, type JsonFileEntry } from "./entry.ts";
import { planExclude } from "./exclude.ts";
import { planFile } from "./file-entry.ts";
import { type ClientGoal, type Goal, staysInstalled } from "./goal.ts";
import { whatToHide } from "./hiding.ts";
import type { HostTrait } from "./host-file.ts";
import { type Item, type Outcome, refused } from "./item.ts";
import { gatherItems } from "./items.ts";
import { planJson } from "./json-entry.ts";
import type { Plan, Write } from "./plan.ts";
import { type Snapshot, stateFolder } from "./state.ts";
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

/** Sends each item to the planner for its kind. */
class EntryPlanner {
  private readonly traitsByFile = new Map<string, Set<HostTrait>>();
  private readonly moved = new Map<string, MovedBlock | undefined>();
  private readonly conflictedFiles = new Set<string>();

  constructor(
    private readonly draft: Draft,
    private readonly goal: Goal,
  ) {}

  traitsOf(path: string): Set<HostTrait> {
    const { view } = this.draft;
    const { real, bytes } = view.look(path);
    const states = this.goal.clients.flatMap((client) => client.state ?? []);
    const recorded = states.flatMap((state) => [...state.hosts]).find(([host]) => view.look(host).real === real)?.[1];
    const legacy = states.some((state) => state.format === 1);
    const traits = this.traitsByFile.get(real) ?? new Set(recorded ?? guessTraits(bytes, legacy));
    this.traitsByFile.set(real, traits);
    return traits;
  }

  async plan(item: Item): Promise<Outcome> {
    const { draft } = this;
    const { kind, path } = item.address;
    const { refusal, isFolder, real } = draft.view.look(path);
    if (isFolder && item.wanted) throw new UserError(`${path} is a directory, where a file has to go. Move it away.`);
    if (isFolder) return {};
    // Taking out what a normal install added, and nobody committed, only gives git its file back.
    const restores = (): boolean =>
      !item.wanted && kind !== "file" && item.snapshot !== undefined && !draft.view.isOursInIndex(path);
    if (item.guest && draft.view.isTracked(path) && !restores()) {
      if (!item.wanted) return {};
      draft.warnings.push(`${path} is already tracked by git, so a guest install leaves it as it is.`);
      return { action: "skipped", standing: "edited", note: "already tracked", snapshot: item.snapshot };
    }
    if (refusal) return item.wanted || item.snapshot ? refused(item, refusal) : {};
    if (kind === "file") return planFile(draft, item as Item<FileEntry>);
    if (kind === "json" && draft.read(path) === undefined) this.traitsOf(path).add("created");
    if (kind === "json") return planJson(draft, item as Item<JsonFileEntry>);

    // A file has one .new, so its other blocks wait for the conflict to end.
    if (this.conflictedFiles.has(real)) return { snapshot: item.snapshot };
    const outcome = await this.planBlock(item as Item<BlockEntry>);
    if (outcome.action === "conflicted") this.conflictedFiles.add(real);
    return outcome;
  }

  private async planBlock(item: Item<BlockEntry>): Promise<Outcome> {
    const planner = new BlockPlanner(this.draft, item, this.traitsOf(item.address.path));
    const movers = item.address.name === "policy" ? item.clients : [];
    if (item.wanted) return planner.install(item.wanted, movers.map((id) => this.moved.get(id)).find(Boolean));
    const { moved, ...outcome } = await planner.remove();
    if (moved) for (const id of movers) this.moved.set(id, moved);
    return outcome;
  }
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
