// What the user should hear about a plan.

import { dirname } from "node:path";
import { AGENTS_FILE } from "../../clients/agents-md.ts";
import { isInstructionFile } from "../../clients/entry.ts";
import { CLIENTS } from "../../clients/index.ts";
import { globalPolicyFile } from "../../clients/instruction-files.ts";
import type { InstructionFiles } from "../../clients/instructions.ts";
import { isFolderPack } from "../../packs/ref.ts";
import { isGuest, isMachineWide } from "../mode/mode.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, type Goal, staysInstalled } from "../plan/goal.ts";
import type { InstallRequest } from "../request.ts";
import type { Target } from "../target.ts";
import { builtInFeatures } from "../wanted/feature-settings.ts";
import { installContext } from "./files.ts";

/** The AGENTS.md in a subfolder at which a session has the most to read, with the bytes that it adds to the top one. */
function deepestLoad(files: InstructionFiles): { path: string; bytes: number } | undefined {
  const nested = files.below(AGENTS_FILE, { quick: true });
  const loads = nested.map((path) => {
    const chain = nested.filter((other) => path.startsWith(`${dirname(other)}/`));
    return { path, bytes: chain.reduce((sum, one) => sum + (files.size(one) ?? 0), 0) };
  });
  return loads.sort((a, b) => b.bytes - a.bytes)[0];
}

async function budgetAdvice(draft: Draft, target: Target, { id, entries, state }: ClientGoal): Promise<string[]> {
  const { title, instructions } = CLIENTS[id];
  const remedy = (await instructions?.())?.budgetAdvice;
  return entries.flatMap((entry) => {
    if (!remedy || entry.kind !== "block" || entry.budget === undefined) return [];
    const { path, budget } = entry;
    const size = draft.read(path)?.length ?? 0;
    if (size > budget)
      return `${path} is ${size} bytes and ${title} reads only ${budget} of them, so its last ${size - budget} bytes are cut off. Shorten it, or ${remedy}.`;
    // Searching the subfolders is too slow for every run. Later on, doctor and smoke check the folder that they run in.
    const deepest = state ? undefined : deepestLoad(installContext(draft.view, target, []).files);
    const excess = size + (deepest?.bytes ?? 0) - budget;
    if (!deepest || excess <= 0) return [];
    return `${title} reads only ${budget} bytes of instructions, so a session beside ${deepest.path} loses the last ${excess}. Shorten them, or ${remedy}.`;
  });
}

/** Said once, at the first install in a project. */
function globalAdvice({ id, mode, state, entries }: ClientGoal): string[] {
  const client = CLIENTS[id];
  const hasPolicy = entries.some((entry) => entry.kind === "block" && entry.name === "policy");
  if (state || isMachineWide({ mode }) || !hasPolicy || !globalPolicyFile(client)) return [];
  return [
    `${client.title} also loads the policy of your global install, which tells the model to follow this project's. ` +
      "To send only one, approve the hook of that install there, and run `domestique --global`.",
  ];
}

export async function adviceOn(draft: Draft, goal: Goal, target: Target, request: InstallRequest): Promise<string[]> {
  const advice: string[] = [];
  const staying = goal.clients.filter(staysInstalled);
  if (!target.repository && staying.some(isGuest)) {
    advice.push("This is not a git repository, so there is no exclude file to hide a guest install with.");
  }
  for (const { id, action, ownedByTeam } of goal.clients) {
    const asked = request.with ?? request.without ?? request.routes;
    if (ownedByTeam && action !== "remove" && asked)
      advice.push(`The team's ${id} install is tracked by git, so a guest cannot change its packs or routes.`);
  }

  for (const client of staying) advice.push(...(await budgetAdvice(draft, target, client)), ...globalAdvice(client));

  for (const { path } of draft.writes.filter(
    ({ before, path }) => before === undefined && !path.includes("/") && isInstructionFile(path),
  )) {
    const lookalike = draft.view.list(".").find((name) => name.toLowerCase() === path.toLowerCase());
    if (lookalike)
      advice.push(`${lookalike} is not ${path}: here the clients read only that spelling. Move its text over.`);
  }

  for (const { advise } of await builtInFeatures(staying.flatMap(({ packs }) => packs)))
    advice.push(...((await advise?.((path) => draft.read(path))) ?? []));
  for (const pack of request.without ?? []) {
    const known = !isFolderPack(pack) || goal.clients.some(({ state }) => state?.packs.includes(pack));
    if (!known) advice.push(`${pack} is not one of this install's packs.`);
  }
  return advice;
}
