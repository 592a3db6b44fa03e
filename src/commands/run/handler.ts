import { conduct, type Flags, type Source } from "../../engine/execute.ts";
import { settingsFromFlags } from "../../engine/job/read.ts";
import type { SpecFlags } from "../../engine/sources/spec.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { isTerminal } from "../../platform/output.ts";

export interface RunFlags extends Flags, SpecFlags, Record<string, unknown> {
  epic?: string;
  spec?: string;
  ceiling?: string;
}

const DEFAULT_CEILING = 15;
const ONLY_WITH = {
  ceiling: "epic",
  planner: "spec",
  plannerCommand: "spec",
  evaluator: "spec",
  evaluatorCommand: "spec",
};

async function sourceOf(job: string | undefined, flags: RunFlags): Promise<Source> {
  const usage = (message: string): UserError => new UserError(message, Exit.usage);
  const { epic, spec } = flags;
  const given = [job, epic, spec].filter((source) => source !== undefined).length;
  if (given > 1 || (given === 0 && (await isTerminal(0))))
    throw usage("Give one of a job file, --epic ID or --spec TEXT.");
  for (const [flag, source] of Object.entries(ONLY_WITH)) {
    if (flags[flag] && !flags[source]) throw usage(`--${flag.replace("Command", "-command")} goes with --${source}.`);
  }
  const settings = settingsFromFlags(flags);
  if (spec !== undefined) return (await import("../../engine/sources/spec.ts")).fromSpec(spec, settings, flags);
  if (epic === undefined) return (await import("../../engine/sources/job.ts")).fromJob(job ?? "-", settings);
  const ceiling = Number(flags.ceiling ?? DEFAULT_CEILING);
  if (!Number.isInteger(ceiling) || ceiling < 1) throw usage("--ceiling takes a whole number from 1 up.");
  return (await import("../../engine/sources/epic.ts")).fromEpic(epic, settings, ceiling);
}

export async function runCommand(job: string | undefined, flags: RunFlags): Promise<ExitCode> {
  return conduct(await sourceOf(job, flags), flags);
}
