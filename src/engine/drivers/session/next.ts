// `task next`: takes a task and writes the worker's brief, or ends the plan.
import { existsSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { Exit, UserError } from "../../../platform/errors.ts";
import { counted, listed } from "../../../platform/output.ts";
import type { RunSettings } from "../../../project/config.ts";
import { findProject } from "../../../project/project.ts";
import { openPlan, TRACKERS } from "../../../trackers/index.ts";
import type { TrackedPlan } from "../../../trackers/tracker.ts";
import { titleOf } from "../../git/message.ts";
import { describePassedOver } from "../../records/report.ts";
import { gateCommands, recordOf } from "../../records/state.ts";
import { DEFAULT_CEILING } from "../../sources/backlog.ts";
import { nameOfText } from "../../sources/source.ts";
import { REPAIR_PREFIX } from "../../task/acceptance.ts";
import type { Life } from "../../task/life.ts";
import { isDone } from "../../task/life.ts";
import { describeFailure } from "../../workspace/command.ts";
import {
  adoptedStart,
  bringEditsOfPlan,
  captureTask,
  goToBranch,
  refuseUnfinishedOperation,
  startingTree,
} from "./checkout.ts";
import { tryCommands } from "./checks.ts";
import { endPlan } from "./end.ts";
import type { Flight, SessionState, TaskSession } from "./session.ts";
import { detectCommands, recordBeginning, saveSession, type WorkTreeHold } from "./session.ts";
import type { SessionStep } from "./steps.ts";
import { keepPlanAtStart, readPlanInFlight, requireFlight, stepInFlight, stopSession } from "./steps.ts";
import { backUpUsersWork, lossOfUsersWork } from "./users-work.ts";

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

export async function nextTask(hold: WorkTreeHold, request: NextRequest): Promise<SessionStep> {
  await refuseUnfinishedOperation(hold.repo);
  const last = await hold.last();
  if (last?.state.flight) return takeUpAgain(await requireFlight(hold), request, hold.folder);

  const { session, isNew } = await chooseSession(hold, request, last);
  const { log, state, backlog } = session;
  if (state.stopped) return stopSession(session, state.stopped);
  // The plan's own branch may have later ticks, and is where its suite must pass.
  const usersTip = session.branch.tip;
  await goToBranch(session, { create: false });
  if (isNew || log.state.result)
    recordBeginning(session, isNew ? gateCommands(detectCommands(session)) : log.state.commands);
  // One task is done where the user is, which need not be where the tasks that they have ticked off are.
  await backlog.open((key) => state.once && log.life(key).label.isTicked === true);
  await bringEditsOfPlan(session, usersTip);
  if (isNew) {
    const begun = log.state.keys.filter((key) => !recordOf(log.state, key).session && isBegun(log.life(key)));
    for (const key of begun) log.record({ type: "abandoned", key });
    const reason = await backlog.source.begin?.();
    if (reason) return stopSession(session, reason);
    await backlog.refresh();
    if (!state.once && !backlog.ready().next().done) session.notes.push(...describePassedOver(log.state));
  }

  const key = pick(session, request.taskId);
  if (key === undefined) return endPlan(session);
  if (state.closed >= state.ceiling)
    return stopSession(session, `the ceiling of ${counted(state.ceiling, "task")} in one run is reached`);
  if (!state.baseline) await requireStart(session, request);
  return startTask(session, key, request.adopt);
}

/** A run, or a session that was given up, has left it part of the way. */
function isBegun(life: Life): boolean {
  return !isDone(life) && life.setback?.kind !== "reverted" && (life.phase !== "ready" || life.work !== undefined);
}

type LastSession = Awaited<ReturnType<WorkTreeHold["last"]>>;

/** A session on a whole plan goes on from task to task. Anything else that the user asks for starts a new one. */
async function chooseSession(
  hold: WorkTreeHold,
  request: NextRequest,
  last: LastSession,
): Promise<{ session: TaskSession; isNew: boolean }> {
  const { text, settings, ceiling } = request;
  const fresh = { folder: hold.folder, closed: 0, ceiling: ceiling ?? DEFAULT_CEILING, settings, except: [] };
  if (text !== undefined) {
    if (!titleOf(text))
      throw new UserError(
        "--new reads the task from standard input: a title, then what to do. It got nothing.",
        Exit.usage,
      );
    const session = await hold.open(nameOfText(text), { ...fresh, text: text.trim(), once: true });
    // The same words may be asked for again.
    if (session.log.state.invocation) session.log.record({ type: "cleared" });
    return { session, isNew: true };
  }

  const plan = await choosePlan(hold, request, last?.state);
  const earlier = last?.state.plan === plan.ref ? last.state : undefined;
  const isAfterOneTask = earlier?.once === true;
  const once = request.once || (isAfterOneTask && !request.plan);
  const name = await hold.nameFor(plan);
  if (earlier && !once && !isAfterOneTask && !request.resume)
    return {
      session: await hold.open(name, { ...earlier, judging: undefined, ceiling: ceiling ?? earlier.ceiling }, plan),
      isNew: false,
    };
  return {
    session: await hold.open(name, { ...fresh, plan: plan.ref, once, baseBranch: earlier?.baseBranch }, plan),
    isNew: true,
  };
}

/** The plan that was named, else the last one while it has work or is mid-run, else the only one with work. */
async function choosePlan({ folder }: WorkTreeHold, request: NextRequest, last?: SessionState): Promise<TrackedPlan> {
  if (request.plan) return openPlan(request.plan, folder);
  if (last?.plan !== undefined && !(isAbsolute(last.plan) && !existsSync(last.plan))) {
    const plan = await openPlan(last.plan, last.folder);
    if (!(last.once || request.once) || (await plan.read()).ready.length > 0) return plan;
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

function pick({ backlog, log }: TaskSession, wanted: string | undefined): string | undefined {
  if (wanted === undefined) return backlog.ready().next().value;
  const ids = (keys: string[]): string => listed(keys.map((key) => backlog.task(key).id));
  const key = log.state.keys.find((it) => backlog.task(it).id.toLowerCase() === wanted.toLowerCase());
  if (key === undefined)
    throw new UserError(`The plan has no task ${wanted}. It has ${ids(log.state.keys)}.`, Exit.usage);
  const ready = [...backlog.ready()];
  if (ready.includes(key)) return key;
  const hold = backlog.hold(key);
  const cause = isDone(log.life(key)) ? "is done" : `is not ready${hold ? ` (${hold})` : ""}`;
  throw new UserError(`Task ${ids([key])} ${cause}. Ready now: ${ids(ready) || "nothing"}.`);
}

async function requireStart(session: TaskSession, { adopt, allowRed }: NextRequest): Promise<void> {
  const { state, notes } = session;
  const { commands, red } = await tryCommands(session, adopt);
  if (commands.checks.length === 0)
    notes.push("No test command was found, so only the review guards a task. Name one with --check-command.");
  if (!red[0]) return;
  const fact = `The tests fail before any work: ${describeFailure(red[0])}. The output is in ${red[0].logPath}.`;
  if (!state.once && !allowRed && !adopt)
    throw new UserError(
      `${fact} Nothing was started. Stop, and tell the user. If they want the plan run all the same, add --allow-red.`,
    );
  notes.push(fact);
}

async function startTask(session: TaskSession, key: string, adopt: boolean): Promise<SessionStep> {
  const { repo, log, state, backlog, branch, notes } = session;
  const { id, title, hash } = backlog.task(key);
  await goToBranch(session, { create: true });
  // A claim in a tracker is written down before it is made.
  saveSession(session);
  if (!key.startsWith(REPAIR_PREFIX)) await backlog.source.take?.(key);
  const start = adopt ? await adoptedStart(session) : await startingTree(session);
  const flight: Flight = {
    key,
    hash,
    branch: branch.name,
    head: branch.tip,
    start,
    startedAt: Date.now(),
    except: [],
    mixed: [],
  };
  state.flight = flight;
  await backUpUsersWork(session, flight, adopt);
  keepPlanAtStart(session);
  log.record({ type: "noted", key, facts: { session: repo.top } });
  notes.push(`Task ${id}: ${title}`);
  const step = await stepInFlight(session, flight);
  return adopt ? adoptWork(session, flight) : step;
}

async function adoptWork(session: TaskSession, flight: Flight): Promise<SessionStep> {
  session.log.record({ type: "built", key: flight.key, work: (await captureTask(session, flight)).work });
  return stepInFlight(session, flight);
}

/** Says where the task in flight stands. With `--resume`, it gets its attempts afresh. */
async function takeUpAgain(
  { session, flight }: { session: TaskSession; flight: Flight },
  request: NextRequest,
  folder: string,
): Promise<SessionStep> {
  const { log, state, notes } = session;
  const { key } = flight;
  const { id, title } = log.life(key).label;
  const named = request.plan === undefined ? undefined : await openPlan(request.plan, folder);
  const isAnother = (named && named.ref !== state.plan) || (request.taskId ?? id).toLowerCase() !== id.toLowerCase();
  if (isAnother || request.text !== undefined)
    throw new UserError(
      `Task ${id} is still in flight: ${title}. Go on with it by a plain \`domestique task next\`, or if the user gives it up, run \`domestique task drop\`.`,
    );
  const reason = (request.resume ? undefined : state.stopped) ?? (await lossOfUsersWork(session, flight));
  if (reason) return stopSession(session, reason);

  // The user's leave to run a whole plan does not carry over to "dispatch the next task".
  state.once = request.once || (state.once && !(request.resume && named));
  if (request.resume) {
    Object.assign(state, { stopped: undefined, closed: 0, ceiling: request.ceiling ?? state.ceiling });
    if (named) await goToBranch(session, { create: true });
    if (named && !state.once) flight.branch = named.branch;
    recordBeginning(session, log.state.commands);
    log.record({ type: "retried", key, keepsFiles: true });
  }
  if (Object.keys(request.settings).length > 0) {
    state.settings = request.settings;
    await tryCommands(session, true);
  }
  await readPlanInFlight(session, flight);
  notes.push(`Task ${id} is in flight: ${title}`);
  const step = await stepInFlight(session, flight);
  return request.adopt && log.life(key).phase === "working" ? adoptWork(session, flight) : step;
}
