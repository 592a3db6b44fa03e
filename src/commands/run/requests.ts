// Turns a command line into what the engine is to run.
import { existsSync, realpathSync } from "node:fs";
import type { RoleChoices } from "../../engine/drivers/run/agents.ts";
import type { RunRequest } from "../../engine/drivers/run/run.ts";
import type { RunLog } from "../../engine/records/log.ts";
import { DEFAULT_CEILING } from "../../engine/sources/backlog.ts";
import { EpicSource } from "../../engine/sources/epic.ts";
import { readInput, settingsFromFlags } from "../../engine/sources/job/read.ts";
import { readJob } from "../../engine/sources/job/tasks.ts";
import { PlanFileSource } from "../../engine/sources/plan-file.ts";
import type { TaskSource } from "../../engine/sources/source.ts";
import { fixedSource, nameOfText } from "../../engine/sources/source.ts";
import { specSource } from "../../engine/sources/spec.ts";
import { git } from "../../git/run.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { mergeSettings } from "../../project/config.ts";
import { DATABASE_TRACKER, openPlan } from "../../trackers/index.ts";
import type { FilePlan, SharedPlan } from "../../trackers/tracker.ts";

export interface RunFlags extends RoleChoices, Record<string, unknown> {
  epic?: string;
  spec?: string;
  issue?: string[];
  label?: string;
  fromPr?: string;
  branch?: string;
  pr?: boolean;
  ceiling?: string;
  yes?: boolean;
  json?: boolean;
  dryRun?: boolean;
  detach?: boolean;
  /** Each is `TASK=TEXT`. */
  answer?: string[];
}

export const PLAN_FILE: RegExp = /\.(?:md|markdown)$/i;

const usage = (message: string): UserError => new UserError(message, Exit.usage);

export function requireNoName({ branch, arcId }: RunFlags): void {
  if (branch !== undefined || arcId !== undefined)
    throw usage(`${branch === undefined ? "--arc-id" : "--branch"} names one run, and this command makes several.`);
}

/** `fix/login` names the run `fix-login`. */
function nameOfBranch(branch: string): string {
  // Git reads some names, such as `@{-1}`, as another branch's.
  const checked = git(process.cwd(), ["check-ref-format", "--branch", branch], { allow: [1, 128] }).trim();
  if (checked !== branch || /^(?:@$|refs\/)/.test(branch)) throw usage(`"${branch}" cannot be a branch's name in git.`);
  const name = branch
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[.-]+/, "")
    .slice(0, 90)
    .replace(/\.+$/, "");
  return /[a-z\d]/i.test(name) ? name : nameOfText(branch);
}

/** `usualName` gives way to `--arc-id` and `--branch`. */
export function requestBasics(
  usualName: string,
  flags: RunFlags,
  target?: string,
): Pick<RunRequest, "folder" | "name" | "branch" | "isBranchGiven" | "settings" | "command"> {
  // These are about one invocation, so `runs resume` does not repeat them.
  const { json, dryRun, detach, answer, ...lasting } = flags;
  const settings = settingsFromFlags(flags);
  const ofBranch = flags.branch === undefined ? undefined : nameOfBranch(flags.branch);
  const name = settings.arc_id ?? ofBranch ?? usualName;
  const folder = process.cwd();
  const command = { cwd: folder, target, flags: lasting };
  return {
    folder,
    name,
    branch: flags.branch ?? `domestique/${name}`,
    isBranchGiven: ofBranch !== undefined,
    settings,
    command,
  };
}

export async function specRequest(spec: string, flags: RunFlags): Promise<RunRequest> {
  // A mistyped file name must not be planned as if it were the spec.
  const isFile = existsSync(spec) || /^\S+\.(?:md|markdown|txt)$/i.test(spec);
  const text = (isFile ? await readInput(spec, "spec") : spec).trim();
  if (!text) throw usage("--spec is empty. Say what to build.");
  return {
    ...requestBasics(nameOfText(text), flags),
    kind: "spec",
    file: isFile ? realpathSync(spec) : undefined,
    spec: { text, isApproved: flags.yes === true },
    openSource: (log, branch) => specSource(log, branch, text),
  };
}

export async function epicRequest(id: string, flags: RunFlags): Promise<RunRequest> {
  const ceiling = Number(flags.ceiling ?? DEFAULT_CEILING);
  if (!Number.isInteger(ceiling) || ceiling < 1) throw usage("--ceiling takes a whole number from 1 up.");
  const epic = (await DATABASE_TRACKER.open(id, process.cwd())) as SharedPlan;
  const openSource = (log: RunLog): TaskSource => new EpicSource(log, epic);
  return { ...requestBasics(epic.name, flags), branch: flags.branch ?? epic.branch, kind: "epic", ceiling, openSource };
}

export async function planRequest(path: string, flags: RunFlags): Promise<RunRequest> {
  const plan = (await openPlan(path, process.cwd())) as FilePlan;
  return {
    ...requestBasics(plan.name, flags, path),
    kind: "plan",
    file: plan.file.path,
    openSource: (log, branch) => new PlanFileSource(log, plan, branch),
  };
}

/** A mistake in any of them is found before anything is spent on another. */
export async function planRequests(paths: string[], flags: RunFlags): Promise<RunRequest[]> {
  requireNoName(flags);
  const requests: RunRequest[] = [];
  for (const path of paths) {
    if (!PLAN_FILE.test(path)) throw usage(`Only Markdown plans run side by side, and ${path} is none.`);
    await (await openPlan(path, process.cwd())).read();
    const request = await planRequest(path, flags);
    const twin = requests.find(({ name }) => name === request.name);
    if (twin && twin.file !== request.file)
      throw usage(
        `${twin.command.target} and ${path} would both be the run ${twin.name}. Run one alone, with --branch.`,
      );
    if (!twin) requests.push(request);
  }
  return requests;
}

/** A flag wins over the job's key of its name. `input` is the job's text, if it once came from standard input. */
export async function jobRequest(path: string, flags: RunFlags, input?: string): Promise<RunRequest> {
  if (flags.evaluator || flags.evaluatorCommand) throw usage("A job has no acceptance criteria for an evaluator.");
  const given = settingsFromFlags(flags);
  const text = input ?? (await readInput(path, "plan"));
  const job = await readJob(path, text);
  const basics = requestBasics(job.settings.arc_id as string, flags, path);
  return {
    ...basics,
    command: { ...basics.command, input: path === "-" ? text : undefined },
    settings: mergeSettings(job.settings, given),
    folder: job.folder,
    kind: "job",
    executors: job.tasks.map(({ executor }) => executor),
    file: existsSync(path) ? realpathSync(path) : undefined,
    openSource: () => fixedSource(job.tasks),
  };
}
