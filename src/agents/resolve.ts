// Who plays a role, with which text and on which model.
import type { Role, Route } from "../clients/client.ts";
import { isClientId } from "../clients/index.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { findProject } from "../project/project.ts";
import { type ProjectRole, projectRole } from "../project/role.ts";
import type { Executor } from "./executors.ts";

export type RoleName = "implementer" | "reviewer" | "planner" | "evaluator";

/** A role, and who plays it. */
export interface Agent {
  role: RoleName;
  executor: Executor;
  /** The user's shell command. Empty for a client. */
  command: string;
  access: Role["access"];
  body: string;
  route: Route;
  /** Why that is not its role's usual route, if it is not. */
  why?: string;
  /** Where the user started it, whose settings decide its endpoint and login. Absent for no project's. */
  folder?: string;
}

const COMMAND_KEYS: Record<RoleName, string> = {
  implementer: "worker_command",
  reviewer: "reviewer_command",
  planner: "planner_command",
  evaluator: "evaluator_command",
};

export async function resolveAgent(folder: string, role: RoleName, executor: Executor, command = ""): Promise<Agent> {
  const client = isClientId(executor) ? executor : undefined;
  if (!client && !command) {
    const key = COMMAND_KEYS[role];
    throw new UserError(`The ${role} is "${executor}", so give ${key} (--${key.replace("_", "-")}).`, Exit.usage);
  }
  const project = findProject(folder);
  const { access, body, route } = await projectRole(project, role, client);
  const checklist = role === "evaluator" ? checksMissingFrom(body, await projectRole(project, "reviewer", client)) : "";
  return { role, executor, command: client ? "" : command, access, body: body + checklist, route, folder };
}

/** The evaluator extends the reviewer as it was shipped, and so lacks the lines that a team has added to that. */
function checksMissingFrom(body: string, reviewer: ProjectRole): string {
  const known = new Set(body.split(/\r?\n/));
  const added = reviewer.body.split(/\r?\n/).filter((line) => line.trim() && !known.has(line));
  return added.length > 0 ? `\n## The team's own checks\n\n${added.join("\n")}\n` : "";
}

export function describeAgent({ executor, route }: Agent): string {
  const pins = [route.model, route.effort].filter(Boolean).join(", ");
  return pins ? `${executor} (${pins})` : executor;
}
