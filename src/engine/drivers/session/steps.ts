// Each command ends by naming the one next step. With a task in flight, that follows from the task's phase.
import { readFileSync, rmSync, statSync } from "node:fs";
import { relative } from "node:path";
import type { AnswerReading } from "../../../agents/answer.ts";
import { Exit, errorMessage, UserError } from "../../../platform/errors.ts";
import { readIfExists } from "../../../platform/files.ts";
import { counted, listed } from "../../../platform/output.ts";
import { commitsOn } from "../../git/branch.ts";
import { mergeBases } from "../../git/merge.ts";
import { commitAt } from "../../git/repo.ts";
import { recordResult } from "../../records/publish.ts";
import type { RunOutcome } from "../../records/state.ts";
import { stillRed } from "../../records/state.ts";
import type { BriefRequest } from "../../task/briefs.ts";
import { workBrief } from "../../task/briefs.ts";
import { isDone, mayLand } from "../../task/life.ts";
import { oneLine } from "../../text.ts";
import { replaceFile } from "../../workspace/files.ts";
import { isExcepted, usersPaths } from "./checkout.ts";
import type { Flight, TaskSession } from "./session.ts";
import { detectCommands, saveSession, sessionFile, type WorkTreeHold } from "./session.ts";
import { lossOfUsersWork, releaseBackup } from "./users-work.ts";

export interface SessionStep {
  status: "work" | "fix" | "review" | "closed" | "finished" | "blocked" | "stopped";
  task?: string;
  /** The file to hand to the next subagent. */
  brief?: string;
  commit?: string;
  next: string;
}

export const WORK_BRIEF = "work.md";
export const REVIEW_BRIEF = "review.md";
/** The plan's file as the task in flight found it. */
const PLAN_AT_START = "plan-at-start.md";

export async function briefRequestIn(session: TaskSession, flight: Flight): Promise<BriefRequest> {
  const { repo, log, backlog } = session;
  const life = log.life(flight.key);
  const otherPaths = (await usersPaths(session, flight)).filter((path) => !life.work?.paths.includes(path));
  return { repo, task: backlog.task(flight.key), life, context: backlog.context(flight.key), session: { otherPaths } };
}

export function reviewStep({ repo }: TaskSession, task?: string): SessionStep {
  const next =
    "start a new reviewer with the line below. Then give its verdict to `domestique task done`, on standard input.";
  return { status: "review", task, brief: sessionFile(repo, REVIEW_BRIEF), next };
}

/** `status` says whether a worker would start on the task, or mend it. */
export async function stepInFlight(
  session: TaskSession,
  flight: Flight,
  status: "work" | "fix" = "work",
): Promise<SessionStep> {
  const { repo, log, state } = session;
  const { key } = flight;
  const life = log.life(key);
  const task = life.label.id;
  if (life.phase === "parked")
    return stopSession(session, `task ${task} has used up its attempts: ${life.setback.reason}`);
  if (life.phase === "ready") {
    const commands = state.baseline?.commands ?? detectCommands(session);
    replaceFile(
      sessionFile(repo, WORK_BRIEF),
      await workBrief(await briefRequestIn(session, flight), commands, stillRed(log.state, state.baseline)),
    );
    log.record({ type: "started", key, base: flight.head });
    flight.hash = life.label.hash;
  }
  saveSession(session);
  if (life.phase === "ready" || life.phase === "working") {
    const { model } = session.backlog.task(key);
    const who = model ? `implementer on the model ${model}, which the plan names,` : "implementer";
    const next = `start a new ${who} with the line below. When it replies DONE, run \`domestique task review\`.`;
    return { status, task, brief: sessionFile(repo, WORK_BRIEF), next };
  }
  if (life.phase === "reviewing") return reviewStep(session, task);
  if (mayLand(life) || life.phase === "landed")
    return { status: "review", task, next: "it has passed its review. Run `echo PASS | domestique task done`." };
  return { status: "work", task, next: "run `domestique task review`." };
}

export function keepPlanAtStart({ repo, plan }: TaskSession): void {
  const copy = sessionFile(repo, PLAN_AT_START);
  rmSync(copy, { force: true });
  if (plan?.file) replaceFile(copy, readFileSync(plan.file.path, "utf8"));
}

/** A box that was ticked while a worker had the checkout is taken for the worker's, unless the user claims the file. */
export function takeBackTicks(session: TaskSession, flight: Flight): void {
  const { repo, plan, notes } = session;
  const earlier = readIfExists(sessionFile(repo, PLAN_AT_START));
  if (!plan?.file || earlier === undefined) return;
  const { path } = plan.file;
  if (isExcepted(flight, relative(repo.top, path))) return;
  const text = readFileSync(path, "utf8");
  const restored = text === earlier ? text : plan.file.withTicksOf(text, earlier);
  if (restored === text) return;
  replaceFile(path, restored, statSync(path).mode);
  notes.push(
    "Boxes in the plan were changed while the task was in flight, and are put back, since only a review closes a task. If that was the user, they can tick them again between tasks.",
  );
}

/** Reads the plan again, and fails if the task in flight is no longer in it to do. */
export async function readPlanInFlight(session: TaskSession, flight: Flight): Promise<void> {
  const { log, backlog, notes } = session;
  const { key } = flight;
  const wasOpen = log.state.keys.filter((it) => !isDone(log.life(it)));
  if (log.life(key).phase !== "landed" && !flight.isCommitting) takeBackTicks(session, flight);
  await backlog.refresh();
  const { phase, label } = log.life(key);
  if (!backlog.has(key) || phase === "ticked")
    throw new UserError(
      `The plan no longer has the task "${label.title}" to do. Put it back and run \`domestique task review\`, or run \`domestique task drop\`.`,
    );
  const gone = wasOpen.filter((it) => !backlog.has(it)).length;
  if (gone > 0) notes.push(`The plan lost ${counted(gone, "open task")} meanwhile. Tell the user.`);
  warnOfLostCriteria(session);
}

/** The plan is no part of a task's change, so no reviewer would see a worker take a criterion out of it. */
function warnOfLostCriteria({ repo, log, backlog, plan }: TaskSession): void {
  const earlier = readIfExists(sessionFile(repo, PLAN_AT_START));
  if (!plan?.file || earlier === undefined) return;
  const now = backlog.plan.acceptance.map(oneLine);
  const lost = plan.file
    .parse(earlier)
    .acceptance.map(oneLine)
    .filter((it) => !now.includes(it));
  if (lost.length === 0) return;
  const quoted = listed(lost.map((it) => `"${it}"`));
  log.warn(
    `Acceptance criteria were changed or removed while a task was in flight: ${quoted}. If that was not the user, put them back.`,
  );
}

/** Forgets the task in flight, with its briefs. */
export async function endFlight(session: TaskSession, flight: Flight): Promise<void> {
  const { key } = flight;
  await releaseBackup(session, flight);
  session.log.record({ type: "noted", key, facts: { session: "" } });
  session.state.flight = undefined;
  saveSession(session);
  for (const name of [WORK_BRIEF, REVIEW_BRIEF, PLAN_AT_START])
    rmSync(sessionFile(session.repo, name), { force: true });
}

/** The last commit before the plan's work. */
export async function forkPointOf({ repo, log, branch }: TaskSession): Promise<string> {
  const { origin = "", invocation } = log.state;
  const base = invocation?.baseRef && (await commitAt(repo, invocation.baseRef));
  const [fork] = base && branch.tip ? await mergeBases(repo, branch.tip, base).catch(() => []) : [];
  return fork && fork !== branch.tip ? fork : origin;
}

/** Ends the invocation, and writes its report. */
export async function endSession(session: TaskSession, outcome: RunOutcome, reason: string | null): Promise<void> {
  const { repo, log, state, branch } = session;
  const forkPoint = await forkPointOf(session);
  const made = branch.tip ? await commitsOn(repo, branch.name, branch.tip, forkPoint) : [];
  const commits = made.map(({ sha, subject }) => ({ sha, subject }));
  const exitCode = outcome === "finished" ? Exit.done : Exit.failed;
  saveSession(session);
  const result = { outcome, reason, exitCode, forkPoint, commits, conflicts: [], nextCommands: [] };
  await recordResult(log, state.folder, result);
}

/** Holds the session until the user has had their say. */
export async function stopSession(session: TaskSession, reason: string): Promise<SessionStep> {
  const { state, log, notes } = session;
  if (state.stopped !== reason) {
    state.stopped = reason;
    await endSession(session, "stopped", reason);
  }
  notes.push(`Stopped: ${reason}.`);
  const next = "stop, and tell the user why. Only if they then ask you to go on, run `domestique task next --resume`.";
  return { status: "stopped", task: state.flight && log.life(state.flight.key).label.id, next };
}

/** A task can be given up also when its plan is gone. If the plan went with other work of the user's, that is said first. */
export async function requireFlight(
  hold: WorkTreeHold,
  { needsPlan = true } = {},
): Promise<{ session: TaskSession; flight: Flight }> {
  const last = await hold.last();
  if (!last?.state.flight) throw new UserError("No task is in flight. Run `domestique task next` to start one.");
  const { name, state } = last;
  const { flight } = last.state;
  const session = await hold.open(name, state).catch(async (error) => {
    const withoutPlan = await hold.open(name, { ...state, plan: undefined });
    if (needsPlan) {
      const loss = await lossOfUsersWork(withoutPlan, { ...flight });
      throw loss
        ? new UserError([`Stopped: ${loss}.`, ...hold.notes.splice(0), "Stop, and tell the user."].join("\n"))
        : error;
    }
    hold.notes.push(`The plan was not updated: ${errorMessage(error)}`);
    return withoutPlan;
  });
  return { session, flight };
}

export function requireAnswer<Answer>(reading: AnswerReading<Answer>): Answer {
  if (reading.problem === undefined) return reading.answer;
  throw new UserError(
    `Nothing was recorded, since ${reading.problem}. Give the reviewer's verdict and findings on standard input. If it gave none, ask it again.`,
    Exit.usage,
  );
}
