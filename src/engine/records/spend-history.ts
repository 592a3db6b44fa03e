// What each model has cost, and how it has done, over all of a repository's runs. It outlives `runs clean`.
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { readRecord, replaceFile } from "../workspace/files.ts";
import type { RunLog } from "./log.ts";
import { runsFolder } from "./names.ts";
import { NO_SPEND, sumOfSpend } from "./state.ts";
import type { ModelSpend } from "./view.ts";
import { spendByModel } from "./view.ts";

function historyFile(repo: Repository): string {
  return join(runsFolder(repo), ".spend.json");
}

function merged(all: ModelSpend[]): ModelSpend[] {
  const byModel = new Map<string, ModelSpend>();
  for (const { model, spend, tasks, passedFirst } of all) {
    const soFar = byModel.get(model) ?? { spend: NO_SPEND, tasks: 0, passedFirst: 0 };
    const sums = {
      spend: sumOfSpend(soFar.spend, spend),
      tasks: soFar.tasks + tasks,
      passedFirst: soFar.passedFirst + passedFirst,
    };
    byModel.set(model, { model, ...sums });
  }
  return [...byModel.values()];
}

export function spendOfAllRuns(repo: Repository, runs: RunLog[]): ModelSpend[] {
  const removed = readRecord<ModelSpend[]>(historyFile(repo)) ?? [];
  return merged([...removed, ...runs.flatMap(({ state }) => spendByModel(state))]);
}

/** For a run that is about to be removed. The user's own programs are no models, and leave no history. */
export function keepSpendOf(run: RunLog): void {
  const { repo } = run.folder;
  const models = spendOfAllRuns(repo, [run]).filter(({ model }) => model !== "command");
  if (models.length > 0) replaceFile(historyFile(repo), JSON.stringify(models));
}
