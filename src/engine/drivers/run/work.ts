// The worker's turn, and the inspection of what it leaves.
import type { AgentReply } from "../../../agents/run.ts";
import { runAgent } from "../../../agents/run.ts";
import type { WorkerReply } from "../../../agents/worker-reply.ts";
import { readWorkerReply } from "../../../agents/worker-reply.ts";
import { errorMessage } from "../../../platform/errors.ts";
import { listed } from "../../../platform/output.ts";
import { decode } from "../../../text/bytes.ts";
import type { Captured } from "../../gate/capture.ts";
import { capture } from "../../gate/capture.ts";
import { inspectCaptured } from "../../gate/inspect.ts";
import { readSalvaged, withWorkNote } from "../../gate/salvage.ts";
import { withMarkers } from "../../git/merge.ts";
import type { Work } from "../../git/work.ts";
import { rebaseWork, workOf } from "../../git/work.ts";
import type { WorkerReport } from "../../records/state.ts";
import { stillRed } from "../../records/state.ts";
import { workBrief } from "../../task/briefs.ts";
import type { LifeIn, Setback } from "../../task/life.ts";
import { objection } from "../../task/life.ts";
import type { Task } from "../../task/task.ts";
import { oneLine } from "../../text.ts";
import type { Checkout } from "../../workspace/checkout.ts";
import { describeFailure } from "../../workspace/command.ts";
import { launchIn, withRefusals } from "./launch.ts";
import { isInterruption } from "./launcher.ts";
import type { Run } from "./run.ts";
import type { RunningTask } from "./running-task.ts";
import { briefRequest, placeOf, recordSetback } from "./running-task.ts";

/** The exit codes of a process that a signal ended. */
const SIGNALLED = [130, 137, 143];

interface Turn extends Captured {
  reply: AgentReply;
  /** Why none of it may be built on. */
  tampering?: string;
}

export async function runWorker(running: RunningTask): Promise<void> {
  const { run, key, slot, signal } = running;
  const { repo, log, backlog, workspace } = run;
  const task = backlog.task(key);
  const worker = await run.agents.workerFor(task.executor);
  await slot.hold();
  await run.launcher.waitForTurn(worker, signal);
  const earlier = await onLatest(run, log.life(key).work);
  const base = earlier?.base ?? run.branch.tip;
  const { setup, baseline } = await workspace.at(earlier?.commit ?? base);
  const brief = await workBrief(await briefRequest(running, worker), baseline.commands, stillRed(log.state, baseline));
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
  if (!("reply" in turn))
    return recordSetback(running, { kind: "setup", reason: `setup failed: ${describeFailure(turn)}` });

  const { reply, ignored, leftOut } = turn;
  const changes = await backlog.withoutTicks(base, turn.changes);
  const work = await workOf(repo, base, changes);
  const unfinishedWork = { ...work, conflicts: earlier?.conflicts };
  const said = readWorkerReply(reply.text, `${worker.body}\n${brief}`);
  const summary = reply.failure || said.status !== "done" ? undefined : said.summary;
  const report = {
    status: statusOf(reply),
    executor: worker.executor,
    model: reply.model,
    paths: work.paths,
    summary,
    followUps: said.followUps,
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
  if (unfinished)
    return recordSetback(running, withRefusals(unfinished, reply), work, turn.tampering ? undefined : unfinishedWork);
  if (ignored.length > 0) log.warn(`${task.id} made files that git ignores, so they are left out: ${listed(ignored)}`);
  if (leftOut.length > 0)
    log.warn(
      `${task.id} made scratch files, or files that the setup or the checks write, so they are left out: ${listed(leftOut)}`,
    );

  const findings = await inspectCaptured(repo, task, work, turn.refusals);
  const refused = objection(findings);
  if (refused) {
    const takenBack = new Set(findings.flatMap(({ takeBack = [] }) => takeBack));
    const kept = await workOf(
      repo,
      base,
      changes.filter(({ path }) => !takenBack.has(decode(path))),
    );
    return recordSetback(running, withRefusals(refused, reply), work, { ...kept, conflicts: earlier?.conflicts });
  }
  const unresolved = await withMarkers(repo, work.commit, earlier?.conflicts ?? []);
  if (unresolved.length > 0)
    return recordSetback(
      running,
      { kind: "clash", reason: `conflict markers were left in ${listed(unresolved)}` },
      work,
    );
  log.record({ type: signal.aborted ? "interrupted" : "built", key, work });
}

/** Earlier work on the branch as it stands, or where it was made if it does not apply there. */
async function onLatest({ repo, branch }: Run, work: Work | undefined): Promise<Work | undefined> {
  if (!work || work.conflicts) return work;
  const rebased = await rebaseWork(repo, work, branch.tip);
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
