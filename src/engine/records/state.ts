// The events of a run, and all that is known of it once they are added up. It does no I/O.
import type { Verdict } from "../../agents/verdict.ts";
import { MAX_FOLLOW_UPS } from "../../agents/worker-reply.ts";
import type { Spend } from "../../clients/headless-client.ts";
import type { ExitCode } from "../../platform/errors.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import type { Evidence } from "../gate/evidence.ts";
import type { Round, SuiteResult } from "../task/ending.ts";
import type { Life, LifeEvent, Rules, Setback } from "../task/life.ts";
import { advance, DEFAULT_ATTEMPTS, isUnderWay, isWorkersFault, newLife } from "../task/life.ts";
import type { Task, TaskLabel } from "../task/task.ts";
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
  /** The run's own, for messages. */
  name?: string;
  pid?: number;
  command?: SavedCommand;
  /** The plan's file, from the top of the repository. */
  planPath?: string;
  branch: string;
  /** The run did not make its branch, and so never deletes it. */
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
  /** That agents were at work. */
  seconds?: number;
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

/** A command that is running, or something else that is being waited for. */
export interface CurrentStep {
  text: string;
  since: number;
}

/** A task that is not in the plan. `waitsFor` has the keys of the tasks that it follows. */
export interface AddedTask {
  task: Task;
  waitsFor: string[];
}

/** What CI has said of one commit. `passed` has no failure but those that are `excused`. */
export interface CiResult {
  commit: string;
  outcome: "passed" | "failed" | "none ran";
  /** Such as "lint fails on main too". */
  excused: string[];
}

/** Where the branch has been published. */
export interface Delivery {
  /** It is recorded before the push, which a kill may then prevent, and again once it `isDone`. */
  pushed?: { commit: string; time: number; isDone?: boolean };
  /** `isOurs` means that the run opened it, and so writes its text. */
  pullRequest?: { number: number; url: string; isOurs: boolean };
  ci?: CiResult;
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
  /** What its earlier commits changed. */
  landedPaths?: string[];
  /** Its workers' models in order, each with why it is not the usual one. */
  models?: { model: string; why?: string }[];
  /** Whether its first worker's change landed as it was. Unknown until that is settled. */
  passedFirst?: boolean;
  /** Its review thread has our reply. */
  isRepliedTo?: boolean;
  activity?: CurrentStep;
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
      facts: Partial<
        Pick<TaskRecord, "note" | "keptRef" | "filed" | "session" | "followUps" | "evidence" | "isRepliedTo">
      >;
    }
  /** From the records of an earlier release. */
  | { type: "imported"; record: TaskRecord }
);

interface Launch {
  payer: string;
  role: string;
  /** Or else the name of the client, if that chooses the model. */
  model?: string;
}

export interface Decision {
  task: string;
  before: string;
  after: string;
}

export type RunEvent =
  | TaskEvent
  | { type: "began"; invocation: RunInvocation; commands: GateCommands }
  /** The project's commands have been tried, and can run. */
  | { type: "tried"; commands: GateCommands }
  | { type: "planned"; title: string; goal: string; keys: string[]; passedOver?: string[] }
  /** The branch has all of the base up to `tip`. */
  | { type: "based"; ref?: string; tip: string }
  /** A launch is written down before it starts. One that the API turned away is refunded. */
  | ({ type: "launched"; why?: string } & Launch)
  | ({ type: "replied"; spend?: Spend; seconds?: number; isRefunded?: boolean } & Launch)
  /** `task` is a key, and absent for a step of the whole run. With no `text`, that step is over. */
  | { type: "doing"; task?: string; text?: string }
  | ({ type: "added" } & AddedTask)
  /** An added task is no longer needed, as when its thread was resolved. */
  /** A merge commit that the run made. */
  | { type: "merged"; sha: string }
  | { type: "withdrawn"; id: string }
  /** The user's redo or drop of a task turned the files of `before` into those of `after`. */
  | ({ type: "decided" } & Decision)
  /** A request in the inbox has been taken up, or refused. */
  | { type: "handled"; request: string; refusal?: string }
  | ({ type: "delivered" } & Delivery)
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
  added: AddedTask[];
  decisions: Decision[];
  /** The commits that are just as we made them, and so ours to rewrite. */
  made: Set<string>;
  delivery: Delivery;
  activity?: CurrentStep;
  /** In all, by who it was for, by role and by model. */
  spend: SpendTotals;
  spendByPayer: Map<string, SpendTotals>;
  spendByRole: Map<string, SpendTotals>;
  spendByModel: Map<string, SpendTotals>;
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
    added: [],
    decisions: [],
    made: new Set(),
    delivery: {},
    spend: NO_SPEND,
    spendByPayer: new Map(),
    spendByRole: new Map(),
    spendByModel: new Map(),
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
      for (const record of state.tasks.values())
        record.isFresh = record.activeAt = record.activity = record.note = undefined;
      const origin = state.origin ?? invocation.baseTip;
      const fresh = { isTried: false, warnings: [], suite: undefined, result: undefined, activity: undefined };
      return { invocation, commands, origin, delivery: { ...state.delivery, ci: undefined }, ...fresh };
    }
    case "tried":
      return { commands: event.commands, isTried: true, activity: undefined };
    case "planned":
      return { title: event.title, goal: event.goal, keys: event.keys, passedOver: event.passedOver ?? [] };
    case "based":
      return { invocation: state.invocation && { ...state.invocation, baseRef: event.ref, baseTip: event.tip } };
    case "launched":
    case "replied": {
      const { spendByPayer, spendByRole, spendByModel } = state;
      if (event.model) spendByModel.set(event.model, plus(spendByModel.get(event.model), event));
      if (event.type === "launched" && event.role === "implementer") noteModel(state.tasks.get(event.payer), event);
      spendByPayer.set(event.payer, plus(spendByPayer.get(event.payer), event));
      spendByRole.set(event.role, plus(spendByRole.get(event.role), event));
      return { spend: plus(state.spend, event) };
    }
    case "doing": {
      const activity = event.text === undefined ? undefined : { text: event.text, since: state.updatedAt };
      Object.assign(state.tasks.get(event.task ?? "") ?? state, { activity });
      return {};
    }
    case "added":
      return { added: [...state.added.filter(({ task }) => task.id !== event.task.id), event] };
    case "withdrawn":
      return { added: state.added.filter(({ task }) => task.id !== event.id) };
    case "merged":
      state.made.add(event.sha);
      return {};
    case "decided":
      return { decisions: [...state.decisions, event] };
    case "delivered": {
      const { type: _, ...facts } = event;
      return { delivery: { ...state.delivery, ...facts } };
    }
    case "suite":
      return { suite: event, activity: undefined };
    case "judged":
      return { rounds: [...state.rounds, event.round], activity: undefined };
    case "warned":
      return { warnings: [...state.warnings, event.text] };
    case "saved":
      return { saved: { ...state.saved, [event.name]: event.value } };
    case "cleared":
      return { ...emptyState(), origin: undefined, invocation: undefined, result: undefined };
    case "ended":
      for (const record of state.tasks.values()) record.activeAt = record.activity = undefined;
      return { result: event.result, activity: undefined };
    case "handled":
    case "said":
    case "waiting":
      return {};
  }
}

function noteModel(record: TaskRecord | undefined, { model, why }: { model?: string; why?: string }): void {
  if (record && model && record.models?.at(-1)?.model !== model)
    record.models = [...(record.models ?? []), { model, why }];
}

function plus(totals = NO_SPEND, event: Extract<RunEvent, { type: "launched" | "replied" }>): SpendTotals {
  if (event.type === "launched") return { ...totals, calls: totals.calls + 1 };
  const { spend, isRefunded } = event;
  return sumOfSpend(totals, { ...spend, calls: isRefunded ? -1 : 0, seconds: event.seconds });
}

export function newRecord(life: Life): TaskRecord {
  return { life, status: "no_status", paths: [], followUps: [], verdicts: [], seconds: 0 };
}

function applyToTask(state: RunState, event: TaskEvent, time: number): void {
  const { key } = event;
  if (event.type === "imported") {
    state.tasks.set(key, event.record);
    for (const { sha } of event.record.life.commits) state.made.add(sha);
  } else if (event.type === "listed" && !state.tasks.has(key)) state.tasks.set(key, newRecord(newLife(event.label)));
  else if (event.type === "noted") Object.assign(recordOf(state, key), event.facts);
  else if (event.type === "worked") {
    const record = recordOf(state, key);
    const { followUps, summary } = event.report;
    // A fix pass gives an account of its fix, and not of the task.
    const { attempt, work, redo } = record.life;
    const isFix = redo !== undefined || (attempt > 1 && work !== undefined);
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
  if (event.type !== "listed" && event.type !== "moved") record.activity = undefined;
  if (event.type === "moved" && event.to) state.made.add(event.to);
  if (life.setback !== before.setback && isWorkersFault(life.setback)) record.passedFirst ??= false;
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
    record.passedFirst ??= true;
    if (event.sha) state.made.add(event.sha);
    const earlierPaths = life.commits.length > (event.sha ? 1 : 0) ? (record.landedPaths ?? []) : [];
    record.paths = record.landedPaths = [...new Set([...earlierPaths, ...record.paths])];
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

export function sumOfSpend(a: SpendTotals, b: SpendTotals): SpendTotals {
  const sum = (field: keyof SpendTotals): number | undefined =>
    a[field] === undefined && b[field] === undefined
      ? undefined
      : Number(((a[field] ?? 0) + (b[field] ?? 0)).toFixed(6));
  const tokens = { inputTokens: sum("inputTokens"), outputTokens: sum("outputTokens") };
  return { calls: a.calls + b.calls, seconds: sum("seconds"), ...tokens, costUsd: sum("costUsd") };
}
