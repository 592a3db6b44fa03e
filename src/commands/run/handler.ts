import { existsSync, realpathSync } from "node:fs";
import type { RoleChoices } from "../../engine/agents.ts";
import { executeRun } from "../../engine/execute.ts";
import { DEFAULT_CEILING } from "../../engine/gate/task.ts";
import { repositoryAt } from "../../engine/git/repo.ts";
import { readInput, settingsFromFlags } from "../../engine/job/read.ts";
import { readRunState, type SavedCommand } from "../../engine/records/run-state.ts";
import { runNames } from "../../engine/records/store.ts";
import type { RunSource } from "../../engine/sources/source.ts";
import { findRepository } from "../../git/repository.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";
import { DATABASE_TRACKER } from "../../trackers/index.ts";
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

async function specSource(spec: string, flags: RunFlags): Promise<RunSource> {
  const { fromSpec } = await import("../../engine/sources/spec.ts");
  // A mistyped file name must not be planned as if it were the spec.
  const isFile = existsSync(spec) || /^\S+\.(?:md|markdown|txt)$/i.test(spec);
  const text = isFile ? await readInput(spec, "spec") : spec;
  return fromSpec(text, settingsFromFlags(flags), flags.yes === true, isFile ? realpathSync(spec) : undefined);
}

async function epicSource(epic: string, flags: RunFlags): Promise<RunSource> {
  const settings = settingsFromFlags(flags);
  const ceiling = Number(flags.ceiling ?? DEFAULT_CEILING);
  if (!Number.isInteger(ceiling) || ceiling < 1) throw usage("--ceiling takes a whole number from 1 up.");
  const { fromEpic } = await import("../../engine/sources/epic.ts");
  return fromEpic(await DATABASE_TRACKER.open(epic, process.cwd()), settings, ceiling);
}

/** A job that comes from standard input is added to `command`. */
async function sourceOf(command: SavedCommand, flags: RunFlags): Promise<RunSource> {
  if (flags.spec !== undefined) return specSource(flags.spec, flags);
  if (flags.epic !== undefined) return epicSource(flags.epic, flags);
  const { target = "-" } = command;
  const settings = settingsFromFlags(flags);
  if (PLAN_FILE.test(target)) {
    const { fromPlanFile } = await import("../../engine/sources/plan.ts");
    return fromPlanFile(target, settings);
  }
  if (flags.evaluator || flags.evaluatorCommand) throw usage("A job has no acceptance criteria for an evaluator.");
  const text = command.input ?? (await readInput(target, "job"));
  if (target === "-") command.input = text;
  return (await import("../../engine/sources/job.ts")).fromJob(target, text, settings);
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
  const source = await sourceOf(command, flags);
  if (inBackground && !dryRun && !isDetached()) return detach(source, { cwd: startedIn, input: command.input, json });
  return executeRun(source, { json, dryRun, command, answers, roles: flags });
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
  const { store } = await findRun(repositoryAt(process.cwd()), name);
  const command = readRunState(store)?.command;
  if (!command)
    throw usage(
      `${store.name} has no saved command. Run the command that started it, which goes on from where it was.`,
    );
  if (!existsSync(command.cwd))
    throw usage(`${store.name} was started in ${command.cwd}, which is gone. Run the command that started it.`);
  const saved = { ...command.flags };
  // As in a job, naming a role's command chooses it.
  if (flags.workerCommand) delete saved.executor;
  for (const role of ["reviewer", "planner", "evaluator"]) if (flags[`${role}Command`]) delete saved[role];
  return execute(command, { ...saved, ...flags });
}
