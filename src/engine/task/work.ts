// The worker's turn, and the inspection of what it leaves.
import { headlessClient } from "../../agents/executors.ts";
import type { Agent } from "../../agents/resolve.ts";
import { type AgentReply, runAgent } from "../../agents/run.ts";
import { readWorkerReply, type WorkerReply } from "../../agents/worker-reply.ts";
import { errorMessage } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import type { Checkout } from "../checkouts/checkout.ts";
import { workBrief } from "../gate/briefs.ts";
import { describeFailure } from "../gate/command.ts";
import { inspectChange, refusal } from "../gate/inspect.ts";
import type { AttemptFailure, PlanContext } from "../gate/task.ts";
import { type Change, commitOf } from "../git/commits.ts";
import { type Captured, capture } from "./capture.ts";
import type { StepContext, StepRequest } from "./context.ts";
import { launchIn, withRefusals } from "./launch.ts";
import { withWorkNote } from "./salvage.ts";

export interface WorkRequest extends StepRequest {
  worker: Agent;
  context?: PlanContext;
  /** The work so far. */
  changes?: Change[];
  feedback?: string;
}

export interface WorkResult {
  /** All that the worker left, also if it failed or was cut short. `commit` is `start` with these. */
  changes: Change[];
  commit: string;
  /** Absent if no worker was launched. */
  reply?: AgentReply;
  summary: string;
  followUps: string[];
  failure?: AttemptFailure;
}

interface LeftBehind extends Captured {
  /** Why none of it may be built on. */
  tampering?: string;
}

export async function work(context: StepContext, request: WorkRequest): Promise<WorkResult> {
  const { repo, pool, setup, commands, byProducts } = context;
  const { at, task, start, worker, changes: before = [] } = request;
  const [from, brief] = await Promise.all([
    commitOf(repo, start, before),
    workBrief({
      ...request,
      repo,
      commands,
      withTopInstructions: !(await headlessClient(worker.executor)).readsInstructions,
    }),
  ]);
  return pool.use("agent", async (checkout) => {
    const result = await setup.prepare(checkout, at, from, start);
    // An attempt that has work to go on from may be here to mend the very change that broke the setup.
    if (result && before.length === 0) {
      const failure: AttemptFailure = {
        kind: "setup",
        reason: `setup failed: ${describeFailure(result)}`,
        keepWork: false,
        result,
      };
      return { changes: [], commit: start, summary: "", followUps: [], failure };
    }
    return withWorkNote(repo, checkout, at, { start, task, byProducts }, async () => {
      const reply = await launchIn(context, checkout, { at, agent: worker, brief, run: runAgent });
      const left = await leftBehind(context, checkout, request);
      const commit = await commitOf(repo, start, left.changes);
      const said = readWorkerReply(reply.text, `${worker.body}\n${brief}`);
      const failure = unfinished(reply, said, left) ?? (await inspect(context, request, left, commit));
      const { summary, followUps } = said;
      return {
        changes: left.changes,
        commit,
        reply,
        summary,
        followUps,
        failure: failure && withRefusals(failure, reply),
      };
    });
  });
}

async function leftBehind(
  { byProducts }: StepContext,
  checkout: Checkout,
  { start, task, changes = [] }: WorkRequest,
): Promise<LeftBehind> {
  const [captured, movedRefs] = await Promise.all([
    capture(checkout, start, task, byProducts).catch((error): LeftBehind => {
      checkout.discard();
      return {
        changes,
        problems: [],
        ignored: [],
        leftOut: [],
        tampering: `git cannot record the result: ${errorMessage(error)}`,
      };
    }),
    checkout.movedUserRefs(),
  ]);
  return movedRefs.length > 0
    ? { ...captured, tampering: `it tried to move the user's branch: ${listed(movedRefs)}` }
    : captured;
}

/** Why the worker has no result to hand in, if it has none. */
function unfinished(
  { failure }: AgentReply,
  { status, reason }: WorkerReply,
  { tampering }: LeftBehind,
): AttemptFailure | undefined {
  if (tampering) return { kind: "tampering", reason: tampering, keepWork: false };
  if (failure) {
    const cause =
      failure.kind === "timeout" ? `the worker ${failure.message}` : `the worker failed: ${failure.message}`;
    return { kind: "agent", reason: cause, keepWork: true, agentFailure: failure };
  }
  if (status === "needs_decision")
    return { kind: "question", reason: `the worker needs a decision: ${reason}`, detail: reason, keepWork: true };
  if (status === "blocked")
    return { kind: "incomplete", reason: `the worker did not finish: ${reason}`, keepWork: true };
  return undefined;
}

async function inspect(
  { repo, warn }: StepContext,
  { task, start }: WorkRequest,
  { changes, problems, ignored, leftOut }: Captured,
  commit: string,
): Promise<AttemptFailure | undefined> {
  if (ignored.length > 0) warn(`${task.id} made files that git ignores, so they are left out: ${listed(ignored)}`);
  if (leftOut.length > 0)
    warn(
      `${task.id} made scratch files, or files that the setup or the checks write, so they are left out: ${listed(leftOut)}`,
    );
  const inspected = await inspectChange(repo, task, { from: start, to: commit });
  return refusal(task, changes, [...problems, ...inspected.problems]);
}
