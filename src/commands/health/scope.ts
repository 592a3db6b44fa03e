import { readAgentFile } from "../../clients/agent-file.ts";
import type { ClientId } from "../../clients/client.ts";
import type { Pin, Scope } from "../../clients/probe-client.ts";
import { inScratch } from "../../clients/probe-session.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { Target } from "../../installer/target.ts";
import { isOnPath } from "../../platform/programs.ts";
import { type Place, rolesOf } from "./install.ts";

/** A global install is asked about in an empty folder, where no project adds to it. */
export function inScope<Result>(
  { target, start }: Place,
  client: ClientId,
  action: (scope: Scope) => Promise<Result>,
): Promise<Result> {
  const runnable = isOnPath(client);
  if (target.global) return inScratch((empty) => action({ start: empty, runnable }));
  return action({ start, root: target.root, repository: target.repository, runnable });
}

/** The route that each installed agent's file holds. */
export function pinsOf(client: ClientGoal, target: Target): Pin[] {
  return rolesOf(client).flatMap(({ role, path: relative }) => {
    const path = target.absolute(relative);
    const agent = readAgentFile(client.id, path);
    return agent && "name" in agent ? { role, path, model: agent.model, effort: agent.effort } : [];
  });
}
