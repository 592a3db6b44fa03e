// A source's tasks beside the log's: which is which, which may start, and how the plan ends. Both drivers work from it.
import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { listed } from "../../platform/output.ts";
import { consentTrailer } from "../gate/evidence.ts";
import type { Change } from "../git/commits.ts";
import { changesBetween, commitOf } from "../git/commits.ts";
import { mergeCommits } from "../git/merge.ts";
import type { CommitFacts } from "../git/message.ts";
import type { Work } from "../git/work.ts";
import { workOf } from "../git/work.ts";
import type { RunLog } from "../records/log.ts";
import type { TaskRecord } from "../records/state.ts";
import { knownTasks, recordOf } from "../records/state.ts";
import { numberedCriteria } from "../task/acceptance.ts";
import type { PlanContext } from "../task/briefs.ts";
import type { EndStep, Round } from "../task/ending.ts";
import { endOfPlan, MAX_ROUNDS } from "../task/ending.ts";
import { isDone } from "../task/life.ts";
import type { Plan, Task } from "../task/task.ts";
import { hasWording, matchTasks } from "../task/task.ts";
import { oneLine, shortTitle } from "../text.ts";
import { reconcileWithBranch } from "./reconcile.ts";
import type { TaskSource } from "./source.ts";
import { NO_PLAN } from "./source.ts";

/** How many tasks a session or an epic takes before the user must ask for more. */
export const DEFAULT_CEILING = 15;

export class Backlog {
  /** The source's own tasks, without repairs. */
  plan = NO_PLAN;
  private readonly tasks = new Map<string, Task>();
  private keysById = new Map<string, string>();
  private repairs: Task[] = [];

  /** `branch.tip` is where the next task would land. */
  constructor(
    private readonly log: RunLog,
    readonly source: TaskSource,
    private readonly branch: { name: string; tip: string },
  ) {}

  /** Reads the plan for the first time, and finds out which of the tasks are on the branch. */
  async open(isExempt: (key: string) => boolean = () => false): Promise<this> {
    await this.refresh();
    const keys = this.log.state.keys.filter((key) => !isExempt(key));
    const tasks = new Map(keys.map((key) => [key, this.task(key)]));
    await reconcileWithBranch(this.log, this.branch, tasks, {
      planPath: this.source.ticks?.path,
      isShared: this.plan.schedule !== undefined,
    });
    await this.refresh();
    return this;
  }

  /** Reads the plan again, and records how it differs. */
  async refresh(): Promise<void> {
    const { log } = this;
    const plan = await this.source.read();
    const repairs = this.roundsOf(plan).flatMap((round) =>
      round.repair && this.isInForce(round, plan) ? round.repair : [],
    );
    if (plan === this.plan && isDeepStrictEqual(repairs, this.repairs)) return;
    [this.plan, this.repairs] = [plan, repairs];

    const tasks = [...plan.tasks, ...new Map(repairs.map((it) => [it.id, it])).values()];
    const matches = matchTasks(knownTasks(log.state), tasks);
    this.keysById = new Map();
    for (const task of tasks) {
      const key = matches.get(task) ?? this.unusedKey(task.id);
      const { id, title, hash, isTicked = false, noRetry = false } = task;
      const label = { id, title, hash, isTicked, noRetry };
      const earlier = log.state.tasks.get(key)?.life.label;
      this.tasks.set(key, task);
      this.keysById.set(id, key);
      if (!isDeepStrictEqual(label, earlier))
        log.record({ type: "listed", key, label, isEdited: earlier && !hasWording(task, earlier.hash) });
    }
    const skipped = (plan.passedOver ?? []).map(({ line, text }) => `line ${line}: ${shortTitle(text, 80)}`);
    const outline = { title: plan.title, goal: plan.goal, keys: [...this.keysById.values()], passedOver: skipped };
    const { title, goal, keys, passedOver } = log.state;
    if (!isDeepStrictEqual(outline, { title, goal, keys, passedOver })) log.record({ type: "planned", ...outline });
  }

  private unusedKey(id: string): string {
    let key = id;
    for (let number = 2; this.log.state.tasks.has(key); number++) key = `${id}_${number}`;
    return key;
  }

  /** As it was last read. Undefined only for one that left the plan before this process began. */
  find(key: string): Task | undefined {
    const task = this.tasks.get(key);
    return task && this.log.life(key).mayBeEmpty ? { ...task, allowEmpty: true } : task;
  }

  task(key: string): Task {
    return this.find(key) as Task;
  }

  has(key: string): boolean {
    return this.keysById.get(this.log.life(key).label.id) === key;
  }

  /** The keys of the tasks that `key` waits for, done or not. */
  needs(key: string): string[] {
    return this.task(key).after.flatMap((id) => this.keysById.get(id) ?? []);
  }

  /** Why a task is not ours to start, if something other than its dependencies keeps it back. */
  hold(key: string): string | undefined {
    const { session } = recordOf(this.log.state, key);
    if (session && existsSync(session)) return `in flight in a session in ${session}`;
    const { id } = this.task(key);
    const { schedule } = this.plan;
    return schedule?.ready.includes(id) ? undefined : schedule?.holds.get(id);
  }

  /** The tasks that have a step to take and wait for nothing, most urgent first. */
  *ready(): Generator<string> {
    const { log } = this;
    const urgent = (this.plan.schedule?.ready ?? []).flatMap((id) => this.keysById.get(id) ?? []);
    for (const key of new Set([...urgent, ...log.state.keys])) {
      const life = log.life(key);
      if (isDone(life) || life.phase === "parked" || this.hold(key)) continue;
      if (this.needs(key).every((other) => isDone(log.life(other)))) yield key;
    }
  }

  /** `commit`, with these tasks ticked if the branch has the plan. */
  async withTicks(commit: string, keys: string[]): Promise<string> {
    return commitOf(this.log.folder.repo, commit, (await this.source.ticks?.add(commit, keys)) ?? []);
  }

  /** `changes` to `commit`, without any tick that they make. */
  async withoutTicks(commit: string, changes: Change[]): Promise<Change[]> {
    return (await this.source.ticks?.strip(commit, changes)) ?? changes;
  }

  /** What `to` adds to `from`, without ticks. */
  async workBetween(from: string, to: string): Promise<Work> {
    const { repo } = this.log.folder;
    return workOf(repo, from, await this.withoutTicks(from, await changesBetween(repo, from, to)));
  }

  landed(): string[] {
    return this.log.state.keys.filter((key) => this.log.life(key).phase === "landed");
  }

  /** The files of the branch, merged with those of its base. Our ticks are made again afterwards, so they conflict with no edit. */
  async mergedWith(base: string, bases: string[]): Promise<{ files: string; conflicts: string[] }> {
    const { repo } = this.log.folder;
    const ours = await this.workBetween(bases[0] as string, this.branch.tip);
    const { tree, conflicts } = await mergeCommits(repo, bases, ours.commit, base);
    const merged = await commitOf(repo, base, await changesBetween(repo, base, tree));
    return { conflicts, files: await this.withTicks(merged, this.landed()) };
  }

  /** The message of a task's commit. It says what was asked for: a worker's own account is written for a chat. */
  commitFacts(key: string, paths: string[], trailers: string[]): CommitFacts {
    const { title, summary, isRefactor } = this.task(key);
    const plan = this.plan.title;
    const body = [summary, plan && plan !== title && `Part of "${plan}".`].filter(Boolean).join("\n\n");
    const { evidence } = recordOf(this.log.state, key);
    return { title, body, paths, trailers: [...consentTrailer(evidence?.findings ?? [], isRefactor), ...trailers] };
  }

  /** What every brief is told of the plan. A lone task has none. */
  context(forKey: string): PlanContext | undefined {
    const { state } = this.log;
    const { title, goal, acceptance } = this.plan;
    if (state.keys.length === 1 && title === this.task(state.keys[0] as string).title && !goal) return undefined;
    const records = state.keys.filter((key) => key !== forKey).map((key) => recordOf(state, key));
    const line = ({ life: { label }, paths }: TaskRecord): string =>
      `${label.title}${paths.length > 0 ? ` (${listed(paths)})` : ""}`;
    const toCome = records.filter(({ life }) => !isDone(life)).map(({ life }) => life.label.title);
    return { title, goal, acceptance, done: records.filter(({ life }) => isDone(life)).map(line), toCome };
  }

  /** The rounds that judged the criteria which the plan has now. */
  private roundsOf(plan: Plan): Round[] {
    const texts = (criteria: { criterion: string }[]): string => criteria.map((it) => oneLine(it.criterion)).join("\n");
    return this.log.state.rounds.filter(({ criteria }) => texts(criteria) === texts(numberedCriteria(plan)));
  }

  private isRepaired({ repair }: Round): boolean {
    const life = repair && this.log.state.tasks.get(repair.id)?.life;
    return life?.landing !== undefined && life.label.hash === repair?.hash;
  }

  /** A repair is a task once it has landed, or while the judgement that asks for it holds and a round is left. */
  private isInForce(round: Round, plan: Plan): boolean {
    return this.isRepaired(round) || (round === this.standingRound(plan) && this.repairCount(plan) + 1 < MAX_ROUNDS);
  }

  private repairCount(plan: Plan): number {
    return this.roundsOf(plan).filter((round) => this.isRepaired(round)).length;
  }

  private standingRound(plan: Plan): Round | undefined {
    return this.roundsOf(plan).findLast((round) => round.tip === this.branch.tip && !this.isRepaired(round));
  }

  /** What is to be done now that no task is ready or in flight. */
  ending(): EndStep {
    const { keys, commands, suite } = this.log.state;
    const { plan } = this;
    if (plan.schedule && plan.tasks.length === 0)
      return { step: "blocked", reason: `"${plan.title}" has no children. Break it into tasks first` };
    return endOfPlan({
      tasks: keys.map((key) => ({ life: this.log.life(key), hold: this.hold(key) })),
      hasCriteria: plan.acceptance.length > 0,
      repairs: this.repairCount(plan),
      round: this.standingRound(plan),
      suite: commands.suite.length === 0 ? null : suite?.commit === this.branch.tip ? suite : undefined,
    });
  }
}
