// The worker's turn, and the inspection of what it leaves.
import type { AgentReply } from "../../../agents/run.ts";
import { runAgent } from "../../../agents/run.ts";
import type { WorkerReply } from "../../../agents/worker-reply.ts";
import { readWorkerReply } from "../../../agents/worker-reply.ts";
import { errorMessage } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import { decode } from "../../../text/bytes.ts";
import type { Captured } from "../../gate/capture.ts";
import { capture, describeLeftOut } from "../../gate/capture.ts";
import { inspectCaptured } from "../../gate/inspect.ts";
import { readSalvaged, withWorkNote } from "../../gate/salvage.ts";
import { withMarkers } from "../../git/merge.ts";
import type { Work } from "../../git/work.ts";
import { rebaseWork, workOf } from "../../git/work.ts";
import type { WorkerReport } from "../../records/state.ts";
import { stillRed } from "../../records/state.ts";
import { undoneDecisions } from "../../sources/decisions.ts";
import { workBrief } from "../../task/briefs.ts";
import type { Life, LifeIn, Setback } from "../../task/life.ts";
import { isBuilt, isDone, objection } from "../../task/life.ts";
import type { Task } from "../../task/task.ts";
import { oneLine } from "../../text.ts";
import type { Checkout } from "../../workspace/checkout.ts";
import { describeFailure } from "../../workspace/command.ts";
import { launchIn, withRefusals } from "./launch.ts";
import { isInterruption } from "./launcher.ts";
import { footingOf, isUnchanged, placeRedo } from "./redo.ts";
import type { Run } from "./run.ts";
import type { BuiltAhead, RunningTask } from "./running-task.ts";
import { briefRequest, keepWork, placeOf, recordSetback } from "./running-task.ts";

/** The exit codes of a process that a signal ended. */
const SIGNALLED = [130, 137, 143];

interface Turn extends Captured {
  reply: AgentReply;
  /** Why none of it may be built on. */
  tampering?: string;
}

/** With `ahead`, it works on top of a change that has not landed yet. */
export async function runWorker(running: RunningTask, ahead?: BuiltAhead): Promise<void> {
  const { run, key, slot, signal } = running;
  const { repo, log, backlog, workspace } = run;
  const task = backlog.task(key);
  const worker = await run.agents.workerFor(task, log.life(key));
  await slot.hold();
  await run.launcher.waitForTurn(worker, signal);
  await placeRedo(running);
  const onto = await (ahead ? resultOf(run, ahead) : footingOf(run, log.life(key)));
  if (!onto) return;
  const fail = ahead ? failAhead(running, ahead) : recordSetback.bind(null, running);
  const earlier = await onLatest(run, log.life(key).work, onto);
  const base = earlier?.base ?? onto;
  const { setup, baseline } = await workspace.at(earlier?.commit ?? base);
  const brief = await workBrief(
    await briefRequest(running, worker, ahead),
    baseline.commands,
    stillRed(log.state, baseline),
  );
  const place = placeOf(running);
  run.control.throwIfAborted(signal);
  log.record({ type: "started", key, base });

  const { byProducts } = workspace.baseline;
  const turn = await workspace.pool.use("agent", async (checkout) => {
    const failedSetup = await setup.prepare(checkout, place, earlier?.commit ?? base, base);
    // An attempt that has work to go on from may be here to mend the very change that broke the setup.
    if (failedSetup && !earlier?.paths.length) return failedSetup;
    return withWorkNote(repo, checkout, place, { start: base, task, byProducts }, async () => {
      const reply = await launchIn(run, setup, checkout, { place, agent: worker, brief, start: runAgent });
      return { reply, ...(await leftBehind(checkout, base, task, byProducts)) };
    });
  });
  if (!("reply" in turn)) return fail({ kind: "setup", reason: `setup failed: ${describeFailure(turn)}` });

  const { reply } = turn;
  const changes = await backlog.withoutTicks(base, turn.changes);
  const work = await workOf(repo, base, changes);
  const unfinishedWork = { ...work, conflicts: earlier?.conflicts };
  const said = readWorkerReply(reply.text, `${worker.body}\n${brief}`);
  const summary = reply.failure || said.status !== "done" ? undefined : run.publish(said.summary);
  const report = {
    status: statusOf(reply),
    executor: worker.executor,
    model: reply.model,
    paths: work.paths,
    summary,
    followUps: said.followUps.map(run.publish),
  };
  log.record({ type: "worked", key, report });
  if (signal.aborted || (isInterruption(reply.failure) && !turn.tampering))
    return log.record({
      type: "interrupted",
      key,
      work: turn.tampering ? earlier : unfinishedWork,
      reason: reply.failure?.message,
    });

  const unfinished = whyUnfinished(turn, said);
  if (unfinished) return fail(withRefusals(unfinished, reply), work, turn.tampering ? undefined : unfinishedWork);
  for (const warning of describeLeftOut(task.id, turn)) log.warn(warning);

  const findings = await inspectCaptured(repo, task, work, turn.refusals);
  if (task.kind === "repair") findings.push(...(await undoneDecisions(log, work)));
  if (await isUnchanged(run, log.life(key), work))
    findings.push({ kind: "empty", summary: "empty change: the worker did nothing about the note" });
  const refused = objection(findings);
  if (refused) {
    const takenBack = new Set(findings.flatMap(({ takeBack = [] }) => takeBack));
    const kept = await workOf(
      repo,
      base,
      changes.filter(({ path }) => !takenBack.has(decode(path))),
    );
    return fail(withRefusals(refused, reply), work, { ...kept, conflicts: earlier?.conflicts });
  }
  const unresolved = await withMarkers(repo, work.commit, earlier?.conflicts ?? []);
  if (unresolved.length > 0)
    return fail({ kind: "clash", reason: `conflict markers were left in ${listed(unresolved)}` }, work);
  log.record({ type: signal.aborted ? "interrupted" : "built", key, work });
}

/** The branch as it will be if that task lands. Undefined if that cannot be told any more. */
async function resultOf({ repo, log, branch }: Run, { key }: BuiltAhead): Promise<string | undefined> {
  const life = log.life(key);
  if (!isBuilt(life)) return isDone(life) ? branch.tip : undefined;
  const { commit, conflicts } = await rebaseWork(repo, life.work, branch.tip);
  return conflicts ? undefined : commit;
}

/** A worker that built on a faulty change is not to blame. So its setback counts only once that has landed as it was. */
function failAhead(
  running: RunningTask,
  ahead: BuiltAhead,
): (setback: Setback, work?: Work, kept?: Work) => Promise<void> {
  const { run, key, slot } = running;
  const versionOf = ({ attempt, notes, label }: Life): string => `${attempt} ${notes.length} ${label.hash}`;
  const builtOn = versionOf(run.log.life(ahead.key));
  return async (setback, work, kept) => {
    slot.release();
    await keepWork(running, work, setback.reason);
    await ahead.ended;
    const life = run.log.life(ahead.key);
    if (life.phase === "landed" && versionOf(life) === builtOn && !running.signal.aborted)
      return recordSetback(running, setback, work, kept);
    run.log.record({ type: "interrupted", key, work: kept });
  };
}

/** Earlier work on top of `onto`, or where it was made if it does not apply there. */
async function onLatest({ repo }: Run, work: Work | undefined, onto: string): Promise<Work | undefined> {
  if (!work || work.conflicts) return work;
  const rebased = await rebaseWork(repo, work, onto);
  return rebased.conflicts ? work : rebased;
}

async function leftBehind(
  checkout: Checkout,
  base: string,
  task: Task,
  byProducts: string[],
): Promise<Omit<Turn, "reply">> {
  const unrecordable = (error: unknown): Omit<Turn, "reply"> => {
    checkout.discard();
    return {
      changes: [],
      refusals: [],
      ignored: [],
      leftOut: [],
      tampering: `git cannot record the result: ${errorMessage(error)}`,
    };
  };
  const [captured, movedRefs] = await Promise.all([
    capture(checkout, base, task, byProducts).catch(unrecordable),
    checkout.movedUserRefs(),
  ]);
  return movedRefs.length > 0
    ? { ...captured, tampering: `it tried to move the user's branch: ${listed(movedRefs)}` }
    : captured;
}

function statusOf({ failure, exitCode }: AgentReply): WorkerReport["status"] {
  if (failure?.kind === "timeout") return "timed_out";
  if (failure?.kind === "aborted" || SIGNALLED.includes(exitCode)) return "killed";
  return failure ? "failed" : "ok";
}

/** Why the worker has no result to hand in, if it has none. */
function whyUnfinished({ reply: { failure }, tampering }: Turn, { status, reason }: WorkerReply): Setback | undefined {
  if (tampering) return { kind: "tampering", reason: tampering };
  if (failure)
    return {
      kind: failure.isBeforeWork ? "client" : "agent",
      reason: `the worker ${failure.kind === "timeout" ? "" : "failed: "}${failure.message}`,
    };
  if (status === "needs_decision")
    return { kind: "question", reason: oneLine(`the worker needs a decision: ${reason}`), detail: reason };
  return status === "blocked" ? { kind: "incomplete", reason: `the worker did not finish: ${reason}` } : undefined;
}

/** After a kill, the worker's files are only in its checkout. */
export async function salvageWorker(running: RunningTask, { base, work: earlier }: LifeIn<"working">): Promise<void> {
  const { repo, log, backlog } = running.run;
  const changes = readSalvaged(repo, placeOf(running), base);
  const work = changes && {
    ...(await workOf(repo, base, await backlog.withoutTicks(base, changes))),
    conflicts: earlier?.conflicts,
  };
  log.record({ type: "interrupted", key: running.key, work });
}
