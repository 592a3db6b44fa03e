// A run as people see it. The report, the manifest and the live table all show this.
import type { ExitCode } from "../../platform/errors.ts";
import { Exit } from "../../platform/errors.ts";
import { roleOf } from "../../project/path-kinds.ts";
import { uncheckedIn } from "../gate/evidence.ts";
import { areasOf } from "../gate/reach.ts";
import type { JudgedCriterion } from "../task/ending.ts";
import type { Life, Setback } from "../task/life.ts";
import { isDone, questionOf } from "../task/life.ts";
import { describeDuration, describeTime, oneLine, shortTitle } from "../text.ts";
import type { CommandResult } from "../workspace/command.ts";
import type { RunLog } from "./log.ts";
import type { CurrentStep, RunEvent, RunOutcome, RunResult, RunState, SpendTotals, TaskRecord } from "./state.ts";
import { NO_SPEND, recordOf } from "./state.ts";

export const REPORT_FILE = "report.md";

export type TaskStatus =
  | ("pending" | "running" | "queued")
  | ("landed" | "needed no change" | "done already" | "dropped")
  | ("has a question" | "rejected" | "reverted" | "worker failed" | "error");

export interface TaskView {
  key: string;
  id: string;
  title: string;
  status: TaskStatus;
  isDone: boolean;
  /** Why it has not landed. */
  reason?: string;
  /** What is being done to it this moment, such as "reviewing". */
  step?: string;
  commit?: string;
  spend: SpendTotals;
  record: TaskRecord;
}

export interface RunView
  extends Omit<RunResult, "outcome" | "exitCode">,
    Pick<RunState, "title" | "goal" | "spend" | "warnings" | "passedOver" | "delivery"> {
  name: string;
  outcome: RunOutcome | "running";
  /** Null while it runs. */
  exitCode: ExitCode | null;
  branch: string;
  executor: string;
  /** What each task passed, and which of those are lints. */
  checks: string[];
  lints: string[];
  tasks: TaskView[];
  /** The changed source that no check reads, and the same in short. */
  unchecked: string[];
  uncheckedAreas: string[];
  /** Skipped for want of a variable that the sandbox withholds. */
  skippedTests: string[];
  isInPlace: boolean;
  criteria: JudgedCriterion[];
  suite?: CommandResult;
  spendByRole: Map<string, SpendTotals>;
  spendByModel: ModelSpend[];
  /** What is running or being waited for this moment. */
  waitedFor: string[];
  reportPath: string;
}

export interface ModelSpend {
  model: string;
  spend: SpendTotals;
  /** How many tasks it was the first worker on, and how many of those landed as it first made them. */
  tasks: number;
  passedFirst: number;
}

const PARKED_AS: Partial<Record<Setback["kind"], TaskStatus>> = {
  setup: "error",
  client: "worker failed",
  agent: "worker failed",
  incomplete: "worker failed",
  question: "has a question",
  reverted: "reverted",
};

function statusOf({ life, isFresh, activeAt }: TaskRecord, commit?: string): TaskStatus {
  if (life.phase === "dropped") return "dropped";
  if (isDone(life)) return isFresh ? (commit ? "landed" : "needed no change") : "done already";
  if (life.phase === "parked") return PARKED_AS[life.setback.kind] ?? "rejected";
  if (activeAt === undefined) return "pending";
  return life.phase === "landing" ? "queued" : "running";
}

function stepOf({ phase, attempt, setback }: Life): string {
  if (phase === "rechecking") return "checking again, as it landed under a weaker gate";
  return phase === "working" && attempt > 1
    ? `attempt ${attempt}${setback ? `, after: ${setback.reason}` : ""}`
    : phase;
}

export function viewOfTask(state: RunState, key: string): TaskView {
  const record = recordOf(state, key);
  const { life } = record;
  const commit = life.landing && life.commits.at(-1)?.sha;
  const isActive = record.activeAt !== undefined;
  return {
    key,
    id: life.label.id,
    title: life.label.title,
    status: statusOf(record, commit),
    isDone: isDone(life),
    reason: life.phase === "parked" ? life.setback.reason : isDone(life) || isActive ? undefined : record.note,
    step: isActive ? stepOf(life) : undefined,
    commit,
    spend: state.spendByPayer.get(key) ?? NO_SPEND,
    record,
  };
}

export function secondsOf({ seconds, activeAt = Date.now() }: TaskRecord): number {
  return seconds + (Date.now() - activeAt) / 1000;
}

function withTime({ text, since }: CurrentStep): string {
  return `${text} (${describeDuration((Date.now() - since) / 1000)})`;
}

/** The step of the whole run that is under way, such as its first check, if there is one. */
export function describeActivity({ activity }: RunState): string[] {
  return activity ? [capitalised(withTime(activity))] : [];
}

function capitalised(text: string): string {
  return text.replace(/^./, (letter) => letter.toUpperCase());
}

/** A line for that step and for each task under way, with how long it has taken. */
export function waitedFor(state: RunState): string[] {
  const lines = state.keys.flatMap((key) => {
    const { id, title, step, record } = viewOfTask(state, key);
    if (!step) return [];
    const phase = withTime({ text: oneLine(step), since: record.activeAt as number });
    return `${id}: ${shortTitle(title)}: ${phase}${record.activity ? `, ${withTime(record.activity)}` : ""}`;
  });
  return [...describeActivity(state), ...lines];
}

export function spendByModel({ spendByModel: spent, tasks }: RunState): ModelSpend[] {
  const settled = [...tasks.values()].filter(({ passedFirst }) => passedFirst !== undefined);
  return [...spent].map(([model, spend]) => {
    const own = settled.filter(({ models }) => models?.[0]?.model === model);
    return { model, spend, tasks: own.length, passedFirst: own.filter(({ passedFirst }) => passedFirst).length };
  });
}

/** A run with no result is in flight, or was killed. A session is in flight between its commands too. */
function resultOf({ state, folder }: RunLog): Pick<RunView, keyof RunResult> {
  if (state.result) return state.result;
  const soFar = { forkPoint: state.invocation?.baseTip ?? "", commits: [], conflicts: [], nextCommands: [] };
  if (state.invocation?.driver === "session" || folder.runningAs())
    return { ...soFar, outcome: "running", reason: null, exitCode: null };
  return {
    ...soFar,
    outcome: "stopped",
    reason: `killed. To go on: domestique runs resume ${folder.name}`,
    exitCode: Exit.failed,
  };
}

/** `result` is given for a run that has not ended, to see it as if it had. */
export function viewOf(log: RunLog, result = resultOf(log)): RunView {
  const { state, folder } = log;
  const { title, goal, spend, warnings, passedOver, invocation, commands, delivery, spendByRole } = state;
  const tasks = state.keys.map((key) => viewOfTask(state, key));
  const landed = tasks.filter(({ record }) => record.life.landing);
  const findings = landed.flatMap(({ record }) => record.evidence?.findings ?? []);
  const unchecked = state.suite?.unchecked ?? uncheckedIn(findings);
  const checked = landed
    .flatMap(({ record }) => record.paths)
    .filter((path) => roleOf(path) === "source" && !unchecked.includes(path));
  // A check that is red from start to end, by nothing but its exit code, has shown nothing.
  const hasShownNothing = (check: string): boolean =>
    result.outcome === "finished" &&
    commands.red.includes(check) &&
    !landed.some(({ record }) => record.evidence?.checks.some(({ command, tests }) => command === check && tests));
  return {
    ...result,
    name: folder.name,
    title: title || folder.name,
    goal,
    spend,
    warnings,
    passedOver,
    branch: invocation?.branch ?? "",
    executor: invocation?.executor ?? "",
    checks: [...commands.checks, ...commands.lints].filter((check) => !hasShownNothing(check)),
    lints: commands.lints,
    tasks,
    unchecked: [...new Set(unchecked)],
    uncheckedAreas: areasOf(unchecked, checked),
    skippedTests: [...new Set(findings.flatMap(({ kind, test }) => (kind === "skipped-test" && test) || []))],
    isInPlace: commands.isInPlace === true,
    criteria: state.rounds.at(-1)?.criteria ?? [],
    suite: state.suite?.result,
    delivery,
    spendByRole,
    spendByModel: spendByModel(state),
    waitedFor: result.outcome === "running" && invocation?.driver === "run" ? waitedFor(state) : [],
    reportPath: folder.file(REPORT_FILE),
  };
}

/** The whole of a question that a worker has just asked, with how to answer it. */
export function questionIn(event: RunEvent, state: RunState): string | undefined {
  if (event.type !== "failed" || event.setback.kind !== "question") return undefined;
  const { life } = recordOf(state, event.key);
  const { id, title } = life.label;
  const answer = `To answer, now or later: domestique runs resume ${state.invocation?.name ?? "RUN"} --answer '${id}=YOUR ANSWER'`;
  return `${id} (${oneLine(title)}) has a question:\n${(questionOf(life) ?? "").trim().replace(/^/gm, "  ")}\n${answer}`;
}

/** Returns what gives the line, if any, that tells of an event where there is no table. */
export function eventLines(): (event: RunEvent, state: RunState) => string | undefined {
  const shown = new Map<string, string>();
  return (event, state) => {
    if (event.type === "said") return event.text;
    if (event.type === "warned") return `Warning: ${event.text}`;
    if (event.type === "waiting") {
      const seconds = Math.ceil((event.until - state.updatedAt) / 1000);
      return `Waiting ${describeDuration(seconds)}, until ${describeTime(event.until)}. ${event.cause}`;
    }
    if (event.type === "doing" && event.text && !event.task) return `${capitalised(event.text)}.`;
    if (!("key" in event)) return undefined;
    const { id, title, status, step, reason } = viewOfTask(state, event.key);
    if (event.type === "listed")
      return state.isTried && event.isEdited !== false
        ? `${id}: ${event.isEdited ? "edited" : "new"}: ${title}`
        : undefined;
    const line = `${id}: ${oneLine(step ?? (reason ? `${status}: ${reason}` : status))}`;
    if (shown.get(event.key) === line || (status === "pending" && !reason)) return undefined;
    const isFirst = !shown.has(event.key);
    shown.set(event.key, line);
    return questionIn(event, state) ?? (isFirst && step ? `${line}: ${shortTitle(title, 72)}` : line);
  };
}
