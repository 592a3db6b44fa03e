// A plan in a tracker that other people share. Its tasks are claimed and closed there, and may change at any time.
import { errorMessage } from "../../platform/errors.ts";
import { listed } from "../../platform/output.ts";
import type { PlanState, SharedPlan, TrackedStatus, TrackedTask } from "../../trackers/tracker.ts";
import type { RunLog } from "../records/log.ts";
import { recordOf } from "../records/state.ts";
import type { Plan } from "../task/task.ts";
import { oneLine } from "../text.ts";
import type { TaskSource } from "./source.ts";
import { taskOfTracked } from "./source.ts";

/** Saved before each change to the tracker, so that the next invocation can put it right after a kill. */
export interface Claims {
  /** By task: whom it goes back to, and the name that the tracker gave our claim. */
  claims: Record<string, { assignee: string; holder?: string }>;
  /** The status of each other task that was open when those in flight began. */
  watched: Record<string, TrackedStatus>;
  /** The plan itself was open, and the run has not finished since. */
  keepsPlanOpen?: boolean;
}

export const CLAIMS = "claims";

/** Its tasks are named, so a task's key is its id. */
export class EpicSource implements TaskSource {
  /** Absent once we have changed the tracker. Asking it is slow, so it is not asked again before that. */
  private last?: { state: PlanState; plan: Plan };

  constructor(
    private readonly log: RunLog,
    private readonly tracked: SharedPlan,
  ) {}

  private get saved(): Claims {
    return (this.log.state.saved[CLAIMS] as Claims | undefined) ?? { claims: {}, watched: {} };
  }

  private save(fields: Partial<Claims>): void {
    this.log.record({ type: "saved", name: CLAIMS, value: { ...this.saved, ...fields } });
  }

  private forget(id: string): void {
    const { [id]: _claim, ...claims } = this.saved.claims;
    const { [id]: _status, ...watched } = this.saved.watched;
    this.save({ claims, watched });
  }

  private isOurs({ id, assignee, isForOthers }: TrackedTask): boolean {
    const claim = this.saved.claims[id];
    return !isForOthers || (claim !== undefined && (claim.holder ?? assignee) === assignee);
  }

  private async reading(): Promise<{ state: PlanState; plan: Plan }> {
    if (this.last) return this.last;
    const state = await this.tracked.read();
    const { claims, watched } = this.saved;
    const own = state.tasks.filter(({ kind }) => kind !== "group");
    const tasks = own.map((it) => {
      // Whoever closed it while we were at work may have been an agent.
      const isTicked = it.status === "done" && !((it.id in claims || it.id in watched) && this.isOurs(it));
      const task = taskOfTracked(it, this.log.state);
      // An edit of a closed task asks for no work until someone reopens it.
      const hash = (isTicked && this.log.state.tasks.get(it.id)?.life.label.hash) || task.hash;
      return { ...task, hash, isNamed: true, isTicked };
    });
    for (const { id, status } of own) {
      const isLanded = this.log.state.tasks.get(id)?.life.phase === "landed";
      if (isLanded && status !== "done" && !(id in claims)) this.log.record({ type: "reopened", key: id });
    }
    const schedule = {
      ready: state.ready.filter((it) => this.isOurs(it)).map(({ id }) => id),
      holds: new Map(own.map(({ id, status, assignee }) => [id, `${status}${assignee && `, with ${assignee}`}`])),
    };
    const { title, context: goal, acceptance } = state;
    this.last = { state, plan: { title, goal, acceptance, tasks, schedule } };
    return this.last;
  }

  async read(): Promise<Plan> {
    return (await this.reading()).plan;
  }

  async begin(): Promise<string | undefined> {
    const { own } = this.tracked;
    if (own && !(await own.isClosed())) this.save({ keepsPlanOpen: true });
    const { state } = await this.reading();
    const stop = await this.reopenUnreviewed(state, false);
    for (const id of Object.keys(this.saved.claims)) {
      const task = state.tasks.find((it) => it.id === id);
      if (!task || !this.isOurs(task)) this.forget(id);
      else if (this.log.life(id).phase === "landed") await this.close(id, task.status === "done");
      else if (stop) await this.release(id);
      else if (task.status === "done") {
        this.log.warn(`${id} was closed before its work had landed, so it is taken up again.`);
        await this.tracked.restore(id, "claimed", task.assignee);
      } else if (task.status !== "claimed") this.forget(id);
      this.last = undefined;
    }
    for (const { id, assignee } of state.tasks.filter((it) => it.status === "done" && this.isLost(it.id))) {
      this.log.warn(`Reopened ${id}, since its change is no longer on the branch.`);
      await this.tracked.restore(id, "open", assignee);
      this.last = undefined;
    }
    await this.closeFinishedGroups();
    return stop;
  }

  private isLost(id: string): boolean {
    return this.log.state.tasks.get(id)?.life.hasStaleTick === true && !(id in this.saved.claims);
  }

  async take(id: string): Promise<void> {
    const { tasks } = (await this.reading()).state;
    const task = tasks.find((it) => it.id === id) as TrackedTask;
    const claim = this.saved.claims[id] ?? { assignee: task.status === "claimed" ? "" : task.assignee };
    const claims = { ...this.saved.claims, [id]: claim };
    const others = tasks.filter((it) => it.status !== "done" && !(it.id in claims));
    this.save({ claims, watched: Object.fromEntries(others.map((it) => [it.id, it.status])) });
    try {
      this.save({ claims: { ...claims, [id]: { ...claim, holder: await this.tracked.claim(task) } } });
    } catch (error) {
      // Someone else may have been quicker.
      this.forget(id);
      throw error;
    }
  }

  async settle(id: string): Promise<string | undefined> {
    const hasLanded = this.log.life(id).phase === "landed";
    if (!hasLanded) await this.release(id);
    const isAnyInFlight = Object.keys(this.saved.claims).some((other) => other !== id);
    const stop = await this.reopenUnreviewed(await this.tracked.read(), isAnyInFlight);
    await (hasLanded ? this.close(id) : this.fileFollowUps(id));
    this.last = undefined;
    await this.closeFinishedGroups();
    return stop;
  }

  /** Some trackers close a plan along with its last task. That stands only if the run has finished. */
  async end(isFinished: boolean): Promise<string[]> {
    const { own } = this.tracked;
    if (!own) return [];
    const isClosed = await own.isClosed();
    if (!isFinished && this.saved.keepsPlanOpen && isClosed) await own.reopen();
    this.save({ keepsPlanOpen: false });
    return isFinished && !isClosed ? [own.closeCommand] : [];
  }

  /** This also reopens a task that its own worker closed. */
  private async release(id: string): Promise<void> {
    const claim = this.saved.claims[id];
    if (claim) await this.tracked.restore(id, "open", claim.assignee);
    this.forget(id);
  }

  private async close(id: string, isClosedAlready = false): Promise<void> {
    const { commits, landing } = this.log.life(id);
    const result = commits.length > 0 ? `Committed as ${commits.at(-1)?.sha.slice(0, 12)}` : "Closed with no commit";
    const reason = `${result} on ${this.log.state.invocation?.branch}${landing?.isReviewed ? ", after a review" : ""}`;
    await this.fileFollowUps(id);
    if (!isClosedAlready) await this.tracked.close(id, reason);
    this.forget(id);
  }

  private async closeFinishedGroups(): Promise<void> {
    const groups = (await this.reading()).state.ready.filter((it) => it.kind === "group" && this.isOurs(it));
    if (groups.length === 0) return;
    for (const { id } of groups) await this.tracked.close(id, "All of its children are closed");
    this.last = undefined;
    await this.closeFinishedGroups();
  }

  /** Side work that cannot be filed is still in the report, and must not keep its task open. */
  private async fileFollowUps(key: string): Promise<void> {
    try {
      const filed = await this.tracked.fileFollowUps?.(recordOf(this.log.state, key).followUps.map(oneLine), key);
      if (filed?.length) this.log.record({ type: "noted", key, facts: { filed } });
    } catch (error) {
      this.log.warn(`The follow-ups of ${key} are not all filed: ${errorMessage(error)}`);
    }
  }

  /** An agent may be able to reach the tracker, and what it closes has no reviewed commit. Others close their own tasks. */
  private async reopenUnreviewed({ tasks }: PlanState, keepWatching: boolean): Promise<string | undefined> {
    const { watched } = this.saved;
    const present = new Set(tasks.map(({ id }) => id));
    const gone = Object.keys(watched).filter((id) => !present.has(id));
    const closed = tasks.filter((task) => watched[task.id] && task.status === "done" && this.isOurs(task));
    for (const { id, assignee } of closed) await this.tracked.restore(id, watched[id] as TrackedStatus, assignee);
    if (closed.length > 0) this.last = undefined;
    if (!keepWatching) this.save({ watched: {} });
    const unreviewed = closed.filter(({ kind }) => kind !== "group").map(({ id }) => id);
    if (unreviewed.length > 0)
      this.log.warn(`Reopened ${listed(unreviewed)}, closed with no reviewed commit. If that was you, close it again.`);
    if (gone.length > 0) return `${listed(gone)} left the epic while another task was in flight`;
    return unreviewed.length > 0 ? `${listed(unreviewed)} got closed while another task was in flight` : undefined;
  }
}
