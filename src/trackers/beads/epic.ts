// A plan that is a beads epic, through `bd` commands that every release has.
import { findRepository } from "../../git/repository.ts";
import { git } from "../../git/run.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import type { PlanState, TrackedPlan, TrackedStatus, TrackedTask, Tracker } from "../tracker.ts";
import { wordingOf } from "../wording.ts";
import { type Bead, callBd, isClosed, isEpic, NO_LIMIT, readBeads, showBead } from "./beads.ts";
import { byUrgencyThenAge, childrenOf, loneBead, walkEpic } from "./walk.ts";

const MAX_TITLE = 120;
const STATUSES: Record<string, TrackedStatus> = { in_progress: "claimed", closed: "done" };

/** What bd may call the user, and what it calls nobody. */
function namesOfUser(folder: string): Set<string | undefined> {
  const query = ["config", "--get-regexp", "^user\\.(name|email)$"];
  const identity = findRepository(folder) ? git(folder, query, { allow: [1] }) : "";
  const { BEADS_ACTOR, BD_ACTOR, USER } = process.env;
  return new Set(["", BEADS_ACTOR, BD_ACTOR, USER, ...identity.split("\n").map((line) => line.replace(/^\S+ /, ""))]);
}

function paragraphs(first: string, sections: Record<string, string>): string {
  const labelled = Object.entries(sections).map(([name, text]) => text && `${name}:\n${text}`);
  return [first, ...labelled].filter(Boolean).join("\n\n");
}

function taskOf(bead: Bead, isParent: boolean, names: Set<string | undefined>): TrackedTask {
  const { id, title, status, assignee } = bead;
  const definition = paragraphs(bead.description, { Design: bead.design, "Done-criteria": bead.acceptance_criteria });
  return {
    id,
    title,
    numberedTitle: title,
    wording: wordingOf(`${title}\n${definition}`),
    body: paragraphs(definition, { Notes: bead.notes }),
    summary: bead.description,
    definition,
    files: [],
    forbidden: [],
    after: [],
    status: STATUSES[status] ?? status,
    assignee,
    isForOthers: !names.has(assignee),
    kind: isEpic(bead) ? "group" : isParent ? "parent" : "task",
  };
}

/** Files each text unless an open bead has that title. */
async function fileFollowUps(folder: string, texts: string[], foundIn: string): Promise<string[]> {
  // A leading dash would make it a flag, and bd counts a title's length in bytes.
  const byTitle = new Map(texts.map((text) => [[...text.replace(/^[\s-]+/, "")].slice(0, MAX_TITLE).join(""), text]));
  byTitle.delete("");
  const open = byTitle.size > 0 ? await readBeads(folder, "list", ...NO_LIMIT) : [];
  const filed: Bead[] = [];
  for (const [title, text] of byTitle) {
    const details = ["-d", `Found during ${foundIn}: ${text}`, "--deps", `discovered-from:${foundIn}`];
    const known = open.find((bead) => bead.title === title);
    filed.push(...(known ? [known] : await readBeads(folder, "create", title, "-t", "task", "-p", "2", ...details)));
  }
  return filed.map(({ id, title }) => `${title} (${id})`);
}

export async function openEpic(tracker: Tracker, ref: string, folder: string): Promise<TrackedPlan> {
  if (!tracker.recognizes(ref, folder))
    throw new UserError(`"${ref}" is not the id of an epic. \`bd list -t epic\` shows the ids.`, Exit.usage);
  const epic = await showBead(folder, ref);
  const names = namesOfUser(folder);
  const leaves = new Set<string>();
  // A task with no children is a plan of one task. Its parent, if it has one, gives the goal.
  const isLone = !isEpic(epic) && (await childrenOf(folder, epic.id)).length === 0;
  const goal = isLone ? (epic.parent ? await showBead(folder, epic.parent) : undefined) : epic;

  /** From 1.2, bd refuses a change to an assigned bead from any other name, such as the user's email address. Callers take only the user's beads. */
  const change = async (verb: string, id: string, ...args: string[]): Promise<void> => {
    const { assignee } = await showBead(folder, id);
    await callBd(folder, verb, id, ...args, ...(assignee ? ["--actor", assignee] : []));
  };

  const read = async (): Promise<PlanState> => {
    const { all, ready, parents } = isLone ? await loneBead(folder, epic.id) : await walkEpic(folder, epic.id, leaves);
    const tasks = new Map(all.map((bead) => [bead.id, taskOf(bead, parents.has(bead.id), names)]));
    return {
      title: (goal ?? epic).title,
      context: goal ? paragraphs(goal.description, { Design: goal.design }) : "",
      acceptance: goal?.acceptance_criteria ? [goal.acceptance_criteria] : [],
      tasks: [...tasks.values()],
      ready: ready.flatMap(({ id }) => tasks.get(id) ?? []),
      passedOver: [],
    };
  };

  return {
    tracker,
    ref: epic.id,
    name: `epic-${epic.id}`,
    branch: `epic/${epic.id}`,
    read,
    async claim({ id, status, assignee }) {
      if (status === "claimed") return assignee;
      // `--claim` refuses a bead that has an assignee, even the caller.
      const how = assignee ? ["--status", "in_progress", "--actor", assignee] : ["--claim"];
      const [claimed] = await readBeads(folder, "update", id, ...how);
      names.add(claimed?.assignee);
      return claimed?.assignee;
    },
    restore(id, status, assignee) {
      const own = Object.keys(STATUSES).find((key) => STATUSES[key] === status) ?? status;
      return change("update", id, "--status", own, "--assignee", assignee);
    },
    close: (id, reason) => change("close", id, "--reason", reason),
    note: (id, text) => change("update", id, "--append-notes", text),
    fileFollowUps: (texts, foundIn) => fileFollowUps(folder, texts, foundIn),
    own: isLone
      ? undefined
      : {
          isClosed: async () => isClosed(await showBead(folder, epic.id)),
          reopen: () => change("update", epic.id, "--status", "open"),
          closeCommand: `bd close ${epic.id}`,
        },
  };
}

/** The epics that have open children, or else the most urgent bead that is ready. */
export async function unfinishedEpics(root: string): Promise<string[]> {
  const unfinished: string[] = [];
  for (const { id, parent } of (await readBeads(root, "list", "-t", "epic", ...NO_LIMIT)).filter(isEpic))
    if (!parent && !(await childrenOf(root, id)).every(isClosed)) unfinished.push(id);
  if (unfinished.length > 0) return unfinished;
  const ready = (await readBeads(root, "ready", ...NO_LIMIT)).filter((bead) => !isEpic(bead));
  return ready
    .sort(byUrgencyThenAge)
    .slice(0, 1)
    .map(({ id }) => id);
}
