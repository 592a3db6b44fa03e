import { existsSync, realpathSync } from "node:fs";
import type { RoleChoices } from "../../engine/drivers/run/agents.ts";
import { executeRun } from "../../engine/drivers/run/execute.ts";
import type { RunRequest } from "../../engine/drivers/run/run.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { type RunLog, runNames } from "../../engine/records/log.ts";
import type { SavedCommand } from "../../engine/records/state.ts";
import { DEFAULT_CEILING } from "../../engine/sources/backlog.ts";
import { EpicSource } from "../../engine/sources/epic.ts";
import { readInput, settingsFromFlags } from "../../engine/sources/job/read.ts";
import { readJob } from "../../engine/sources/job/tasks.ts";
import { PlanFileSource } from "../../engine/sources/plan-file.ts";
import type { TaskSource } from "../../engine/sources/source.ts";
import { fixedSource, nameOfText } from "../../engine/sources/source.ts";
import { specSource } from "../../engine/sources/spec.ts";
import { findRepository } from "../../git/repository.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";
import type { RunSettings } from "../../project/config.ts";
import { mergeSettings } from "../../project/config.ts";
import { DATABASE_TRACKER, openPlan } from "../../trackers/index.ts";
import type { FilePlan, SharedPlan } from "../../trackers/tracker.ts";
import { findRun } from "../runs/find.ts";
import { detach, isDetached } from "./detach.ts";

export interface RunFlags extends RoleChoices, Record<string, unknown> {
  epic?: string;
  spec?: string;
  ceiling?: string;
  yes?: boolean;
  json?: boolean;
  dryRun?: boolean;
  detach?: boolean;
  /** Each is `TASK=TEXT`. */
  answer?: string[];
}

const ONLY_WITH = { ceiling: "epic", planner: "spec", plannerCommand: "spec" };
const PLAN_FILE = /\.(?:md|markdown)$/i;

const usage = (message: string): UserError => new UserError(message, Exit.usage);

/** The request for a run of that name, on the branch that goes with it. */
function named(name: string, settings: RunSettings): Pick<RunRequest, "folder" | "name" | "branch" | "settings"> {
  return { folder: process.cwd(), name, branch: `domestique/${name}`, settings };
}

async function specRequest(spec: string, settings: RunSettings, isApproved: boolean): Promise<RunRequest> {
  // A mistyped file name must not be planned as if it were the spec.
  const isFile = existsSync(spec) || /^\S+\.(?:md|markdown|txt)$/i.test(spec);
  const text = (isFile ? await readInput(spec, "spec") : spec).trim();
  if (!text) throw usage("--spec is empty. Say what to build.");
  return {
    ...named(settings.arc_id ?? nameOfText(text), settings),
    kind: "spec",
    file: isFile ? realpathSync(spec) : undefined,
    spec: { text, isApproved },
    openSource: (log, branch) => specSource(log, branch, text),
  };
}

async function epicRequest(id: string, settings: RunSettings, given?: string): Promise<RunRequest> {
  const ceiling = Number(given ?? DEFAULT_CEILING);
  if (!Number.isInteger(ceiling) || ceiling < 1) throw usage("--ceiling takes a whole number from 1 up.");
  const epic = (await DATABASE_TRACKER.open(id, process.cwd())) as SharedPlan;
  const openSource = (log: RunLog): TaskSource => new EpicSource(log, epic);
  return { ...named(settings.arc_id ?? epic.name, settings), branch: epic.branch, kind: "epic", ceiling, openSource };
}

async function planRequest(path: string, settings: RunSettings): Promise<RunRequest> {
  const plan = (await openPlan(path, process.cwd())) as FilePlan;
  return {
    ...named(settings.arc_id ?? plan.name, settings),
    kind: "plan",
    file: plan.file.path,
    openSource: (log, branch) => new PlanFileSource(log, plan, branch),
  };
}

/** A flag wins over the job's key of its name. */
async function jobRequest(path: string, text: string, flags: RunSettings): Promise<RunRequest> {
  const job = await readJob(path, text);
  const settings = mergeSettings(job.settings, flags);
  return {
    ...named(settings.arc_id as string, settings),
    folder: job.folder,
    kind: "job",
    executors: job.tasks.map(({ executor }) => executor),
    file: existsSync(path) ? realpathSync(path) : undefined,
    openSource: () => fixedSource(job.tasks),
  };
}

/** A job that comes from standard input is added to `command`. */
async function requestOf(command: SavedCommand, flags: RunFlags): Promise<RunRequest> {
  const settings = settingsFromFlags(flags);
  if (flags.spec !== undefined) return specRequest(flags.spec, settings, flags.yes === true);
  if (flags.epic !== undefined) return epicRequest(flags.epic, settings, flags.ceiling);
  const { target = "-" } = command;
  if (PLAN_FILE.test(target)) return planRequest(target, settings);
  if (flags.evaluator || flags.evaluatorCommand) throw usage("A job has no acceptance criteria for an evaluator.");
  const text = command.input ?? (await readInput(target, "job"));
  if (target === "-") command.input = text;
  return jobRequest(target, text, settings);
}

function parseAnswers(given: string[] = []): Map<string, string> {
  return new Map(
    given.map((answer) => {
      const [, id, text] = /^([^=\s]+)=\s*(\S.*)$/s.exec(answer) ?? [];
      if (!id || !text) throw usage(`--answer takes a task's id and the answer, such as --answer '2=Use the cache'.`);
      return [id, text];
    }),
  );
}

async function execute(given: SavedCommand, flags: RunFlags): Promise<ExitCode> {
  for (const [flag, source] of Object.entries(ONLY_WITH)) {
    if (flags[flag] && !flags[source]) throw usage(`--${flag.replace("Command", "-command")} goes with --${source}.`);
  }
  // These are about one invocation, so `runs resume` does not repeat them.
  const { json, dryRun, detach: inBackground, answer, ...lasting } = flags;
  const command = { ...given, flags: lasting };
  const answers = parseAnswers(answer);
  const startedIn = process.cwd();
  process.chdir(command.cwd);
  const request = await requestOf(command, flags);
  if (inBackground && !dryRun && !isDetached()) return detach(request, { cwd: startedIn, input: command.input, json });
  return executeRun(request, { json, dryRun, command, answers, roles: flags });
}

export async function startRun(target: string | undefined, flags: RunFlags): Promise<ExitCode> {
  const sources = [target, flags.epic, flags.spec].filter((source) => source !== undefined).length;
  if (sources > 1 || (sources === 0 && (await isTerminal(0))))
    throw usage("Give one of a Markdown plan, a job file, --epic ID or --spec TEXT.");
  const repo = findRepository(process.cwd());
  if (target && repo && !existsSync(target) && runNames(repo).includes(target)) return resumeRun(target, flags);
  return execute({ cwd: process.cwd(), target, flags }, flags);
}

/** Repeats a run's last command. A flag that is given now wins. */
export async function resumeRun(name: string | undefined, flags: RunFlags): Promise<ExitCode> {
  const { folder, state } = await findRun(
    repositoryAt(process.cwd()),
    name,
    ({ state }) => state.invocation?.driver === "run",
  );
  const { command } = state.invocation ?? {};
  if (!command)
    throw usage(
      `${folder.name} has no saved command. Run the command that started it, which goes on from where it was.`,
    );
  if (!existsSync(command.cwd))
    throw usage(`${folder.name} was started in ${command.cwd}, which is gone. Run the command that started it.`);
  const saved = { ...command.flags };
  // As in a job, naming a role's command chooses it.
  if (flags.workerCommand) delete saved.executor;
  for (const role of ["reviewer", "planner", "evaluator"]) if (flags[`${role}Command`]) delete saved[role];
  return execute(command, { ...saved, ...flags });
}
