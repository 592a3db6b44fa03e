// The gate: what a change must pass before it is reviewed. `task review` runs it in the user's own checkout, and a run
// in a checkout of its own (see task/runner.ts).
import { delimiter, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import type { Change } from "../git/commits.ts";
import { type Baseline, baselineTests, judgeBaseline } from "./baseline.ts";
import { type CommandResult, describeFailure, explainFailure, runCommand } from "./command.ts";
import { findConcerns } from "./concerns.ts";
import { inspectChange, refusal } from "./inspect.ts";
import type { AttemptFailure, GateTask, TreeRange } from "./task.ts";

/** Runs the tests and the lints on the tree in question, and gives a result for each that it came to. */
export type CommandsRunner = (tests: string[], lints: string[]) => Promise<CommandResult[]>;

export interface GateRequest extends TreeRange {
  repo: Repository;
  task: GateTask;
  commands: ProjectCommands;
  /** Checks that failed before the task, and may still. */
  tolerated?: string[];
  /** Files that the engine has changed on the task's behalf, such as a plan that it ticked. */
  exempt?: string[];
  run: CommandsRunner;
}

export interface GateResult {
  changes: Change[];
  /** A change that has any may land only if a reviewer who is told of them passes it. */
  concerns: string[];
  checks: CommandResult[];
  failure?: AttemptFailure;
}

export async function runGate({
  repo,
  task,
  commands,
  tolerated = [],
  exempt,
  run,
  ...range
}: GateRequest): Promise<GateResult> {
  const { changes, problems } = await inspectChange(repo, task, range, exempt);
  const refused = refusal(task, changes, problems);
  if (refused) return { changes, concerns: [], checks: [], failure: refused };
  const [concerns, checks] = await Promise.all([
    findConcerns(repo, range, commands),
    run(
      commands.checks.map(({ command }) => command),
      commands.lints.map(({ command }) => command),
    ),
  ]);
  const failed = checks.filter(({ command, passed }) => !passed && !tolerated.includes(command));
  if (failed.length === 0) return { changes, concerns, checks };
  const reason = `check failed: ${failed.map(describeFailure).join(", ")}`;
  const detail = failed.map(explainFailure).join("\n\n");
  return { changes, concerns, checks, failure: { kind: "check", reason, detail, keepWork: true, result: failed[0] } };
}

export async function tryBaseline(commands: ProjectCommands, run: CommandsRunner): Promise<Baseline> {
  const lints = commands.lints.map(({ command }) => command);
  return judgeBaseline(commands, await run(baselineTests(commands), lints), { inPlace: true });
}

export interface InPlaceOptions {
  /** What the names of the logs start with. */
  logPrefix: string;
  taskId?: string;
  timeoutSec?: number;
  signal?: AbortSignal;
}

/** Runs commands in the user's own checkout, as they are set up there. One that fails is tried once more. */
export function inPlaceRunner(
  { top }: Repository,
  { python }: ProjectCommands,
  options: InPlaceOptions,
): CommandsRunner {
  const { logPrefix, taskId = "", ...limits } = options;
  const path = [python?.usersOwn && join(python.usersOwn, "bin"), process.env.PATH].filter(Boolean).join(delimiter);
  const env = { PATH: path, CI: process.env.CI ?? "true", DOMESTIQUE_TASK: taskId, DOMESTIQUE_MAIN_CHECKOUT: top };
  return async (tests, lints) => {
    const results: CommandResult[] = [];
    for (const [index, command] of [...tests, ...lints].entries()) {
      const run = (): Promise<CommandResult> =>
        runCommand(command, {
          ...limits,
          cwd: top,
          env,
          logFile: `${logPrefix}check${index > 0 ? `-${index + 1}` : ""}.log`,
        });
      const first = await run();
      results.push(first.passed ? first : await run());
    }
    return results;
  };
}
