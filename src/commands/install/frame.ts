// What the main command says before and after its summary.

import { CLIENTS } from "../../clients/index.ts";
import { sessionFiles } from "../../clients/instruction-files.ts";
import { formatSelector } from "../../clients/selector.ts";
import { isGuest, isLeavingGuestMode } from "../../installer/mode/mode.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { InstallRun } from "../../installer/preview.ts";
import type { Frame } from "../../installer/report/report.ts";
import type { InstallRequest } from "../../installer/request.ts";
import type { Target } from "../../installer/target.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import type { Pack } from "../../packs/pack.ts";
import { placeName, pointerUp } from "./place.ts";

/** A client that has no file for a guest's policy gets the workflows alone. */
function isSkillsOnly({ id, mode }: ClientGoal): boolean {
  return CLIENTS[id].blockFiles(mode).length === 0;
}

function describe(client: ClientGoal, request: InstallRequest): string {
  const { id, ownedByTeam, mode, state, packs, entries } = client;
  const policies = entries.filter((entry) => entry.kind === "block" && entry.name === "policy").map(({ path }) => path);
  const notes = [
    ownedByTeam && "the team's install is tracked, and stays as it is",
    state?.guest && isGuest(client) && request.guest === undefined && "staying in guest mode",
    isLeavingGuestMode(client) && "converting guest install: git sees it from now on",
  ].filter(Boolean);
  const where = policies.join() || (ownedByTeam ? "team" : isSkillsOnly(client) ? "skills-only" : "none");
  return `  ${id}: mode=${mode} policy=${where} packs=${packs.join(",") || "none"}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`;
}

function clientSteps(
  client: ClientGoal,
  { plan }: InstallRun,
  builtIn: Pack[],
  { root, repository }: Target,
): string[] {
  const { id, mode, state, action, ownedByTeam } = client;
  if (action !== "install" || ownedByTeam) return [];
  const { title, invocation, setupSteps, settingsPath } =
    CLIENTS[id].inProject?.(sessionFiles(root, repository)) ?? CLIENTS[id];
  const added = builtIn
    .filter(({ name, clients }) => clients.includes(id) && client.packs.includes(name) && !state?.packs.includes(name))
    .sort((a, b) => Number(b.default) - Number(a.default));
  const hooksChanged = plan.writes.some(({ path, after }) => path === settingsPath(mode) && after !== undefined);
  const start = added.find((pack) => pack.start)?.start;
  const needsReminder = isSkillsOnly(client) && added.some((pack) => pack.default);
  const steps = [
    ...(setupSteps?.({ mode, isFirstInstall: !state, hooksChanged }) ?? []),
    needsReminder && `start each session with ${invocation("domestique", mode)}`,
    start?.replace(/\{\{invoke ([\w-]+)\}\}/g, (_, workflow: string) => invocation(workflow, mode)),
  ].filter(Boolean);
  return steps.length > 0 ? [`In ${title}: ${steps.join(", then ")}`] : [];
}

function uninstallFrame({ goal, plan }: InstallRun, target: Target, folder: string | undefined, place: string): Frame {
  const removed = goal.clients.filter(({ action }) => action === "remove");
  if (removed.length === 0 && plan.changes.length === 0) {
    const pointer = target.global ? "" : pointerUp(folder, (root) => `${root} --uninstall`);
    return { opening: [`domestique: no domestique install detected in ${placeName(folder)}.${pointer}`], closing: [] };
  }
  const elsewhere = [...new Set(removed.flatMap(({ guestHome }) => guestHome?.otherWorktrees ?? []))];
  const platforms = formatSelector(removed.map(({ id }) => id));
  return {
    opening: [`domestique: uninstalling from ${place}${platforms && ` (platforms=${platforms})`}`],
    closing: [
      "Done.",
      removed.some(({ ownedByTeam }) => ownedByTeam) &&
        "The team's install stays, since you are a guest here. To change or remove it, first run `domestique --no-guest`.",
      elsewhere.length > 0 &&
        `The guest install is still in these work trees: ${elsewhere.map((name) => name || "the main one").join(", ")}.`,
    ].filter((line) => line !== false),
  };
}

/** `folder` is undefined for the global install. */
export async function frameOf(run: InstallRun, target: Target, folder: string | undefined): Promise<Frame> {
  const { goal, request } = run;
  const place = folder === "." ? folder : placeName(folder);
  if (request.uninstall) return uninstallFrame(run, target, folder, place);
  const builtIn = await builtInPacks();
  return {
    opening: [
      `domestique: installing into ${place} (platforms=${formatSelector(goal.clients.map(({ id }) => id))})`,
      ...goal.clients.map((client) => describe(client, request)),
    ],
    closing: ["Done.", ...goal.clients.flatMap((client) => clientSteps(client, run, builtIn, target))],
  };
}
