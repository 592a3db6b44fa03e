// The install that status, doctor and smoke look at.

import { existsSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { quote } from "shell-quote";
import type { Address } from "../../clients/entry.ts";
import { CLIENTS } from "../../clients/index.ts";
import type { ClientGoal, Goal } from "../../installer/plan/goal.ts";
import type { InstallPlan } from "../../installer/plan/plan.ts";
import { preview } from "../../installer/preview.ts";
import { globalTarget, isInstalled, projectTarget, type Target } from "../../installer/target.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isHome } from "../../platform/folders.ts";
import { findProject } from "../../project/project.ts";

export interface HealthOptions {
  json?: boolean;
  global?: boolean;
}

export interface Place {
  target: Target;
  /** The real path of the folder that was asked about, which may be below the target. */
  start: string;
}

/** Where nothing is installed, there are no clients and no plan. */
export interface Install extends Place {
  clients: ClientGoal[];
  goal?: Goal;
  plan?: InstallPlan;
}

/** The nearest install at or above `folder`, else the folder itself. The home directory stands for the global one. */
export function locate(folder: string | undefined, { global }: HealthOptions): Place {
  if (global && folder) throw new UserError(`--global works on no project, so leave out ${folder}.`, Exit.usage);
  const named = folder ?? ".";
  if (global || (existsSync(named) && isHome(realpathSync.native(named)))) {
    const target = globalTarget();
    return { target, start: target.root };
  }
  const here = projectTarget(named);
  const root = isInstalled(here) ? here.root : findProject(here.root).root;
  // The install of a workspace that holds this repo is not the repo's.
  const isInRepository = root.length >= (here.repository?.top.length ?? 0);
  const above = root === here.root || !isInRepository ? here : projectTarget(root);
  return { target: isInstalled(above) ? above : here, start: here.root };
}

export async function inspect(place: Place): Promise<Install> {
  if (!isInstalled(place.target)) return { ...place, clients: [] };
  const { goal, plan } = await preview(place.target, {});
  return goal.clients.some(({ state, teamState }) => state ?? teamState)
    ? { ...place, clients: goal.clients, goal, plan }
    : { ...place, clients: [] };
}

/** What a client should have. A guest in a team's install wants nothing itself, so the team's record speaks. */
export function addressesOf({ entries, teamState }: ClientGoal): Address[] {
  return teamState ? [...teamState.entries.values()].map(({ address }) => address) : entries;
}

export function rolesOf(client: ClientGoal): { role: string; path: string }[] {
  return addressesOf(client)
    .map(({ path }) => ({ role: basename(path).replace(/\..*/, ""), path }))
    .filter(({ role, path }) => CLIENTS[client.id].agentPath(role) === path);
}

export function notInstalled({ target }: Place): string {
  if (target.global) return "Nothing is installed in your user folders. Run `domestique --global` to install.";
  const hint = isInstalled(globalTarget()) ? ", or pass --global to see your global install" : "";
  return `Nothing is installed in ${target.root}. Run \`domestique\` there to install${hint}.`;
}

/** The command that upgrades this install from the current directory. An install acts on the folder it is given alone. */
export function installCommand({ target }: Place): string {
  if (target.global) return "domestique --global";
  return target.root === process.cwd() ? "domestique" : quote(["domestique", target.root]);
}
