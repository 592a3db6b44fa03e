import { type Bead, isClosed, isEpic, NO_LIMIT, readBeads, showBead } from "./beads.ts";

export interface EpicTree {
  /** Every bead below the epic. */
  all: Bead[];
  /** Those with no open bead below them: nested epics to close, work that was interrupted, then ready work. */
  ready: Bead[];
  /** The ids of the beads that have children. */
  parents: Set<string>;
}

/** Any other status, such as `deferred`, puts a bead and all below it on hold. */
const LIVE = ["open", "in_progress", "closed"];

/** bd puts the newest first among equals, which would reverse a plan. Ids break a tie within one second. */
export function byUrgencyThenAge(a: Bead, b: Bead): number {
  return (
    (a.priority ?? 2) - (b.priority ?? 2) ||
    Date.parse(a.created_at) - Date.parse(b.created_at) ||
    a.id.localeCompare(b.id, "en", { numeric: true })
  );
}

/** Whether one of these holds a bead back depends on more than the other bead's status, so bd is asked. */
const CONDITIONAL_DEPENDENCIES = ["conditional-blocks", "waits-for"];

/** `bd ready` has no say on a bead that is in progress, so this goes by what `show` gives. */
async function isBlocked(folder: string, { id, dependencies }: Bead): Promise<boolean> {
  const others = dependencies ?? [];
  if (others.some((other) => other.dependency_type === "blocks" && !isClosed(other))) return true;
  if (!others.some((other) => CONDITIONAL_DEPENDENCIES.includes(other.dependency_type))) return false;
  return (await readBeads(folder, "blocked")).some((bead) => bead.id === id);
}

/** Closed ones too. */
export function childrenOf(folder: string, id: string): Promise<Bead[]> {
  return readBeads(folder, "list", "--parent", id, "--all", ...NO_LIMIT);
}

export async function loneBead(folder: string, id: string): Promise<EpicTree> {
  const bead = await showBead(folder, id);
  const isReady = LIVE.includes(bead.status) && !isClosed(bead) && !(await isBlocked(folder, bead));
  return { all: [bead], ready: isReady ? [bead] : [], parents: new Set() };
}

/** `leaves` gathers the beads seen to have no children, since asking again would cost a call for each. */
export async function walkEpic(folder: string, epic: string, leaves: Set<string>): Promise<EpicTree> {
  const all = new Map<string, Bead>();
  const parents = new Set<string>();
  const barred = new Set<string>();
  const unblocked = new Set<string>();
  /** Returns whether anything below `id` is open. A closed bead may have open children. */
  const visit = async (id: string, onHold: boolean): Promise<boolean> => {
    const children = leaves.has(id) ? [] : await childrenOf(folder, id);
    if (children.length > 0) parents.add(id);
    else if (id !== epic) leaves.add(id);
    let busy = !children.every(isClosed);
    if (busy) for (const bead of await readBeads(folder, "ready", "--parent", id, ...NO_LIMIT)) unblocked.add(bead.id);
    for (const child of children) {
      if (all.has(child.id) || child.id === epic) continue;
      all.set(child.id, child);
      busy = (await visit(child.id, onHold || !LIVE.includes(child.status))) || busy;
    }
    if (busy || onHold) barred.add(id);
    return busy;
  };
  await visit(epic, false);

  const sorted = [...all.values()].sort(byUrgencyThenAge);
  const free = sorted.filter((bead) => !isClosed(bead) && !barred.has(bead.id));
  const work = free.filter((bead) => !isEpic(bead));
  const ready = free.filter((bead) => isEpic(bead) && parents.has(bead.id));
  for (const bead of work)
    if (bead.status === "in_progress" && !(await isBlocked(folder, await showBead(folder, bead.id)))) ready.push(bead);
  ready.push(...work.filter(({ id, status }) => status === "open" && unblocked.has(id)));
  return { all: sorted, ready, parents };
}
