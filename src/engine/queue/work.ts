import type { AgentReply } from "../../agents/run.ts";
import { fillText } from "../../packs/texts.ts";
import { listed } from "../../platform/output.ts";
import { decode } from "../../text/bytes.ts";
import { withMarkers } from "../git/merge.ts";
import type { TaskRecord } from "../records/manifest.ts";
import { toleratedChecks } from "./candidate.ts";
import { saveProgress } from "./progress.ts";
import { contextOf, placeOf, type RunningTask, type StepFailure } from "./running-task.ts";

/** The exit codes of a process that a signal ended. */
const SIGNALLED = [130, 137, 143];

function statusOf({ failure, exitCode }: AgentReply): TaskRecord["status"] {
  if (failure?.kind === "timeout") return "timed_out";
  if (failure?.kind === "aborted" || SIGNALLED.includes(exitCode)) return "killed";
  return failure ? "failed" : "ok";
}

/** The worker's turn. */
export async function work(running: RunningTask): Promise<StepFailure | undefined> {
  const { run, task, record, progress, slot } = running;
  const worker = await run.agents.workerFor(task.executor);
  await slot.hold();
  await run.launcher.waitForTurn(worker);
  if (progress.changes.length === 0) progress.start = run.branch.tip;
  const { start, changes, attempt } = progress;
  const step = attempt === 1 ? "working" : `attempt ${attempt}${record.reason ? `, after: ${record.reason}` : ""}`;
  run.records.update(record, { state: "running", status: "running", reason: null, attempts: attempt }, step);
  saveProgress(run, task.id, { ...progress, isWorking: true });

  const resumption = progress.wasInterrupted && changes.length > 0 ? await fillText("engine-continue") : "";
  const feedback = [progress.feedback, resumption].filter(Boolean).join("\n\n");
  const request = { at: placeOf(running), task, context: contextOf(running), worker, start, changes, feedback };
  const { failure, reply, ...result } = await run.runner.work({ ...request, tolerated: toleratedChecks(running) });
  // A fix pass gives an account of its fix, and not of the task.
  const isFix = attempt > 1 && changes.length > 0 && record.summary;
  Object.assign(progress, { changes: result.changes, wasInterrupted: false, hasAsked: false });
  Object.assign(record, {
    status: reply ? statusOf(reply) : "no_status",
    model: reply?.model ?? null,
    changed_paths: result.changes.map(({ path }) => decode(path)),
    follow_ups: [...new Set([...record.follow_ups, ...result.followUps])],
    summary: isFix || failure ? record.summary : result.summary,
  });
  if (failure) return failure;

  const unresolved = await withMarkers(run.repo, result.commit, progress.conflicts ?? []);
  if (unresolved.length > 0) return { kind: "clash", reason: `conflict markers were left in ${listed(unresolved)}` };
  progress.isWorked = true;
  return undefined;
}
