// Turns a request into the goal that the planner works towards.

import { join, relative } from "node:path";
import { hasOtherLegacyGuest } from "../../migrate/format-1.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { VERSION } from "../../platform/version.ts";
import { savedCopiesOf, savingFolder, worktreeName } from "../../state/folders.ts";
import { DATABASE_TRACKER, TRACKERS, trackerOf } from "../../trackers/index.ts";
import type { SetUpRequest } from "../../trackers/tracker.ts";
import { adviceOn } from "../instructions/advice.ts";
import { installContext } from "../instructions/files.ts";
import { isGuest } from "../mode/mode.ts";
import type { Draft } from "../plan/draft.ts";
import type { ClientGoal, ExcludeScope, Goal, TrackerGoal } from "../plan/goal.ts";
import type { InstallRequest } from "../request.ts";
import type { Target } from "../target.ts";
import { planConsent } from "./consent.ts";
import { planFeatureSettings } from "./feature-settings.ts";
import { planGitHooks, wantedGitHooks } from "./git-hooks.ts";
import { checkMandatoryText } from "./mandatory.ts";
import { pathsOfOtherHomes, planHomeLists } from "./other-homes.ts";
import { isOurKindOfPlace } from "./ownership.ts";
import { goalFromState } from "./recorded.ts";
import { selectClients } from "./selection.ts";
import { shareLinkedFiles, wantedByClient } from "./wanted.ts";

/** Of the draft, it uses only the view and the lists of what to tell the user. */
export async function goalOf({ view, warnings, notes }: Draft, target: Target, request: InstallRequest): Promise<Goal> {
  const [builtIn, exclude] = [await builtInPacks(), excludeScope(target)];
  const inUse = request.setUpTracker ? DATABASE_TRACKER : trackerOf(target.root);
  const selected = selectClients({ view, target, exclude, builtIn, request }).map((client) =>
    target.global
      ? { ...client, sharedPaths: pathsOfOtherHomes(view, target, client.id) }
      : { ...client, plansIn: inUse.store ? inUse.id : client.state?.plansIn },
  );
  notes.push(...(request.packNotes ?? []));
  const isFromLaterRelease = selected.some((client) => client.isFromLaterRelease);
  const clients = isFromLaterRelease
    ? selected.map(goalFromState)
    : await wantedByClient(selected, target, {
        ...installContext(view, target, warnings),
        target,
        changes: request,
        notes,
      });
  if (!isFromLaterRelease) shareLinkedFiles(view, clients);
  const gitHooks = await wantedGitHooks(view, target, clients, request);
  return {
    clients,
    version: VERSION,
    mayOwn: isOurKindOfPlace(view, builtIn),
    resolve: request.resolve && new Map([...request.resolve].map(([path, side]) => [view.stat(path).real, side])),
    forcedPaths: request.forcePaths ?? [],
    repin: request.repin ?? [],
    trackers: target.global ? [] : await trackerGoals(target, request, clients),
    exclude,
    steps: [
      (draft, goal) => planConsent(draft, target, goal, request.consent),
      (draft, goal) => target.global && planHomeLists(draft, goal, target),
      (draft, goal) => checkMandatoryText(draft, target, goal),
      (draft, goal) => planFeatureSettings(draft, goal, target),
      (draft) => planGitHooks(draft, gitHooks),
      async (draft, goal) => draft.warnings.push(...(await adviceOn(draft, goal, target, request))),
    ],
  };
}

export function setUpRequest({ root }: Target, clients: ClientGoal[], dryRun: boolean): SetUpRequest {
  return { root, guest: clients.some(isGuest), clients: clients.map(({ id }) => id), dryRun };
}

async function trackerGoals(target: Target, request: InstallRequest, clients: ClientGoal[]): Promise<TrackerGoal[]> {
  const setUp = request.setUpTracker ? await DATABASE_TRACKER.setUp?.(setUpRequest(target, clients, true)) : undefined;
  const creates = setUp?.changes.some(({ action }) => action === "created");
  return TRACKERS.flatMap(({ id, store }): TrackerGoal[] => {
    if (!store) return [];
    const isNamed = id === DATABASE_TRACKER.id;
    if (request.uninstall) return [{ id, ...store, action: isNamed && request.purgeTracker ? "purge" : "leave" }];
    return [{ id, ...store, action: isNamed && creates ? "create" : undefined }];
  });
}

function excludeScope({ root, repository }: Target): ExcludeScope | undefined {
  if (!repository) return undefined;
  return {
    path: relative(root, join(repository.commonDir, "info/exclude")),
    top: repository.top,
    root,
    worktree: worktreeName(repository),
    savedFolder: (worktree) => savedCopiesOf(root, repository, worktree),
    savedWorktrees: relative(root, join(savingFolder(repository), "worktrees")),
    isUnheadedInUse: () => hasOtherLegacyGuest(root),
  };
}
