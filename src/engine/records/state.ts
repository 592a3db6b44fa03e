// The events of a run, and all that is known of it once they are added up. It does no I/O.
import type { Verdict } from "../../agents/verdict.ts";
import { MAX_FOLLOW_UPS } from "../../agents/worker-reply.ts";
import type { Spend } from "../../clients/headless-client.ts";
import type { ExitCode } from "../../platform/errors.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import type { Evidence } from "../gate/evidence.ts";
import type { Round, SuiteResult } from "../task/ending.ts";
import type { Life, LifeEvent, Rules, Setback } from "../task/life.ts";
import { advance, DEFAULT_ATTEMPTS, isUnderWay, newLife } from "../task/life.ts";
import type { TaskLabel } from "../task/task.ts";
import type { Baseline } from "../workspace/baseline.ts";
import type { CommandResult } from "../workspace/command.ts";

/** `blocked`: nothing is ready, though work remains. `stopped`: a limit, a fault or the user ended the run early. */
export type RunOutcome = "finished" | "failed" | "blocked" | "stopped";

export interface RunEnding {
  outcome: RunOutcome;
  reason: string | null;
  exitCode: ExitCode;
}

/** A command line, kept so that `runs resume` can repeat it. */
export interface SavedCommand {
  cwd: string;
  /** The plan or job file as it was typed. */
  target?: string;
  flags: Record<string, unknown>;
  /** A job that came from standard input. */
  input?: string;
}

/** One `domestique run`, or one session from its first `task next`. */
export interface RunInvocation {
  driver: "run" | "session";
  pid?: number;
  command?: SavedCommand;
  /** The plan's file, from the top of the repository. */
  planPath?: string;
  branch: string;
  /** One task in a session is committed where the user is. That branch is not the run's to delete. */
  isOnUsersBranch?: boolean;
  /** The user's branch that the result is for, if they were on one, and where it was. */
  baseRef?: string;
  baseTip: string;
  executor: string;
  attempts: number;
  isReviewed: boolean;
}

/** What tasks are held to. */
export interface GateCommands {
  checks: string[];
  lints: string[];
  suite: string[];
  /** The commands that have failed since before any work. */
  red: string[];
  /** They run in the user's checkout, and not on exactly what is committed. */
  isInPlace?: boolean;
}

export interface RunResult extends RunEnding {
  /** The latest commit of the base that the branch has, and all that it has beyond. */
  forkPoint: string;
  commits: { sha: string; subject: string }[];
  /** The files that keep the branch from merging into its base. */
  conflicts: string[];
  nextCommands: string[];
  /** It was cut short, so the next invocation goes on and does not start afresh. */
  isPaused?: boolean;
}

/** What a worker's turn came to, for the report. */
export interface WorkerReport {
  status: "no_status" | "running" | "ok" | "failed" | "timed_out" | "killed";
  executor?: string;
  model?: string;
  paths: string[];
  /** Its account of the change. */
  summary?: string;
  followUps: string[];
}

export interface SpendTotals {
  calls: number;
  inputTokens?: number;
  outputTokens?: number;
  costUsd?: number;
}

/** A time that a task spent in one phase, in epoch milliseconds, and the setback that ended it, if one did. */
export interface Span {
  phase: Life["phase"];
  from: number;
  to: number;
  setback?: Setback;
}

export interface TaskRecord extends WorkerReport {
  life: Life;
  /** Why it has not landed, where its life does not say. */
  note?: string;
  /** The ref that holds work which did not land. */
  keptRef?: string;
  firstAttempt?: Pick<TaskRecord, "status" | "paths" | "keptRef"> & { reason: string | null };
  verdicts: Verdict[];
  /** What the gate last found. */
  evidence?: Evidence;
  /** The commit of the work that the gate last saw, if that changed anything. Findings count lines in its files. */
  checkedCommit?: string;
  /** Oldest first. An earlier release kept none. */
  spans?: Span[];
  /** The follow-ups as the tracker filed them, each with its id. */
  filed?: string[];
  /** The work tree whose session has it in flight. Empty if none has. */
  session?: string;
  /** It landed in the latest invocation. */
  isFresh?: boolean;
  seconds: number;
  /** In epoch milliseconds. `activeAt` is set while the latest invocation is at work on it. */
  startedAt?: number;
  endedAt?: number;
  activeAt?: number;
}

/** A task's key is the id that it first had. It stays when the plan is renumbered. */
export type TaskEvent = { key: string } & (
  | LifeEvent
  | { type: "worked"; report: WorkerReport }
  | {
      type: "noted";
      facts: Partial<Pick<TaskRecord, "note" | "keptRef" | "filed" | "session" | "followUps" | "evidence">>;
    }
  /** From the records of an earlier release. */
  | { type: "imported"; record: TaskRecord }
);

export type RunEvent =
  | TaskEvent
  | { type: "began"; invocation: RunInvocation; commands: GateCommands }
  /** The project's commands have been tried, and can run. */
  | { type: "tried"; commands: GateCommands }
  | { type: "planned"; title: string; goal: string; keys: string[]; passedOver?: string[] }
  /** The branch has all of the base up to `tip`. */
  | { type: "based"; ref?: string; tip: string }
  /** A launch is written down before it starts. One that the API turned away is refunded. */
  | { type: "launched"; payer: string; role: string }
  | { type: "replied"; payer: string; role: string; spend?: Spend; isRefunded?: boolean }
  | ({ type: "suite" } & SuiteResult)
  | { type: "judged"; round: Round }
  | { type: "said" | "warned"; text: string }
  | { type: "waiting"; cause: string; until: number }
  /** What a source or a session keeps for itself, such as its claims in a tracker. */
  | { type: "saved"; name: string; value: unknown }
  /** The run's name now serves another plan. */
  | { type: "cleared" }
  | { type: "ended"; result: RunResult };

export interface RunState {
  invocation?: RunInvocation;
  /** Where the first invocation started. */
  origin?: string;
  commands: GateCommands;
  isTried: boolean;
  title: string;
  goal: string;
  /** The plan's tasks as it now stands, in order. `tasks` also has those that have left it. */
  keys: string[];
  tasks: Map<string, TaskRecord>;
  /** A line for each open box of the plan that is in no task. */
  passedOver: string[];
  /** In all, by who it was for, and by role. */
  spend: SpendTotals;
  spendByPayer: Map<string, SpendTotals>;
  spendByRole: Map<string, SpendTotals>;
  suite?: SuiteResult;
  rounds: Round[];
  warnings: string[];
  saved: Record<string, unknown>;
  /** Absent while it runs, and after a kill. */
  result?: RunResult;
  updatedAt: number;
}

export const NO_SPEND: SpendTotals = { calls: 0 };

export function emptyState(): RunState {
  return {
    commands: { checks: [], lints: [], suite: [], red: [] },
    isTried: false,
    title: "",
    goal: "",
    keys: [],
    tasks: new Map(),
    passedOver: [],
    spend: NO_SPEND,
    spendByPayer: new Map(),
    spendByRole: new Map(),
    rounds: [],
    warnings: [],
    saved: {},
    updatedAt: 0,
  };
}

export function gateCommands({ checks, lints, suite }: ProjectCommands, red: CommandResult[] = []): GateCommands {
  const texts = (some: { command: string }[]): string[] => some.map(({ command }) => command);
  return { checks: texts(checks), lints: texts(lints), suite: texts(suite), red: texts(red) };
}

export function recordOf({ tasks }: RunState, key: string): TaskRecord {
  return tasks.get(key) as TaskRecord;
}

/** Each task that the log knows, by key: those of the plan in order, then those that have left it. */
export function knownTasks(state: RunState): Map<string, TaskLabel> {
  return new Map([...state.keys, ...state.tasks.keys()].map((key) => [key, recordOf(state, key).life.label]));
}

export function rulesOf({ invocation }: RunState): Rules {
  const { attempts = DEFAULT_ATTEMPTS, isReviewed = true } = invocation ?? {};
  return { attempts, isReviewed };
}

/** Adds an event that happened at `time` to `state`, in place. */
export function applyEvent(state: RunState, event: RunEvent, time: number): void {
  state.updatedAt = time;
  if ("key" in event) applyToTask(state, event, time);
  else Object.assign(state, changesBy(state, event));
}

function changesBy(state: RunState, event: Exclude<RunEvent, TaskEvent>): Partial<RunState> {
  switch (event.type) {
    case "began": {
      const { invocation, commands } = event;
      for (const record of state.tasks.values()) record.isFresh = record.activeAt = record.note = undefined;
      const origin = state.origin ?? invocation.baseTip;
      return { invocation, commands, origin, isTried: false, warnings: [], suite: undefined, result: undefined };
    }
    case "tried":
      return { commands: event.commands, isTried: true };
    case "planned":
      return { title: event.title, goal: event.goal, keys: event.keys, passedOver: event.passedOver ?? [] };
    case "based":
      return { invocation: state.invocation && { ...state.invocation, baseRef: event.ref, baseTip: event.tip } };
    case "launched":
    case "replied": {
      const { spendByPayer, spendByRole } = state;
      spendByPayer.set(event.payer, plus(spendByPayer.get(event.payer), event));
      spendByRole.set(event.role, plus(spendByRole.get(event.role), event));
      return { spend: plus(state.spend, event) };
    }
    case "suite":
      return { suite: event };
    case "judged":
      return { rounds: [...state.rounds, event.round] };
    case "warned":
      return { warnings: [...state.warnings, event.text] };
    case "saved":
      return { saved: { ...state.saved, [event.name]: event.value } };
    case "cleared":
      return { ...emptyState(), origin: undefined, invocation: undefined, result: undefined };
    case "ended":
      for (const record of state.tasks.values()) record.activeAt = undefined;
      return { result: event.result };
    case "said":
    case "waiting":
      return {};
  }
}

function plus(totals = NO_SPEND, event: Extract<RunEvent, { type: "launched" | "replied" }>): SpendTotals {
  if (event.type === "launched") return { ...totals, calls: totals.calls + 1 };
  const { spend, isRefunded } = event;
  const calls = totals.calls - (isRefunded ? 1 : 0);
  if (!spend) return { ...totals, calls };
  return {
    calls,
    inputTokens: (totals.inputTokens ?? 0) + spend.inputTokens,
    outputTokens: (totals.outputTokens ?? 0) + spend.outputTokens,
    costUsd: spend.costUsd === undefined ? totals.costUsd : Number(((totals.costUsd ?? 0) + spend.costUsd).toFixed(6)),
  };
}

export function newRecord(life: Life): TaskRecord {
  return { life, status: "no_status", paths: [], followUps: [], verdicts: [], seconds: 0 };
}

function applyToTask(state: RunState, event: TaskEvent, time: number): void {
  const { key } = event;
  if (event.type === "imported") state.tasks.set(key, event.record);
  else if (event.type === "listed" && !state.tasks.has(key)) state.tasks.set(key, newRecord(newLife(event.label)));
  else if (event.type === "noted") Object.assign(recordOf(state, key), event.facts);
  else if (event.type === "worked") {
    const record = recordOf(state, key);
    const { followUps, summary } = event.report;
    // A fix pass gives an account of its fix, and not of the task.
    const isFix = record.life.attempt > 1 && record.life.work !== undefined;
    Object.assign(record, event.report, {
      summary: (isFix && record.summary) || summary || record.summary,
      followUps: [...new Set([...record.followUps, ...followUps])],
    });
  } else advanceRecord(state, key, event, time);
}

function advanceRecord(state: RunState, key: string, event: LifeEvent, time: number): void {
  const record = recordOf(state, key);
  const before = record.life;
  const life = advance(before, event, rulesOf(state));
  if (life === before) return;
  record.life = life;
  record.note = event.type === "interrupted" ? event.reason : undefined;
  if (event.type === "started") record.status = "running";
  if (event.type === "interrupted" && record.status === "running") record.status = "killed";
  if (event.type === "built") record.paths = event.work.paths;
  if (event.type === "checked") {
    record.evidence = event.evidence;
    record.checkedCommit = event.work.paths.length > 0 ? event.work.commit : undefined;
  }
  if (event.type === "reviewed") {
    const { verdict } = event;
    record.verdicts.push(verdict);
    if (verdict.verdict === "PASS")
      record.followUps = [...new Set([...record.followUps, ...verdict.risks.slice(0, MAX_FOLLOW_UPS)])];
  }
  if (before.attempt === 1 && life.attempt === 2) {
    const { status, paths, keptRef } = record;
    record.firstAttempt = { status, paths, keptRef, reason: life.setback?.reason ?? null };
  }
  if (event.type === "landed") {
    record.isFresh = true;
    // A session may leave a task uncommitted, and then the same commit no longer stands for the same files.
    if (!event.sha && state.invocation?.driver === "session")
      Object.assign(state, { suite: undefined, rounds: state.rounds.map((round) => ({ ...round, tip: "" })) });
    state.commands = { ...state.commands, red: state.commands.red.filter((it) => !life.landing?.checks.includes(it)) };
  }
  const setback = life.setback === before.setback ? undefined : life.setback;
  if (record.activeAt !== undefined || setback)
    record.spans = [...(record.spans ?? []), { phase: before.phase, from: record.activeAt ?? time, to: time, setback }];
  if (record.activeAt !== undefined) {
    record.seconds = Math.round(record.seconds * 1000 + time - record.activeAt) / 1000;
    record.endedAt = time;
  }
  // A new number in the plan starts no work.
  if (event.type !== "listed" || record.activeAt !== undefined) record.activeAt = isUnderWay(life) ? time : undefined;
  record.startedAt ??= record.activeAt;
}

/** The commands that failed at the start, and that no task has turned green. */
export function stillRed({ commands }: RunState, baseline?: Baseline): CommandResult[] {
  return (baseline?.red ?? []).filter(({ command }) => commands.red.includes(command));
}
