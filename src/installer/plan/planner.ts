// Works out every write that takes the target to the goal. It does no I/O, and sees only the draft's view.
import { dirname } from "node:path";
import { Exit, UserError } from "../../platform/errors.ts";
import { keyOf } from "../../state/entry.ts";
import type { InstalledEntry, InstalledFiles, Snapshot } from "../../state/state.ts";
import { copiesToKeep, rescueCopies, restoreCopies } from "../guest/copies.ts";
import { planExclude } from "../guest/exclude.ts";
import { hiddenPaths } from "../guest/exclude-sections.ts";
import { whatToHide } from "../guest/hidden-paths.ts";
import { planNpmIgnores } from "../guest/npm.ts";
import { restoreUnmanagedFiles } from "../guest/saved-files.ts";
import type { Draft } from "./draft.ts";
import { EntryPlanner } from "./entry-planner.ts";
import { type ClientGoal, type Goal, staysInstalled } from "./goal.ts";
import { type Claim, gatherItems, isAtOrBelow } from "./items.ts";
import type { InstallPlan, Write } from "./plan.ts";
import { planState } from "./state-files.ts";
import { planPurge } from "./trackers.ts";
import { checkVisibility } from "./visibility.ts";

export async function planGoal(draft: Draft, goal: Goal): Promise<InstallPlan> {
  for (const client of goal.clients) restoreCopies(draft, client);
  if (goal.exclude) await restoreUnmanagedFiles(draft, goal, goal.exclude);
  const installed = await planEntries(draft, goal);
  for (const client of goal.clients) rescueCopies(draft, client);
  for (const step of goal.steps) await step(draft, goal);
  for (const [client, files] of installed) planState(draft, goal, client, files);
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
  const claimed = gatherItems(draft.view, goal);
  const unknown = goal.forcedPaths.find(
    (path) => !claimed.some(({ item }) => isAtOrBelow(draft.view, item.address.path, path)),
  );
  if (unknown)
    throw new UserError(
      `${unknown} is not a file that domestique installs. \`domestique status\` lists those.`,
      Exit.usage,
    );
  const planner = new EntryPlanner(
    draft,
    goal,
    claimed.map(({ item }) => item),
  );
  const entries = new Map(goal.clients.map((client) => [client, new Map<string, InstalledEntry>()]));
  const record = ({ client, address }: Claim, entry: InstalledEntry | undefined): void => {
    if (entry) entries.get(client)?.set(keyOf(address), entry);
  };

  for (const { item, claims } of claimed) {
    if (claims.some(({ heldBy }) => heldBy === "team")) continue;
    if (claims.some(({ heldBy }) => heldBy)) {
      for (const claim of claims) if (staysInstalled(claim.client)) record(claim, claim.installed);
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

function installedEntry({ address, wanted, installed }: Claim, snapshot: Snapshot): InstalledEntry {
  if (wanted?.kind !== "file") return { ...installed, ...snapshot, address };
  const { executable, mandatory, part, bytes } = wanted;
  return { ...snapshot, address, executable, mandatory, part, binary: bytes === undefined ? undefined : true };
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
