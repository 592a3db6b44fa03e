import { type Bead, isClosed, isEpic, type Tracker } from "../../trackers/beads/tracker.ts";
import { listed } from "../gate/scope.ts";
import { isDone } from "../records.ts";
import type { Run } from "../run.ts";
import type { Survey } from "./epic-reader.ts";

interface Claim {
  /** Where the branch was. */
  tip: string;
  /** Whom the bead goes back to. */
  assignee: string;
  /** The name that bd gave the claim. */
  holder?: string;
}

interface State {
  claims: Record<string, Claim>;
  /** The status of each bead that was open when the task in flight began. */
  watched: Record<string, string>;
  /** The epic was open, and has not passed the final suite since. */
  guardsEpic?: boolean;
}

const FILE = "custody.json";

/** What a run owes the tracker. Each debt is saved before it arises, so the next run can settle it after a kill. */
export class Custody {
  private readonly state: State;

  constructor(
    private readonly run: Run,
    private readonly tracker: Tracker,
    /** The assignees that stand for the user. */
    private readonly names: (string | undefined)[],
  ) {
    this.state = run.parts.store.read(FILE) ?? { claims: {}, watched: {} };
  }

  private save(fields: Partial<State> = {}): void {
    this.run.parts.store.write(FILE, Object.assign(this.state, fields));
  }

  claimOn(id: string): Claim | undefined {
    return this.state.claims[id];
  }

  isOurs({ id, assignee }: Bead): boolean {
    const claim = this.claimOn(id);
    return this.names.includes(assignee) || (claim !== undefined && (claim.holder ?? assignee) === assignee);
  }

  /** Takes a bead, or takes it up again. */
  async claim(bead: Bead, { open }: Survey): Promise<void> {
    const resumed = bead.status === "in_progress";
    const claim = this.claimOn(bead.id) ?? { tip: this.run.parts.branch.tip, assignee: resumed ? "" : bead.assignee };
    this.state.claims[bead.id] = claim;
    const others = open.filter(({ id }) => id !== bead.id);
    this.save({ watched: Object.fromEntries(others.map(({ id, status }) => [id, status])) });
    try {
      claim.holder = resumed ? bead.assignee : await this.tracker.claim(bead);
      this.names.push(claim.holder);
      this.save();
    } catch (error) {
      // Someone else may have been quicker.
      this.forget(bead.id);
      throw error;
    }
  }

  /** This also reopens a bead that its own worker closed. */
  async release(id: string): Promise<void> {
    const claim = this.claimOn(id);
    if (claim) await this.tracker.restore(id, "open", claim.assignee);
    this.forget(id);
  }

  async close(id: string, reason: string): Promise<void> {
    await this.tracker.close(id, reason);
    this.forget(id);
  }

  private forget(id: string): void {
    delete this.state.claims[id];
    this.save();
  }

  /** Squares a killed run's claims with what has become of their beads. Returns whether it reopened any. */
  async recover(survey: Survey): Promise<boolean> {
    let reopened = await this.reopenStrays(survey);
    for (const id of Object.keys(this.state.claims)) {
      const bead = survey.all.find((it) => it.id === id);
      const record = this.run.saved(id);
      const isHeld = bead !== undefined && this.isOurs(bead);
      if (isHeld && isClosed(bead) && !(record && isDone(record))) {
        this.run.warn(`${id} was closed before its work had landed, so it is taken up again.`);
        await this.tracker.restore(id, "in_progress", bead.assignee);
        reopened = true;
      } else if (!isHeld || bead.status !== "in_progress") this.forget(id);
    }
    return reopened;
  }

  /** Agents can reach `bd`, and what they close has no reviewed commit. Another person's bead is theirs to close. */
  async reopenStrays({ all }: Survey): Promise<boolean> {
    const { watched } = this.state;
    const present = new Set(all.map(({ id }) => id));
    const gone = Object.keys(watched).filter((id) => !present.has(id));
    if (gone.length > 0) this.run.end("stopped", `${listed(gone)} left the epic while another bead was in flight`);
    const strays = all.filter((bead) => watched[bead.id] && isClosed(bead) && this.isOurs(bead));
    for (const { id, assignee } of strays) await this.tracker.restore(id, watched[id] as string, assignee);
    const tasks = strays.filter((bead) => !isEpic(bead)).map(({ id }) => id);
    if (tasks.length > 0) {
      this.run.warn(`Reopened ${listed(tasks)}, closed with no reviewed commit. If that was you, close it again.`);
      this.run.end("stopped", `${listed(tasks)} got closed while another bead was in flight`);
    }
    this.save({ watched: {} });
    return strays.length > 0;
  }

  /** Some releases of bd close an epic along with its last child. That stands only if `drain` ends well. */
  async guardEpic(epic: Bead, drain: () => Promise<void>): Promise<void> {
    if (!isClosed(epic)) this.save({ guardsEpic: true });
    try {
      await drain();
    } catch (error) {
      const now = await this.tracker.show(epic.id);
      if (this.state.guardsEpic && isClosed(now)) await this.tracker.restore(epic.id, "open", now.assignee);
      this.save({ guardsEpic: false });
      throw error;
    }
    this.save({ guardsEpic: false });
  }
}
