import { readAgent } from "../../clients/agent-file.ts";
import { CLIENTS, type ClientId } from "../../clients/index.ts";
import type { Pin, ProbeScope } from "../../clients/probe/probe.ts";
import { findRepository } from "../../git/repository.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { Target } from "../../installer/target.ts";
import { isOnPath } from "../../platform/programs.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { type Place, rolesOf } from "./install.ts";

/** A global install is asked about in an empty folder, where no project adds to it. */
export function inScope<Result>(
  { target, start }: Place,
  client: ClientId,
  action: (scope: ProbeScope) => Promise<Result>,
): Promise<Result> {
  const runnable = isOnPath(CLIENTS[client].program);
  if (target.global) return withTempFolder((empty) => action({ start: empty, runnable }));
  return action({ start, root: target.root, repository: findRepository(start), runnable });
}

/** The route that each installed agent's file holds. */
export async function pinsOf(client: ClientGoal, target: Target): Promise<Pin[]> {
  const pins = rolesOf(client).map(async ({ role, path: relative }) => {
    const path = target.absolute(relative);
    const agent = await readAgent(CLIENTS[client.id], path);
    return agent && "name" in agent ? [{ role, path, model: agent.model, effort: agent.effort }] : [];
  });
  return (await Promise.all(pins)).flat();
}
