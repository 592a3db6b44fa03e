// The runs that someone who asks how things stand should hear of.
import { RunFolder, RunLog } from "../../engine/records/log.ts";
import { runNames } from "../../engine/records/names.ts";
import { doneAmong } from "../../engine/records/report.ts";
import { viewOf } from "../../engine/records/view.ts";
import type { Repository } from "../../git/repository.ts";
import { UserError } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";

export interface RunStatus {
  name: string;
  isGoing: boolean;
  /** The ids of the tasks that have a question. */
  asking: string[];
  message: string;
}

function statusOfRun(log: RunLog): RunStatus[] {
  const view = viewOf(log);
  const { name, outcome, tasks } = view;
  // A session counts as running for as long as its plan is open.
  const isGoing = outcome === "running" && log.state.invocation?.driver === "run";
  const asking = tasks.filter(({ status }) => status === "has a question").map(({ id }) => id);
  const states = [
    ...(isGoing ? [`is going, with ${doneAmong(view).join(" of ")} done`] : []),
    ...(asking.length > 0
      ? [`waits for your answer on ${asking.length > 1 ? "tasks" : "task"} ${listed(asking)}`]
      : []),
  ];
  const message = `The run ${name} ${states.join(", and ")}. See \`domestique runs show ${name}\`.`;
  return states.length > 0 ? [{ name, isGoing, asking, message }] : [];
}

/** Those that are going or wait for an answer. A record that cannot be read is for `domestique runs` to report. */
export async function activeRuns(repo: Repository): Promise<RunStatus[]> {
  const statuses = runNames(repo).map((name) =>
    RunLog.open(new RunFolder(repo, name)).then(statusOfRun, (error) => {
      if (error instanceof UserError) return [];
      throw error;
    }),
  );
  return (await Promise.all(statuses)).flat();
}
