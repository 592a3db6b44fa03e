// Where tasks come from: a plan file, an epic or a job. The log says what is done, and a source shows it to people.
import { postableTitle } from "../../forge/text.ts";
import type { TrackedTask } from "../../trackers/tracker.ts";
import { wordingOf } from "../../trackers/wording.ts";
import type { Change } from "../git/commits.ts";
import { titleOf } from "../git/message.ts";
import type { RunState } from "../records/state.ts";
import { planLinesIn } from "../task/plan-lines.ts";
import type { Plan, Task } from "../task/task.ts";
import { shortHash } from "../workspace/files.ts";

export interface TaskSource {
  /** The plan as it now stands. It is the same object for as long as nothing has changed. */
  read(): Promise<Plan>;
  /** Takes over from earlier invocations, which may have been killed. Returns why work must stop, if it must. */
  begin?(): Promise<string | undefined>;
  /** Called before a task's first step. */
  take?(key: string): Promise<void>;
  /** Ticks or closes a task that has landed, or else gives it back. Returns why work must stop, if it must. */
  settle?(key: string): Promise<string | undefined>;
  /** Returns the commands that are the user's to run. */
  end?(isFinished: boolean): Promise<string[]>;
  /** For a plan that git may track. */
  ticks?: CommittedTicks;
}

/** The ticks of a plan file that git tracks are part of the tasks' commits, unless the user has edits in that file. */
export interface CommittedTicks {
  /** From the top of the repository. */
  path: string;
  /** The change to `commit` that ticks these tasks, if its plan has them in their present words. */
  add(commit: string, keys: string[]): Promise<Change[]>;
  /** `changes` to `commit`, without what they do to the plan's boxes. */
  strip(commit: string, changes: Change[]): Promise<Change[]>;
}

export const NO_PLAN: Plan = { title: "", goal: "", acceptance: [], tasks: [] };

/** Plans often end with a task such as "Verify acceptance criteria", which changes nothing if all is well. */
const ONLY_CHECKS =
  /^(?:(?:final|manual(?:ly)?|full|end-to-end) |re-?)*(?:verif|validat|confirm|check\b|review\b|audit\b|run |smoke)/i;
/** "Validate the email address" starts the same way, so where no reviewer will judge, the title must also say this. */
const NAMES_CHECKS =
  /\b(?:acceptance|criteria|tests?|suite|lint\w*|quickstart|everything)\b|^(?:final )?(?:verification|validation|review)$/i;
/** Plans also end with a task that is no worker's to do, such as "Move plan to completed". */
const ONLY_BOOKKEEPING = /^(?:(?:move|archive) (?:th\w+ )?plan\b|(?:final )?(?:commit|push) (?:and|to) )/i;

export function taskOfTracked(task: TrackedTask, { invocation }: RunState): Task {
  const { id, title, body, after, buildsOn, forbidden } = task;
  const onlyChecks = ONLY_CHECKS.test(title) && (invocation?.isReviewed !== false || NAMES_CHECKS.test(title));
  return {
    id,
    title,
    hash: shortHash(task.wording),
    formerHash: shortHash(`${task.numberedTitle}\n\n${task.definition}`),
    isTicked: task.status === "done",
    spec: `${title}\n\n${body}`.trim(),
    summary: task.summary,
    ...planLinesIn(body),
    after,
    buildsOn,
    scope: task.files,
    forbidden,
    // A parent's subtasks may have done all of its work.
    allowEmpty: task.kind === "parent" || onlyChecks || ONLY_BOOKKEEPING.test(title),
  };
}

/** A task that is given as one text, such as a job's. Its first sentence is its title. */
export function taskOfText(id: string, spec: string): Task {
  const title = titleOf(spec) || id;
  const titleAt = spec.indexOf(title);
  return {
    id,
    isNamed: true,
    title,
    hash: shortHash(wordingOf(spec)),
    formerHash: shortHash(spec),
    spec,
    ...planLinesIn(spec),
    summary: titleAt < 0 ? spec : spec.slice(titleAt + title.length).replace(/^[.!]/, ""),
    after: [],
    scope: [],
    forbidden: [],
    allowEmpty: false,
  };
}

/** Text from outside describes work. It supplies no command or model, and no words for a commit that could close an issue. */
export function untrusted(task: Task): Task {
  const title = postableTitle(task.title);
  return { ...task, title, summary: "", verify: undefined, model: undefined, isUntrusted: true };
}

/** Tasks that cannot change while they are worked on. */
export function fixedSource(tasks: Task[]): TaskSource {
  const plan: Plan = { title: tasks.length === 1 ? (tasks[0] as Task).title : "", goal: "", acceptance: [], tasks };
  return { read: async () => plan };
}

/** A name for a run that has only a text to go by. The same text gives the same name, so that it goes on. */
export function nameOfText(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]{1,16}/g) ?? ["spec"];
  return [...words.slice(0, 4), shortHash(text).slice(0, 6)].join("-");
}
