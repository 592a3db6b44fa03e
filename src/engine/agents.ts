import { type Agent, cast, defaultExecutor } from "../agents/resolve.ts";
import { readFleetMode } from "../features/fleet/mode.ts";
import { findRepository } from "../git/repository.ts";
import type { Executor, Settings, Slice } from "./job/schema.ts";

/** Who works and who reviews, for one run. */
export interface Crew {
  executor: Executor;
  workerFor(slice?: Slice): Promise<Agent>;
  reviewer?: Agent;
}

/** Giving a role's command is enough to choose it. */
export function chosen(executor: Executor | undefined, command: string | undefined): Executor | undefined {
  return executor ?? (command ? "command" : undefined);
}

/** The client for a role that must be played and has not been given to anyone. */
export function standIn(folder: string, executor: Executor): Executor {
  return executor === "command" ? defaultExecutor(folder) : executor;
}

export async function hireCrew(folder: string, settings: Settings, alwaysReview: boolean): Promise<Crew> {
  const armed = readFleetMode(findRepository(folder))?.executor;
  const executor = chosen(settings.executor, settings.worker_command) ?? armed ?? defaultExecutor(folder);
  const reviewer =
    chosen(settings.reviewer, settings.reviewer_command) ?? (alwaysReview ? standIn(folder, executor) : undefined);
  const hire = async (who: Executor): Promise<Agent> => {
    const agent = await cast(folder, "implementer", who, settings.worker_command);
    if (who === "command") return agent;
    const { model, effort } = agent.route;
    return {
      ...agent,
      route: { model: settings[`${who}_model`] ?? model, effort: settings[`${who}_effort`] ?? effort },
    };
  };
  const workers = new Map<Executor, Promise<Agent>>();
  return {
    executor,
    reviewer: reviewer && (await cast(folder, "reviewer", reviewer, settings.reviewer_command)),
    workerFor(slice) {
      const who = slice?.executor ?? executor;
      if (!workers.has(who)) workers.set(who, hire(who));
      return workers.get(who) as Promise<Agent>;
    },
  };
}
