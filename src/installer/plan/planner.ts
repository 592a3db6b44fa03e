// Works out every write that takes the target to the goal. It does no I/O, and sees only the draft's view.
import { dirname } from "node:path";
import { addressOf, keyOf } from "../../clients/entry.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { freeMemoryAfter } from "../../platform/memory.ts";
import { type InstalledEntry, type InstalledFiles, StoredText } from "../../state/state.ts";
import { copiesToKeep, rescueCopies, restoreCopies } from "../guest/copies.ts";
import { planExclude } from "../guest/exclude.ts";
import { hiddenPaths } from "../guest/exclude-sections.ts";
import { whatToHide } from "../guest/hidden-paths.ts";
import { planNpmIgnores } from "../guest/npm.ts";
import { restoreUnmanagedFiles } from "../guest/saved-files.ts";
import type { Draft } from "./draft.ts";
import { EntryPlanner } from "./entry-planner.ts";
import { traitsOf, unchangedFile } from "./file-entry.ts";
import { type ClientGoal, type Goal, staysInstalled } from "./goal.ts";
import type { Snapshot } from "./item.ts";
import { type Claim, type EntryClaims, gatherClaims, isAtOrBelow, itemOf } from "./items.ts";
import type { InstallPlan, Write } from "./plan.ts";
import { planStates } from "./state-files.ts";
import { planPurge } from "./trackers.ts";
import { checkVisibility } from "./visibility.ts";

export async function planGoal(draft: Draft, goal: Goal): Promise<InstallPlan> {
  for (const client of goal.clients) restoreCopies(draft, client);
  if (goal.exclude) await restoreUnmanagedFiles(draft, goal, goal.exclude);
  const installed = await planEntries(draft, goal);
  for (const client of goal.clients) rescueCopies(draft, client);
  for (const step of goal.steps) await step(draft, goal);
  planStates(draft, goal, installed);
  const purge = planPurge(draft, goal);

  const isFromLaterRelease = goal.clients.some((client) => client.isFromLaterRelease);
  // Only the later release knows all that its install hides, such as the files that a new pack's agents create.
  const hiding = { ...whatToHide(draft, goal, installed, purge), onlyAdds: isFromLaterRelease };
  if (goal.exclude) hiding.paths.push(...planNpmIgnores(draft, hiding, hiddenPaths(draft.view, goal.exclude)));
  const exclude = goal.exclude && planExclude(draft, goal.exclude, hiding);
  if (exclude) checkVisibility(draft, hiding, exclude);
  const writes = [exclude?.first, ...draft.writes, exclude?.last].filter((write) => write !== undefined);
  return {
    changes: draft.changes,
    warnings: [...new Set(draft.warnings)],
    notes: [...new Set(draft.notes)],
    // Of a later release's install, the changes show how the files stand, and only git hooks and the like are written.
    writes: isFromLaterRelease ? writes.filter(({ local, state }) => local && !state) : writes,
    prune: emptiedFolders(draft, goal),
    purge,
    isFromLaterRelease,
  };
}

/** Plans every item, and returns what each client will then have. */
async function planEntries(draft: Draft, goal: Goal): Promise<Map<ClientGoal, InstalledFiles>> {
  const { view } = draft;
  const recorded = goal.clients.reduce((sum, { state }) => sum + (state?.entries.size ?? 0), 0);
  freeMemoryAfter(recorded);
  const claimed = gatherClaims(view, goal);
  const unknown = goal.forcedPaths.find(
    (path) => !claimed.some(([{ address }]) => isAtOrBelow(view, address.path, path)),
  );
  if (unknown)
    throw new UserError(
      `${unknown} is not a file that domestique installs. \`domestique status\` lists those.`,
      Exit.usage,
    );
  freeMemoryAfter(recorded);
  const items = new Map(claimed.filter(needsPlanning).map((claims) => [claims, itemOf(view, goal, claims)]));
  const planner = new EntryPlanner(draft, goal, [...items.values()]);
  const entries = new Map(goal.clients.map((client) => [client, new Map<string, InstalledEntry>()]));
  const record = ({ client, address }: Claim, entry: InstalledEntry | undefined): void => {
    if (entry) entries.get(client)?.set(keyOf(address), entry);
  };

  for (const claims of claimed) {
    const item = items.get(claims);
    if (claims.some(({ heldBy }) => heldBy === "team")) continue;
    if (!item) {
      for (const claim of claims) if (staysInstalled(claim.client)) record(claim, claim.installed);
      if (!claims.some(({ heldBy }) => heldBy)) draft.changes.push(unchangedFile(view, claims));
      continue;
    }
    const { snapshot, action, ...details } = await planner.plan(item);
    const part = item.wanted?.kind === "file" ? item.wanted.part : undefined;
    if (action) draft.changes.push({ path: item.address.path, action, ...details, clients: item.clients, part });
    // An entry that could not be taken out stays in the state of those who had it.
    const owners = claims.filter(({ wanted }) => wanted || !item.wanted);
    for (const claim of owners) record(claim, snapshot && installedEntry(claim, snapshot));
  }
  planner.backUpStrandedBlocks();
  return new Map([...entries].map(([client, own]) => [client, installedFiles(draft, client, own, planner)]));
}

function needsPlanning(claims: EntryClaims): boolean {
  return !claims.some(({ heldBy, wanted }) => heldBy || (wanted?.kind === "file" && wanted.asInstalled));
}

function installedEntry({ address, wanted }: Claim, snapshot: Snapshot): InstalledEntry {
  const { base, lostBase, otherBases, conflict, ...rest } = snapshot;
  const entry = {
    ...rest,
    address: addressOf(address),
    base: lostBase === undefined ? StoredText.of(base) : new StoredText(lostBase, () => undefined),
    otherBases: otherBases?.map(StoredText.of),
    conflict: conflict && { ours: StoredText.of(conflict.ours), theirs: StoredText.of(conflict.theirs) },
  };
  return wanted?.kind === "file" ? { ...entry, ...traitsOf(wanted) } : entry;
}

function installedFiles(
  draft: Draft,
  client: ClientGoal,
  entries: InstalledFiles["entries"],
  planner: EntryPlanner,
): InstalledFiles {
  const { view } = draft;
  const addresses = [...entries.values()].map(({ address }) => address);
  const hosts = addresses.filter(({ kind }) => kind !== "file").map(({ path }) => path);
  const foundEmpty = (): string[] =>
    [...new Set(addresses.flatMap(({ path }) => parents(path)))].filter(
      (folder) => view.stat(folder).isFolder && view.list(folder).length === 0,
    );
  return copiesToKeep(draft, client, {
    entries,
    hosts: new Map(hosts.map((path) => [path, planner.traitsOf(path)])),
    keptFolders: client.state?.keptFolders ?? foundEmpty(),
    copies: new Map(),
  });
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
