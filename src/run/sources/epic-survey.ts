import type { Bead, Tracker } from "../../beads/tracker.ts";

export interface Survey {
  /** Every bead below the epic that is not closed. */
  open: Bead[];
  /** Those with no open bead below them, and nothing to wait for: work that was interrupted, then ready work. */
  next: Bead[];
  /** The ids of the beads that have children. */
  parents: Set<string>;
}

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
    const open = new Map<string, Bead>();
    const parents = new Set<string>();
    const busy = new Set<string>();
    const ready: string[] = [];
    const visit = async (id: string): Promise<void> => {
      const children = this.leaves.has(id) ? [] : await this.tracker.children(id);
      (children.length > 0 ? parents : this.leaves).add(id);
      const unclosed = children.filter(({ status }) => status !== "closed");
      if (unclosed.length === 0) return;
      busy.add(id);
      ready.push(...(await this.tracker.ready(id)).map((bead) => bead.id));
      for (const child of unclosed) {
        if (open.has(child.id) || child.id === this.epic) continue;
        open.set(child.id, child);
        await visit(child.id);
      }
    };
    await visit(this.epic);

    const beads = [...open.values()];
    const isGroup = (bead: Bead): boolean => bead.issue_type === "epic";
    const emptied = beads.filter((bead) => isGroup(bead) && parents.has(bead.id));
    const interrupted = beads.filter((bead) => bead.status === "in_progress");
    const work = [...interrupted, ...ready.flatMap((id) => open.get(id) ?? [])].filter(
      (bead) => !isGroup(bead) && this.isOurs(bead),
    );
    return { open: beads, parents, next: [...new Set([...emptied, ...work])].filter(({ id }) => !busy.has(id)) };
  }
}
