import { type Bead, isBlocked, isClosed, isEpic, type Tracker } from "../../trackers/beads/tracker.ts";

export interface Survey {
  /** Every bead below the epic, and those of them that are not closed. */
  all: Bead[];
  open: Bead[];
  /** Those with no open bead below them: nested epics to close, work that was interrupted, then ready work. */
  next: Bead[];
  /** The ids of the beads that have children. */
  parents: Set<string>;
}

/** Any other status, such as `deferred`, puts a bead and all below it on hold. */
const LIVE = ["open", "in_progress", "closed"];

/** Walks an epic afresh at each step, since people and workers may change it meanwhile. */
export class Surveyor {
  /** Beads seen to have no children. Asking again at every step would cost a call for each. */
  private readonly leaves = new Set<string>();

  constructor(
    private readonly tracker: Tracker,
    private readonly epic: string,
    private readonly isOurs: (bead: Bead) => boolean,
  ) {}

  async survey(): Promise<Survey> {
    const all = new Map<string, Bead>();
    const parents = new Set<string>();
    const barred = new Set<string>();
    const ready: string[] = [];
    /** Returns whether anything below `id` is open. A closed bead may have open children. */
    const visit = async (id: string, onHold: boolean): Promise<boolean> => {
      const children = this.leaves.has(id) ? [] : await this.tracker.children(id);
      (children.length > 0 ? parents : this.leaves).add(id);
      let busy = !children.every(isClosed);
      if (busy) ready.push(...(await this.tracker.ready(id)).map((bead) => bead.id));
      for (const child of children) {
        if (all.has(child.id) || child.id === this.epic) continue;
        all.set(child.id, child);
        busy = (await visit(child.id, onHold || !LIVE.includes(child.status))) || busy;
      }
      if (busy || onHold) barred.add(id);
      return busy;
    };
    await visit(this.epic, false);

    const open = [...all.values()].filter((bead) => !isClosed(bead));
    const emptied = open.filter((bead) => isEpic(bead) && parents.has(bead.id));
    const interrupted = open.filter(({ status }) => status === "in_progress");
    const work = [...interrupted, ...ready.flatMap((id) => all.get(id) ?? [])].filter((bead) => !isEpic(bead));
    const next = [...new Set([...emptied, ...work])].filter((bead) => !barred.has(bead.id) && this.isOurs(bead));
    return { all: [...all.values()], open, parents, next };
  }

  /** The first bead that is still free, in full. `bd ready` has no say on one that is in progress, so it may be blocked. */
  async pick({ next }: Survey): Promise<Bead | undefined> {
    for (const { id } of next) {
      const bead = await this.tracker.show(id);
      if (!isClosed(bead) && !isBlocked(bead) && this.isOurs(bead)) return bead;
    }
    return undefined;
  }
}
