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
import type { AddedTask, TaskRecord } from "../records/state.ts";
import { knownTasks, recordOf } from "../records/state.ts";
import { numberedCriteria } from "../task/acceptance.ts";
import type { PlanContext } from "../task/briefs.ts";
import { describeDecisions } from "../task/briefs.ts";
import type { EndStep, Round } from "../task/ending.ts";
import { endOfPlan, MAX_ROUNDS } from "../task/ending.ts";
import type { Life } from "../task/life.ts";
import { isDone } from "../task/life.ts";
import type { Plan, Task } from "../task/task.ts";
import { hasWording, matchTasks } from "../task/task.ts";
import { oneLine, shortTitle } from "../text.ts";
import { reconcileWithBranch, reopenOthersTicks } from "./reconcile.ts";
import type { TaskSource } from "./source.ts";
import { NO_PLAN, taskOfText } from "./source.ts";

/** How many tasks a session or an epic takes before the user must ask for more. */
export const DEFAULT_CEILING = 15;

export class Backlog {
  /** The source's own tasks, without repairs and those that were added to the run. */
  plan = NO_PLAN;
  private readonly tasks = new Map<string, Task>();
  private keysById = new Map<string, string>();
  private repairs: Task[] = [];
  private added: AddedTask[] = [];

  /** `branch.tip` is where the next task would land. */
  constructor(
    private readonly log: RunLog,
    readonly source: TaskSource,
    private readonly branch: { name: string; tip: string },
  ) {}

  /** Reads the plan for the first time, and finds out which of the tasks are on the branch. */
  async open(isExempt: (key: string) => boolean = () => false): Promise<this> {
    const isNew = this.log.state.keys.length === 0;
    await this.refresh();
    const keys = this.log.state.keys.filter((key) => !isExempt(key));
    if (isNew && this.source.ticks) await reopenOthersTicks(this.log, keys, this.branch.tip, this.source.ticks.path);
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
    const { added } = log.state;
    if (plan === this.plan && added === this.added && isDeepStrictEqual(repairs, this.repairs)) return;
    [this.plan, this.repairs, this.added] = [plan, repairs, added];

    const tasks = [...plan.tasks, ...new Map(repairs.map((it) => [it.id, it])).values(), ...added.map((it) => it.task)];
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
    const { id, after } = this.task(key);
    const waitsFor = this.added.find(({ task }) => task.id === id)?.waitsFor.filter((other) => this.has(other)) ?? [];
    const direct = [...after.flatMap((other) => this.keysById.get(other) ?? []), ...waitsFor];
    // In "1, 2, 3" with 2 dropped, 3 still follows 1.
    return [...new Set(direct.flatMap((it) => (this.log.life(it).phase === "dropped" ? this.needs(it) : it)))];
  }

  openNeeds(key: string): string[] {
    return this.needs(key).filter((other) => !isDone(this.log.life(other)));
  }

  /** Whether the source has it. Otherwise it is a repair, or was added to the run. */
  isPlanned(key: string): boolean {
    return this.plan.tasks.includes(this.tasks.get(key) as Task);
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
      if (this.openNeeds(key).length === 0) yield key;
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

  lives(): Life[] {
    return this.log.state.keys.map((key) => this.log.life(key));
  }

  landed(): string[] {
    return this.log.state.keys.filter((key) => this.log.life(key).phase === "landed");
  }

  /** The tasks whose change is on the branch. One that is being redone or checked again keeps its tick meanwhile. */
  onBranch(): string[] {
    return this.log.state.keys.filter((key) => {
      const { landing, redo, commits, label } = this.log.life(key);
      return landing || (redo && commits.at(-1)?.hash === label.hash);
    });
  }

  /** The files of the branch, merged with those of its base. Our ticks are made again afterwards, so they conflict with no edit. */
  async mergedWith(
    base: string,
    bases: string[],
    tip: string = this.branch.tip,
    ticked: string[] = this.onBranch(),
  ): Promise<{ files: string; conflicts: string[] }> {
    const { repo } = this.log.folder;
    const ours = await this.workBetween(bases[0] as string, tip);
    const { tree, conflicts } = await mergeCommits(repo, bases, ours.commit, base);
    const merged = await commitOf(repo, base, await changesBetween(repo, base, tree));
    return { conflicts, files: await this.withTicks(merged, ticked) };
  }

  /** The message of a task's commit. It says what was asked for: a worker's own account is written for a chat. */
  commitFacts(key: string, paths: string[], trailers: string[]): CommitFacts {
    const { evidence, life } = recordOf(this.log.state, key);
    const { isRefactor, ...task } = this.task(key);
    // A second commit for one task is about the note.
    const note = life.redo?.replaces === false && life.commits.length > 0 && life.notes.at(-1);
    const { title, summary } = note ? taskOfText(key, note) : task;
    const whole = note ? task.title : this.plan.title;
    const body = [summary, whole && whole !== title && `Part of "${whole}".`].filter(Boolean).join("\n\n");
    return { title, body, paths, trailers: [...consentTrailer(evidence?.findings ?? [], isRefactor), ...trailers] };
  }

  /** What every brief is told of the plan. A lone task has none. */
  context(forKey: string, builtAhead?: string): PlanContext | undefined {
    const { state } = this.log;
    const { title, goal, acceptance } = this.plan;
    if (state.keys.length === 1 && title === this.task(state.keys[0] as string).title && !goal) return undefined;
    const others = state.keys.filter((key) => key !== forKey);
    const records = others.map((key) => recordOf(state, key)).filter(({ life }) => life.phase !== "dropped");
    const isInPlace = (it: TaskRecord): boolean => isDone(it.life) || it === state.tasks.get(builtAhead ?? "");
    const line = ({ life: { label }, paths }: TaskRecord): string =>
      `${label.title}${paths.length > 0 ? ` (${listed(paths)})` : ""}`;
    const toCome = records.filter((it) => !isInPlace(it)).map(({ life }) => life.label.title);
    const decisions = others.flatMap((key) => describeDecisions(this.log.life(key)));
    return { title, goal, acceptance, done: records.filter(isInPlace).map(line), toCome, decisions };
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
