import type { ClientChoice } from "../../../agents/choose-client.ts";
import { chooseClient } from "../../../agents/choose-client.ts";
import type { Executor } from "../../../agents/executors.ts";
import { type Agent, resolveAgent } from "../../../agents/resolve.ts";
import { isClientId } from "../../../clients/index.ts";
import { ALL_FEATURES } from "../../../features/index.ts";
import type { Repository } from "../../../git/repository.ts";
import type { RunSettings } from "../../../project/config.ts";
import { findProject } from "../../../project/project.ts";
import { retryRoute } from "../../../project/role.ts";
import type { Life } from "../../task/life.ts";
import type { Task } from "../../task/task.ts";

/** The roles that only flags choose. */
export interface RoleChoices {
  planner?: Executor;
  plannerCommand?: string;
  evaluator?: Executor;
  evaluatorCommand?: string;
}

/** Who plays each role in one run. */
export interface RunAgents {
  executor: Executor;
  /** Which client was chosen and why, if several could have been. */
  choice?: string;
  /** `life` decides whether it is a later attempt, which may have a route of its own. */
  workerFor(task?: Task, life?: Life): Promise<Agent>;
  /** Present if every task is reviewed. */
  reviewer?: Agent;
  /** Who looks at a change that weakens the tests, when tasks are not otherwise reviewed. */
  fallbackReviewer(): Promise<Agent | undefined>;
  planner(): Promise<Agent>;
  evaluator(): Promise<Agent>;
}

/** Giving a role's command is enough to choose it. */
function chosen<Choice>(choice: Choice | undefined, command: string | undefined): Choice | "command" | undefined {
  return choice ?? (command ? "command" : undefined);
}

/** Settings such as `claude_model` replace the route of that client's workers. */
function withOverrides(agent: Agent, settings: RunSettings): Agent {
  const setting = (name: string): string | undefined =>
    (settings as Record<string, unknown>)[`${agent.executor}_${name}`] as string | undefined;
  const { model, effort } = agent.route;
  return { ...agent, route: { model: setting("model") ?? model, effort: setting("effort") ?? effort } };
}

export async function resolveAgents(
  repo: Repository,
  folder: string,
  settings: RunSettings,
  roles: RoleChoices,
  jobExecutors?: (Executor | undefined)[],
): Promise<RunAgents> {
  let choice: ClientChoice | undefined;
  const defaultClient = async (): Promise<Executor> => {
    choice ??= await chooseClient(folder);
    return choice.client;
  };
  const executor =
    chosen(settings.executor, settings.worker_command) ??
    ALL_FEATURES.map((feature) => feature.chosenExecutor?.(repo)).find(Boolean) ??
    (await defaultClient());
  /** For a role that must be played, and has not been given to anyone. */
  const fallback = async (): Promise<Executor> => (isClientId(executor) ? executor : defaultClient());
  // A job of the user's own programs spends nothing on a client that it never named.
  const byDefault = async (): Promise<Executor | "none"> =>
    jobExecutors ? (jobExecutors.map((it) => it ?? executor).find(isClientId) ?? "none") : fallback();
  const reviews = chosen(settings.reviewer, settings.reviewer_command) ?? (await byDefault());
  const reviewer =
    reviews === "none" ? undefined : await resolveAgent(folder, "reviewer", reviews, settings.reviewer_command);
  const workers = new Map<Executor, Promise<Agent>>();

  return {
    executor,
    choice: choice?.reason,
    reviewer,
    async workerFor(task, life) {
      const who = task?.executor ?? executor;
      const resolve = async (): Promise<Agent> =>
        withOverrides(await resolveAgent(folder, "implementer", who, settings.worker_command), settings);
      if (!workers.has(who)) workers.set(who, resolve());
      const usual = await (workers.get(who) as Promise<Agent>);
      const retry = life?.failures && isClientId(who) && retryRoute(findProject(folder), who);
      if (task?.model) return { ...usual, route: { model: task.model }, why: "as its plan names" };
      return retry ? { ...usual, route: retry, why: "on the retry route" } : usual;
    },
    fallbackReviewer: async () => (isClientId(executor) ? resolveAgent(folder, "reviewer", executor) : undefined),
    async planner() {
      const { planner, plannerCommand } = roles;
      return resolveAgent(folder, "planner", chosen(planner, plannerCommand) ?? (await fallback()), plannerCommand);
    },
    async evaluator() {
      const who = chosen(roles.evaluator, roles.evaluatorCommand);
      if (who) return resolveAgent(folder, "evaluator", who, roles.evaluatorCommand);
      const standIn = isClientId(executor) ? executor : (reviewer?.executor ?? (await fallback()));
      return resolveAgent(folder, "evaluator", standIn, settings.reviewer_command);
    },
  };
}
