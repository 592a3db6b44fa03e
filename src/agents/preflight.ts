// Finds out whether agents can start, before anything is spent.
import { realpathSync } from "node:fs";
import { CLIENTS, type ClientId, isClientId } from "../clients/index.ts";
import { UserError } from "../platform/errors.ts";
import { exec, failureText } from "../platform/exec.ts";
import { isNewer } from "../platform/version.ts";
import { endpointScope } from "../project/config.ts";
import { tryCanaries } from "../sandbox/canaries.ts";
import type { Environment } from "../sandbox/credentials.ts";
import { missingPathProblems } from "../sandbox/policy.ts";
import { breachedSandbox, sandboxProblem, withScratch } from "../sandbox/sandbox.ts";
import type { SandboxSettings } from "../sandbox/settings.ts";
import { agentWithoutForgeLogin, type Executor, headlessClient } from "./executors.ts";
import type { Agent } from "./resolve.ts";

/** Why the client's program is missing or too old to run without a person, with the fix. */
async function programProblem(id: ClientId): Promise<string | undefined> {
  const { program, title, installCommand } = CLIENTS[id];
  const [{ minVersion }, result] = await Promise.all([
    headlessClient(id),
    exec(program, ["--version"], { cwd: "/", timeoutMs: 30_000 }),
  ]);
  if (result.failure === "missing")
    return `\`${program}\` is not on PATH. Install ${title} with \`${installCommand}\`, or choose another client.`;
  if (result.failure) return `\`${program} --version\` failed: ${failureText(result)}. Run \`${installCommand}\`.`;
  const version = /\d+\.\d+\.\d+/.exec(result.stdout)?.[0];
  return version && minVersion && isNewer(minVersion, version)
    ? `${title} ${version} is too old to run without a person: ${minVersion} or later is needed. Run \`${installCommand}\`.`
    : undefined;
}

/** Why the executor's shell commands could not be confined, with the fix. */
export async function confinementProblem(executor: Executor): Promise<UserError | undefined> {
  const client = await headlessClient(executor);
  if (!client.sandboxed) return undefined;
  const cannotStart = await sandboxProblem();
  if (cannotStart) return cannotStart;
  const [{ breaches }, ownProblem] = await Promise.all([tryCanaries(), client.sandboxProblem?.()]);
  return breaches.length > 0 ? breachedSandbox(breaches) : ownProblem;
}

/** Why the agent lacks a login or a program, with the fix. Throws if its settings are unreadable or not accepted. */
export async function startProblem(
  { executor, command, route, folder = "/" }: Pick<Agent, "executor" | "command" | "route" | "folder">,
  env: Environment = {},
): Promise<string | undefined> {
  const client = await headlessClient(executor);
  return client.startProblem({ command, route, env, endpoint: endpointScope(realpathSync.native(folder)) });
}

/** The same under a run's settings, which may withhold the very login that the client would use. */
async function startProblemUnder(agent: Agent, settings: SandboxSettings): Promise<string | undefined> {
  const problem = await startProblem(agent);
  if (problem || !settings.withholdsForgeLogin) return problem;
  const client = await headlessClient(agent.executor);
  const without = await withScratch((scratch) =>
    startProblem(agent, agentWithoutForgeLogin(client, settings, {}, scratch)),
  );
  const orSandbox = client.mayUseForgeLogin
    ? " Or leave the sandbox on, which keeps it from the model's commands."
    : "";
  return (
    without &&
    `${agent.executor} uses the GitHub login that this run pushes with, which no agent may have. Give it one of its own: run \`${client.loginCommand}\`.${orSandbox}`
  );
}

function asProblem(error: unknown): string {
  if (error instanceof UserError) return error.message;
  throw error;
}

async function problemsOf(agent: Agent, settings: SandboxSettings): Promise<(string | undefined)[]> {
  const { executor, access } = agent;
  const [program, ...others] = await Promise.all([
    isClientId(executor) ? programProblem(executor) : undefined,
    startProblemUnder(agent, settings).catch(asProblem),
    settings.sandbox === "off" || access === "read"
      ? undefined
      : confinementProblem(executor).then((error) => error?.message),
  ]);
  return program ? [program] : others;
}

/** Why any of these could not start, each with its fix: a missing or old program, no login, or no sandbox. */
export async function agentProblems(agents: Agent[], settings: SandboxSettings = {}): Promise<string[]> {
  const distinct = new Map(
    agents.map((agent) => [
      JSON.stringify([agent.executor, agent.command, agent.route.model, agent.access === "read"]),
      agent,
    ]),
  );
  const problems = await Promise.all([...distinct.values()].map((agent) => problemsOf(agent, settings)));
  return [...new Set(problems.flat().filter((problem) => problem !== undefined)), ...missingPathProblems(settings)];
}
