// A tracker keeps plans and the state of their tasks. This file is all that the rest of the program knows of one.

/** Any other word, such as `deferred`, is the tracker's own, and puts the task on hold. */
export type TrackedStatus = "open" | "claimed" | "done" | (string & {});

export interface TrackedTask {
  id: string;
  /** Without its numbering, so it stays the same when the task is moved. */
  title: string;
  /** With numbering such as `1.2` left in. The commit trailers of release 2.0.0 hash this and `definition`. */
  numberedTitle: string;
  /** The title and text, by `wordingOf`. Two tasks with equal wording are the same work. */
  wording: string;
  /** What to do and how to tell that it is done, in Markdown. */
  body: string;
  /** The opening prose of the body, for a commit message. */
  summary: string;
  /** The body without ticks and notes, so it changes only if the work to do does. */
  definition: string;
  /** The paths or globs that it may change. None means any. */
  files: string[];
  forbidden: string[];
  /** The tasks that it waits for, where the tracker lists them. `PlanState.ready` is always right. */
  after: string[];
  /** Those that it names itself, where the rest follow from the order of a file. */
  buildsOn?: string[];
  status: TrackedStatus;
  /** Empty if it has none. */
  assignee: string;
  /** Assigned to someone other than the user. */
  isForOthers: boolean;
  /** A `parent` has subtasks, which may have done all of its work. A `group` has no work of its own. */
  kind: "task" | "parent" | "group";
}

export interface PlanOutline {
  title: string;
  /** The goal, the design and what is out of scope, for every worker and reviewer. */
  context: string;
  acceptance: string[];
}

export interface PlanDraft extends PlanOutline {
  /** Without `after`, a task follows those before it. */
  tasks: (Pick<TrackedTask, "id" | "title" | "body"> & { files?: string[]; forbidden?: string[]; after?: string[] })[];
}

export interface PlanState extends PlanOutline {
  tasks: TrackedTask[];
  /** What waits for nothing, in the order to take it: finished groups, claimed tasks, then open ones. */
  ready: TrackedTask[];
  /** Each open box that is in no task and is no acceptance criterion. Lines count from 1. */
  passedOver: { line: number; text: string }[];
}

/** A plan that is a file. Its methods are pure, so they work on any version of the text, such as one in a commit. */
export interface PlanFile {
  path: string;
  /** Throws the same errors as `TrackedPlan.read`. */
  parse(text: string): PlanState;
  /** Ticks or unticks each task that `ticks` names by its id. */
  setTicks(text: string, ticks: Map<string, boolean>): string;
  /**
   * `text` with each box as it is in `earlier`, matched by its wording and its task's title. A new box becomes open.
   * No other byte changes, and neither text need be a valid plan.
   */
  withTicksOf(text: string, earlier: string): string;
}

/** People may change a plan at any time, so `read` never caches. */
interface AnyPlan {
  tracker: Tracker;
  /** What opens it again: a file's absolute path, or an id. */
  ref: string;
  /** The default name of a run on it, and the branch that takes its commits. */
  name: string;
  branch: string;
  read(): Promise<PlanState>;
}

export interface FilePlan extends AnyPlan {
  file: PlanFile;
}

/** A plan in a tracker that people share, where tasks are claimed and closed. */
export interface SharedPlan extends AnyPlan {
  file?: undefined;
  /** Returns the name that the task is now held under, if the tracker has names. */
  claim(task: TrackedTask): Promise<string | undefined>;
  /** Gives a task back, or reopens it. */
  restore(id: string, status: TrackedStatus, assignee: string): Promise<void>;
  close(id: string, reason: string): Promise<void>;
  /** Leaves a remark on a task, for whoever takes it next. */
  note?(id: string, text: string): Promise<void>;
  /** Files side work outside the plan. Returns a line for each, such as `Fix the typo (app-12)`. */
  fileFollowUps?(texts: string[], foundIn: string): Promise<string[]>;
  /** For a plan that has a status of its own. Some trackers close it unasked, with its last task. */
  own?: { isClosed(): Promise<boolean>; reopen(): Promise<void>; closeCommand: string };
}

export type TrackedPlan = FilePlan | SharedPlan;

export interface SetUpRequest {
  root: string;
  guest: boolean;
  clients: string[];
  dryRun: boolean;
}

export interface SetUpReport {
  changes: { path: string; action: "created" | "updated" | "skipped"; note?: string }[];
  warnings: string[];
}

export type TrackerHealth = { detail: string } | { problem: string; fix: string };

/** The plain fields load no library. Each method that needs one imports it when called. */
export interface Tracker {
  id: string;
  /** What its own program writes, from the project's root, even when only asked a question. Never a task's work. */
  store?: {
    folder: string;
    /** Files beside the folder that stay on one machine, so git has to ignore them in every mode. */
    localFiles: string[];
    /** The file in our state that says that a guest install created the folder. */
    ownedMarker: string;
    setUpFlag: string;
    purgeFlag: string;
  };
  /** Where new plans go, from the project's root. */
  plansFolder?: string;
  program?: {
    name: string;
    /** What a call with these arguments does. To `advance` is to claim a task. */
    effectOf(args: string[]): "close" | "advance" | "push" | "write" | undefined;
    /** Added to the environment of a headless agent, so that it cannot change the tracker. */
    agentEnv: Record<string, string | undefined>;
  };
  /** Whether the project at `root` has this tracker. */
  isUsedIn(root: string): boolean;
  /** Whether `ref`, as typed in `folder`, has the form of one of its plans. */
  recognizes(ref: string, folder: string): boolean;
  open(ref: string, folder: string): Promise<TrackedPlan>;
  /** The refs of the project's plans that have work left. */
  unfinishedPlans(root: string): Promise<string[]>;
  setUp?(request: SetUpRequest): Promise<SetUpReport>;
  /** A hash of state that git does not see. Undefined if there is none, or it cannot be read. */
  fingerprint?(root: string): Promise<string | undefined>;
  /** For `doctor`, where it is in use. `installCommand` is the command line that updates this install. */
  check?(root: string, installCommand: string): Promise<TrackerHealth>;
}
