// Runs the project's commands for a session, in the user's own checkout.
import { lstatSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gitAsync, nulSeparated } from "../../../git/run.ts";
import { UserError } from "../../../platform/errors.ts";
import type { ProjectCommands } from "../../../project/stacks/commands.ts";
import { gateCommands } from "../../records/state.ts";
import type { Baseline } from "../../workspace/baseline.ts";
import { baselineTests, judgeBaseline } from "../../workspace/baseline.ts";
import type { CommandResult } from "../../workspace/command.ts";
import { runCommand } from "../../workspace/command.ts";
import type { Flight, TaskSession } from "./session.ts";
import { detectCommands, sessionFile, settingsOf } from "./session.ts";

/** Each untracked file that git does not ignore, with the time of its last change. */
async function untrackedFiles(top: string): Promise<Map<string, number | undefined>> {
  const paths = nulSeparated(await gitAsync(top, ["ls-files", "-oz", "--exclude-standard"]));
  return new Map(paths.map((path) => [path, lstatSync(join(top, path), { throwIfNoEntry: false })?.ctimeMs]));
}

/** One that fails is tried once more. A file that they create, such as `coverage.out`, is no task's work. */
async function runInPlace(
  session: TaskSession,
  { python }: ProjectCommands,
  commands: string[],
): Promise<CommandResult[]> {
  const { repo, log, state, signal } = session;
  const PATH = [python?.usersOwn && join(python.usersOwn, "bin"), process.env.PATH].filter(Boolean).join(delimiter);
  const life = state.flight && log.life(state.flight.key);
  const forTask = { DOMESTIQUE_TASK: life?.label.id ?? "", DOMESTIQUE_ATTEMPT: String(life?.attempt ?? 1) };
  const env = { PATH, CI: process.env.CI ?? "true", DOMESTIQUE_MAIN_CHECKOUT: repo.top, ...forTask };
  const options = { cwd: repo.top, env, signal, timeoutSec: settingsOf(session).oracle_timeout_sec };
  const before = await untrackedFiles(repo.top);
  const results: CommandResult[] = [];
  for (const [index, command] of commands.entries()) {
    const logFile = sessionFile(repo, `last-check${index > 0 ? `-${index + 1}` : ""}.log`);
    const first = await runCommand(command, { ...options, logFile });
    results.push(first.passed ? first : await runCommand(command, { ...options, logFile }));
  }
  // An interrupted check has not failed, and must not count against the task.
  if (signal.aborted) throw new UserError("Interrupted. Run the same command again.");
  // With a task in flight, a file that was there may be the task's own, just reformatted.
  const isWritten = ([path, changedAt]: [string, unknown]): boolean =>
    life ? !before.has(path) : before.get(path) !== changedAt;
  const written = [...(await untrackedFiles(repo.top))].filter(isWritten).map(([path]) => path);
  state.except = [...new Set([...state.except, ...written])];
  return results;
}

/** Tries the commands before any work. If the task's work `isInPlace` already, a failure may be its own. */
export async function tryCommands(session: TaskSession, isInPlace: boolean): Promise<Baseline> {
  const commands = detectCommands(session);
  const all = [...baselineTests(commands), ...commands.lints.map(({ command }) => command)];
  const baseline = judgeBaseline(commands, isInPlace ? [] : await runInPlace(session, commands, all), {
    inPlace: true,
  });
  session.state.baseline = baseline;
  session.log.record({ type: "tried", commands: gateCommands(baseline.commands, baseline.red) });
  for (const warning of baseline.warnings) session.log.warn(warning);
  return baseline;
}

export function runTaskChecks(session: TaskSession, _flight: Flight): Promise<CommandResult[]> {
  const { checks, lints } = session.log.state.commands;
  return runInPlace(session, detectCommands(session), [...checks, ...lints]);
}

export function runSuiteOnHead(session: TaskSession, suite: string[]): Promise<CommandResult[]> {
  return runInPlace(session, detectCommands(session), suite);
}
