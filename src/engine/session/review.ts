// `task review`: puts the change through the gate, records the tree, and writes the reviewer's brief.
import { relative, resolve } from "node:path";
import { Exit, UserError } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import { decode } from "../../text/bytes.ts";
import { reviewBrief } from "../gate/briefs.ts";
import { runGate } from "../gate/gate.ts";
import type { AttemptFailure } from "../gate/task.ts";
import { otherPaths, writeWorkBrief } from "./briefs.ts";
import { fingerprintOf, requireSamePlace, taskTree } from "./checkout.ts";
import { checksRunner } from "./checks.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";
import { requireTask, reviewStep, type SessionStep, stop, workStep } from "./steps.ts";

export interface TaskReviewRequest {
  /** Paths that the user changed meanwhile. */
  except: string[];
  allowEmpty: boolean;
}

const MAX_GATE_FAILURES = 3;

export async function reviewTask(session: TaskSession, request: TaskReviewRequest): Promise<SessionStep> {
  const { repo, folder, notes } = session;
  const { run, task } = requireTask(session);
  if (run.stopped) return stop(session, run, run.stopped);
  for (const given of request.except) {
    const path = relative(repo.top, resolve(folder, given));
    if (/^(?:\.\.(?:\/|$)|$)/.test(path))
      throw new UserError(`--except takes paths below ${repo.top}, not ${given}.`, Exit.usage);
    task.except.push(path);
  }
  await requireSamePlace(repo, run, task);
  Object.assign(task, { review: undefined, passed: undefined, isBuilt: true });
  task.allowEmpty ||= request.allowEmpty;
  session.save();

  const plan = await session.plan(run);
  const { commands, tolerated } = run;
  const gate = (to: string): ReturnType<typeof runGate> =>
    runGate({ repo, task, commands, tolerated, from: task.start, to, run: checksRunner(session, run) });
  const excepted = new Set(run.except);
  const before = await taskTree(repo, run, task, plan);
  let result = await gate(before.tree);
  const { tree, leftOut } = await taskTree(repo, run, task, plan);
  // A check such as `lint --fix` rewrites files. What is reviewed has to be what has passed.
  if (!result.failure && tree !== before.tree) result = await gate(tree);
  if (leftOut.length > 0) notes.push(`Left out, as the workflow's own files: ${listed(leftOut)}.`);
  if (result.failure) return sendBack(session, run, task, result.failure);
  const settled = tree === before.tree ? tree : (await taskTree(repo, run, task, plan)).tree;

  const paths = result.changes.map(({ path }) => decode(path));
  const others = (await otherPaths(session, task)).filter((path) => !paths.includes(path));
  const { checks, concerns } = result;
  const brief = await reviewBrief({
    ...{ repo, task, context: task.context, from: task.start, to: settled, checks, concerns, earlier: task.earlier },
    session: { otherPaths: others },
    warn: (text) => notes.push(text),
  });
  session.write("review.md", brief);
  task.review = { tree: settled, fingerprint: await fingerprintOf(repo, run, task, plan) };
  session.save();
  notes.push(`Task ${task.id} changes ${listed(paths) || "nothing"}.`);
  const written = run.except.filter((path) => !excepted.has(path));
  if (written.length > 0) notes.push(`Left out, as output of the checks: ${listed(written)}.`);
  const passed = checks.filter((check) => check.passed).map(({ command }) => `\`${command}\``);
  if (passed.length > 0) notes.push(`Passed: ${passed.join(", ")}.`);
  return reviewStep(session, task);
}

async function sendBack(
  session: TaskSession,
  run: SessionRun,
  task: SessionTask,
  failure: AttemptFailure,
): Promise<SessionStep> {
  session.notes.push(`Task ${task.id} is not ready for review: ${failure.reason}.`);
  if (failure.kind === "empty")
    session.notes.push(
      "If the implementer found that it needs no change, run `domestique task review --allow-empty` instead.",
    );
  if (failure.kind === "scope")
    session.notes.push("If the user made those changes, name them after `domestique task review --except` instead.");
  await writeWorkBrief(session, run, task, failure.kind === "empty" ? undefined : failure);
  task.isBuilt = false;
  if (++task.gateFailures >= MAX_GATE_FAILURES)
    return stop(session, run, `task ${task.id} has failed its checks ${MAX_GATE_FAILURES} times`);
  session.save();
  return workStep(session, task, "fix");
}
