import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { readAgentFile } from "../clients/agent-file.ts";
import type { ClientId } from "../clients/client.ts";
import type { Pin, Scope } from "../clients/probe-client.ts";
import { isFile } from "../clients/probe-files.ts";
import { inScratch } from "../clients/probe-session.ts";
import type { ClientGoal } from "../plan/goal.ts";
import type { Target } from "../workspace/target.ts";
import { type Place, rolesOf } from "./install.ts";

/** Where a shell would find the program. */
export function findProgram(name: string, folders = (process.env.PATH ?? "").split(delimiter)): string | undefined {
  return folders
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return isFile(path);
      } catch {
        return false;
      }
    });
}

/** A global install is asked about in an empty folder, where no project adds to it. */
export function inScope<Result>(
  { target, start }: Place,
  client: ClientId,
  action: (scope: Scope) => Promise<Result>,
): Promise<Result> {
  const runnable = findProgram(client) !== undefined;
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
