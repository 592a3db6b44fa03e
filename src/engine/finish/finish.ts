import { listed } from "../../platform/output.ts";
import { describeFailure } from "../gate/command.ts";
import type { PlanContext } from "../gate/task.ts";
import type { RunTask } from "../queue/task.ts";
import { isDone } from "../records/manifest.ts";
import type { Run } from "../run.ts";
import { judgeAcceptance } from "./acceptance.ts";
import { catchUpWithBase } from "./base.ts";

function requireAllDone({ records, control }: Run): void {
  control.throwIfEnded();
  const ids = records.all().flatMap((record) => (isDone(record) ? [] : record.slice_id));
  if (ids.length > 0) throw control.end("failed", `${ids.length > 1 ? "tasks" : "task"} ${listed(ids)} did not land`);
}

async function requireUpToDate(run: Run): Promise<void> {
  const problem = await catchUpWithBase(run);
  if (problem) throw run.control.end("failed", problem);
}

/** Ends the run as failed unless every task has landed, and the whole branch is up to date, accepted and green. */
export async function finishRun(run: Run, context: PlanContext = {}, tasks: RunTask[] = []): Promise<void> {
  requireAllDone(run);
  await requireUpToDate(run);
  if (context.acceptance?.length) {
    await judgeAcceptance(run, context, tasks);
    requireAllDone(run);
    await requireUpToDate(run);
  }
  const suite = await run.suite();
  if (suite?.passed !== false) return;
  const wasRed = run.baseline?.red?.command === suite.command;
  const state = wasRed ? "was red at the start, and still is" : "is red";
  throw run.control.end("failed", `the full suite ${state}: ${describeFailure(suite)}`);
}
