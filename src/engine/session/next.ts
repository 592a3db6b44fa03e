// `task next`: checks the starting state, takes a task, and writes the worker's brief.
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { Exit, UserError } from "../../platform/errors.ts";
import { counted, listed } from "../../platform/output.ts";
import { type RunSettings, withConfig } from "../../project/config.ts";
import { findProject } from "../../project/project.ts";
import { projectCommands } from "../../project/stacks/commands.ts";
import { openPlan, TRACKERS } from "../../trackers/index.ts";
import type { PlanState, TrackedPlan, TrackedTask } from "../../trackers/tracker.ts";
import { describeFailure } from "../gate/command.ts";
import { tryBaseline } from "../gate/gate.ts";
import { DEFAULT_CEILING } from "../gate/task.ts";
import { gateTaskOf } from "../gate/tracked.ts";
import { titleOf } from "../git/message.ts";
import { bullets } from "../output/text.ts";
import { writeWorkBrief } from "./briefs.ts";
import {
  adoptedStart,
  commitAt,
  currentBranch,
  refuseUnfinishedOperation,
  startingTree,
  switchTo,
} from "./checkout.ts";
import { checksRunner } from "./checks.ts";
import type { SessionRun, SessionTask, TaskSession } from "./session.ts";
import { checkStep, reviewStep, type SessionStep, stop, workStep } from "./steps.ts";

export interface NextRequest {
  plan?: string;
  /** The text of a task that is in no plan. */
  text?: string;
  taskId?: string;
  once: boolean;
  adopt: boolean;
  resume: boolean;
  allowRed: boolean;
  ceiling?: number;
  settings: RunSettings;
}

type Unstarted = Pick<
  SessionTask,
  "id" | "title" | "spec" | "scope" | "forbidden" | "allowEmpty" | "tracked" | "context" | "othersOpen"
>;

export async function nextTask(session: TaskSession, request: NextRequest): Promise<SessionStep> {
  const earlier = session.run;
  await refuseUnfinishedOperation(session.repo);
  if (earlier?.task) return takeUpAgain(session, earlier, earlier.task, request);
  if (request.text !== undefined) return startLoneTask(session, request, request.text);

  const plan = await choosePlan(session, request);
  const once = request.once || (!request.plan && earlier?.plan === plan.ref && earlier.once);
  const goesOn = earlier?.plan === plan.ref && !once && !earlier.once && !request.resume;
  if (goesOn && earlier.stopped) return stop(session, earlier, earlier.stopped);
  const run = goesOn ? earlier : newRun(session, request, once, plan.ref);
  run.ceiling = request.ceiling ?? run.ceiling;
  if (earlier?.plan === plan.ref && !once)
    Object.assign(run, { baseBranch: earlier.baseBranch, looseEnds: earlier.looseEnds });

  let state = await plan.read();
  // A run that has yet to pass its suite must do so where its commits are.
  const isUnfinished =
    (earlier?.plan === plan.ref && !earlier.once) || state.tasks.some(({ status }) => status !== "done");
  // The plan's own branch may have later ticks.
  if (!once && isUnfinished && (await goToBranch(session, run, plan))) state = await plan.read();
  state = await closeFinishedGroups(plan, state);
  const task = pick(state, request.taskId);
  if (!task) return endOfPlan(session, run, plan, state);
  if (run.closed >= run.ceiling)
    return stop(session, run, `the ceiling of ${counted(run.ceiling, "task")} in one run is reached`);
  if (!goesOn) await checkStart(session, run, request);
  await plan.claim(task);
  if (task.status === "claimed" && !request.adopt)
    session.notes.push(
      "It was begun earlier. If uncommitted changes here are its work, run `domestique task drop`, then this command with --adopt.",
    );
  return start(session, run, request, describe(task, state), plan);
}

function newRun({ repo, folder }: TaskSession, request: NextRequest, once: boolean, plan?: string): SessionRun {
  const settings = withConfig(repo, folder, request.settings);
  const commands = projectCommands(repo, folder, settings, { inPlace: true });
  const limits = { ceiling: request.ceiling ?? DEFAULT_CEILING, timeoutSec: settings.oracle_timeout_sec };
  return { folder, plan, once, closed: 0, ...limits, commands, tolerated: [], except: [], looseEnds: [] };
}

/** The plan that was named, else the last one while it has work or is mid-run, else the only one with work. */
async function choosePlan({ folder, run }: TaskSession, request: NextRequest): Promise<TrackedPlan> {
  if (request.plan) return openPlan(request.plan, folder);
  if (run?.plan !== undefined && !(isAbsolute(run.plan) && !existsSync(run.plan))) {
    const last = await openPlan(run.plan, run.folder);
    if (!(run.once || request.once) || (await last.read()).ready.length > 0) return last;
  }
  const { root } = findProject(folder);
  const used = TRACKERS.filter((tracker) => tracker.isUsedIn(root));
  const found = (await Promise.all(used.map((tracker) => tracker.unfinishedPlans(root)))).flat();
  if (found.length === 1) return openPlan(found[0] as string, folder);
  const names = found.map((ref) => (isAbsolute(ref) ? relative(folder, ref) : ref));
  throw new UserError(
    names.length > 0
      ? `Several plans have work left: ${listed(names)}. Ask the user which, and name it after \`domestique task next\`.`
      : "No plan here has work left. Name a plan file after `domestique task next`, or write one with the decompose workflow.",
    Exit.usage,
  );
}

async function goToBranch(session: TaskSession, run: SessionRun, { branch }: TrackedPlan): Promise<boolean> {
  const before = await currentBranch(session.repo);
  if (!(await switchTo(session.repo, branch))) return false;
  run.baseBranch ||= before;
  session.notes.push(`Switched to the branch ${branch}.`);
  return true;
}

async function closeFinishedGroups(plan: TrackedPlan, state: PlanState): Promise<PlanState> {
  const groups = state.ready.filter(({ kind, isForOthers }) => kind === "group" && !isForOthers);
  for (const { id } of groups) await plan.close(id, "All of its children are closed");
  return groups.length > 0 ? closeFinishedGroups(plan, await plan.read()) : state;
}

function pick({ tasks, ready }: PlanState, wanted: string | undefined): TrackedTask | undefined {
  const free = ready.filter(({ isForOthers }) => !isForOthers);
  if (wanted === undefined) return free[0];
  const task = tasks.find(({ id }) => id.toLowerCase() === wanted.toLowerCase());
  if (!task)
    throw new UserError(`The plan has no task ${wanted}. It has ${listed(tasks.map(({ id }) => id))}.`, Exit.usage);
  if (free.includes(task)) return task;
  const cause = task.status === "done" ? "is done" : task.isForOthers ? `is with ${task.assignee}` : "is not ready";
  throw new UserError(`Task ${task.id} ${cause}. Ready now: ${listed(free.map(({ id }) => id)) || "nothing"}.`);
}

function describe(task: TrackedTask, { title, context, acceptance, tasks }: PlanState): Unstarted {
  const done = tasks.filter(({ status }) => status === "done");
  return {
    ...gateTaskOf(task),
    title: task.title,
    tracked: task,
    context: { title, goal: context, acceptance, done: done.map((other) => `${other.id}: ${other.title}`) },
    othersOpen: tasks
      .filter((it) => it !== task && it.status !== "done" && it.kind === "task" && !it.isForOthers)
      .map(({ id }) => id),
  };
}

async function startLoneTask(session: TaskSession, request: NextRequest, text: string): Promise<SessionStep> {
  const title = titleOf(text);
  if (!title)
    throw new UserError(
      "--new reads the task from standard input: a title, then what to do. It got nothing.",
      Exit.usage,
    );
  const run = newRun(session, request, true);
  await checkStart(session, run, request);
  const task = { id: "1", title, spec: text.trim(), scope: [], forbidden: [], allowEmpty: false, othersOpen: [] };
  return start(session, run, request, task);
}

async function checkStart(session: TaskSession, run: SessionRun, { adopt, allowRed }: NextRequest): Promise<void> {
  if (run.commands.checks.length === 0)
    session.notes.push("No test command was found, so only the review guards a task. Name one with --check-command.");
  // With the work already in place, a failure may be its own.
  if (adopt) return;
  const { commands, red, tolerated, warnings } = await tryBaseline(run.commands, checksRunner(session, run));
  Object.assign(run, { commands, tolerated });
  session.notes.push(...warnings);
  if (!red) return;
  const fact = `The tests fail before any work: ${describeFailure(red)}. The output is in ${red.log_path}.`;
  if (!run.once && !allowRed)
    throw new UserError(
      `${fact} Nothing was started. Stop, and tell the user. If they want the plan run all the same, add --allow-red.`,
    );
  session.notes.push(fact);
}

async function start(
  session: TaskSession,
  run: SessionRun,
  { adopt }: NextRequest,
  unstarted: Unstarted,
  plan?: TrackedPlan,
): Promise<SessionStep> {
  const { repo } = session;
  const [branch, head] = await Promise.all([currentBranch(repo), commitAt(repo)]);
  const tree = adopt ? await adoptedStart(repo, head, plan) : await startingTree(repo, run);
  const task = {
    ...unstarted,
    branch,
    head,
    start: tree,
    except: [],
    isBuilt: adopt,
    gateFailures: 0,
    reviewFailures: 0,
  };
  await writeWorkBrief(session, run, task);
  session.run = Object.assign(run, { task });
  session.save();
  session.notes.push(`Task ${task.id}: ${task.title}`);
  return adopt ? checkStep(task) : workStep(session, task, "work");
}

/** Says where the task in flight stands. With `--resume`, it gets its attempts afresh. */
async function takeUpAgain(
  session: TaskSession,
  run: SessionRun,
  task: SessionTask,
  request: NextRequest,
): Promise<SessionStep> {
  const named = request.plan === undefined ? undefined : await openPlan(request.plan, session.folder);
  const isAnother =
    (named && named.ref !== run.plan) || (request.taskId ?? task.id).toLowerCase() !== task.id.toLowerCase();
  if (isAnother || request.text !== undefined) {
    throw new UserError(
      `Task ${task.id} is still in flight: ${task.title}. Go on with it by a plain \`domestique task next\`, or if the user gives it up, run \`domestique task drop\`.`,
    );
  }
  if (request.resume) {
    Object.assign(run, { stopped: undefined, closed: 0, ceiling: request.ceiling ?? run.ceiling });
    Object.assign(task, { gateFailures: 0, reviewFailures: 0 });
    if (named && !request.once) {
      await goToBranch(session, run, named);
      [run.once, task.branch] = [false, named.branch];
    }
  }
  // The user's leave to run a whole plan does not carry over to "dispatch the next task".
  run.once ||= request.once;
  task.isBuilt ||= request.adopt;
  if (Object.keys(request.settings).length > 0) run.commands = newRun(session, request, run.once).commands;
  if (run.stopped) return stop(session, run, run.stopped);
  session.save();
  session.notes.push(`Task ${task.id} is in flight: ${task.title}`);
  if (task.passed)
    return {
      status: "review",
      task: task.id,
      next: "it has passed its review. Run `echo PASS | domestique task done`.",
    };
  if (task.review) return reviewStep(session, task);
  return task.isBuilt ? checkStep(task) : workStep(session, task, "work");
}

async function endOfPlan(
  session: TaskSession,
  run: SessionRun,
  plan: TrackedPlan,
  { tasks }: PlanState,
): Promise<SessionStep> {
  if (tasks.length === 0)
    throw new UserError(`${plan.ref} has no tasks. Break it into some with the decompose workflow.`);
  const waiting = tasks.filter(({ status }) => status !== "done");
  if (waiting.length > 0) {
    const label = ({ id, status, assignee }: TrackedTask): string =>
      `${id} (${status}${assignee && `, with ${assignee}`})`;
    session.notes.push(`Blocked: no task is ready, and these remain: ${listed(waiting.map(label))}.`);
    return { status: "blocked", next: "stop, and tell the user." };
  }
  const suite = await checksRunner(session, run)(
    run.commands.suite.map(({ command }) => command),
    [],
  );
  const red = suite.find(({ passed }) => !passed);
  if (red) {
    if (run.closed > 0 && (await plan.own?.isClosed())) await plan.own?.reopen();
    session.run = run;
    return stop(session, run, `every task is done, but the suite is red: ${describeFailure(red)}. See ${red.log_path}`);
  }
  session.run = undefined;
  session.save();
  const commands = suite.map(({ command }) => `\`${command}\``).join(", ");
  session.notes.push(`Finished: every task is done${commands && `, and the suite passes (${commands})`}.`);
  if (run.baseBranch) session.notes.push(`The work is on ${plan.branch}, which was started from ${run.baseBranch}.`);
  if (run.looseEnds.length > 0) session.notes.push("The reviewers' loose ends:", ...bullets(run.looseEnds));
  return { status: "finished", next: "land the plane, and report to the user. Do not merge or push." };
}
