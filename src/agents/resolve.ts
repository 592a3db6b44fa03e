import { execa } from "execa";
import { CLIENT_IDS, type ClientId, type Role, type Route } from "../clients/client.ts";
import { CLIENTS } from "../clients/index.ts";
import type { Executor } from "../engine/job/schema.ts";
import { builtInPacks } from "../packs/catalog.ts";
import type { Pack } from "../packs/pack.ts";
import { fill } from "../packs/render.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { isOnPath } from "../platform/programs.ts";
import { installFor } from "../project/locate.ts";
import { decideRoute, installedRole } from "../project/roles.ts";
import { type Layer, layersForRun } from "../project/routes/table.ts";
import { launchProblem } from "./launch.ts";

export type RoleName = "implementer" | "reviewer" | "planner" | "evaluator";

/** A role, and who plays it. */
export interface Agent {
  role: RoleName;
  executor: Executor;
  /** For the executor `command`. */
  command: string;
  access: Role["access"];
  body: string;
  route: Route;
}

const COMMAND_KEYS: Record<RoleName, string> = {
  implementer: "worker_command",
  reviewer: "reviewer_command",
  planner: "planner_command",
  evaluator: "evaluator_command",
};

/** For a run that names no executor: a client on PATH, first one that this project is set up for. */
export function defaultExecutor(folder: string): ClientId {
  const present = (["codex", "claude"] as const).filter(isOnPath);
  return (
    present.find((client) => installedRole(installFor(folder) ?? folder, client, "implementer")) ??
    present[0] ??
    "codex"
  );
}

export async function cast(folder: string, role: RoleName, executor: Executor, command?: string): Promise<Agent> {
  const pack = (await builtInPacks()).find(({ roles }) => roles.some(({ name }) => name === role)) as Pack;
  const builtIn = pack.roles.find(({ name }) => name === role) as Role;
  if (executor === "command" && !command) {
    const key = COMMAND_KEYS[role];
    throw new UserError(`The ${role} is "command", so give ${key} (--${key.replace("_", "-")}).`, Exit.usage);
  }
  const clients: [ClientId, ...ClientId[]] = executor === "command" ? CLIENT_IDS : [executor];
  const root = installFor(folder);
  const installed = clients.map((client) => installedRole(root ?? folder, client, role)).find(Boolean);
  const body = installed?.body ?? fill(builtIn.body, CLIENTS[clients[0]], "normal");
  const agent = { role, executor, command: command ?? "", access: builtIn.access, body };
  if (executor === "command") return { ...agent, route: {} };
  const packDefaults: Layer = { source: "default", routes: pack.routes[executor] ?? {} };
  const layers = [...layersForRun(executor, root), packDefaults];
  return { ...agent, route: decideRoute(layers, role, installed) };
}

export function describeAgent({ executor, route }: Agent): string {
  const pins = [route.model, route.effort].filter(Boolean).join(", ");
  return pins ? `${executor} (${pins})` : executor;
}

/** A relative path may be something that only the worktree has, so it is not looked for. */
async function missingProgram({ role, command }: Agent): Promise<string | undefined> {
  const program = /^\s*(\/[\w./-]+|[\w-][\w.-]*)(?:\s+(?![\s(])|\s*$)/.exec(command)?.[1];
  if (!program || isOnPath(program)) return undefined;
  const { failed } = await execa("/bin/sh", ["-c", 'command -v "$1"', "sh", program], { reject: false });
  return failed
    ? `${COMMAND_KEYS[role]} starts with \`${program}\`, which is not found. Install it, or correct the command.`
    : undefined;
}

/** Why any of these could not be launched. Nothing is spent to find out. */
export async function castProblems(agents: Agent[]): Promise<string[]> {
  const distinct = new Map(agents.map((agent) => [agent.executor === "command" ? agent.role : agent.executor, agent]));
  const checks = [...distinct.values()].map((agent) =>
    agent.executor === "command" ? missingProgram(agent) : launchProblem(agent.executor),
  );
  return (await Promise.all(checks)).filter((problem) => problem !== undefined);
}
