// Runs the project's commands for a session: in a clean copy of a tree, or in the user's checkout if only that works.
import { lstatSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gitAsync, nulSeparated } from "../../../git/run.ts";
import { snapshotTree, treeOf } from "../../../git/snapshot.ts";
import { errorMessage, UserError } from "../../../platform/errors.ts";
import { isPerTask, projectCommands } from "../../../project/stacks/commands.ts";
import { salvageWork } from "../../gate/salvage.ts";
import { changesBetween, commitOf } from "../../git/commits.ts";
import { readRefs } from "../../git/repo.ts";
import { gateCommands } from "../../records/state.ts";
import type { Baseline } from "../../workspace/baseline.ts";
import { baselineTests, judgeBaseline } from "../../workspace/baseline.ts";
import type { CommandResult } from "../../workspace/command.ts";
import { describeFailure, runCommand } from "../../workspace/command.ts";
import { CheckoutPool } from "../../workspace/pool.ts";
import type { SetupOptions, StepPlace } from "../../workspace/setup.ts";
import { openWorkspace, reopenWorkspace } from "../../workspace/workspace.ts";
import { baseOf } from "./checkout.ts";
import type { SessionState, TaskSession } from "./session.ts";
import { detectCommands, sessionFile, settingsOf } from "./session.ts";

/** Each untracked file that git does not ignore, with the time of its last change. */
async function untrackedFiles(top: string): Promise<Map<string, number | undefined>> {
  const paths = nulSeparated(await gitAsync(top, ["ls-files", "-oz", "--exclude-standard"]));
  return new Map(paths.map((path) => [path, lstatSync(join(top, path), { throwIfNoEntry: false })?.ctimeMs]));
}

/** One that fails is tried once more. A file that they create, such as `coverage.out`, is no task's work. */
async function runInPlace(session: TaskSession, commands: string[]): Promise<CommandResult[]> {
  const { python } = detectCommands(session);
  const { repo, log, state, signal } = session;
  const PATH = [python?.usersOwn && join(python.usersOwn, "bin"), process.env.PATH].filter(Boolean).join(delimiter);
  const life = state.flight && log.life(state.flight.key);
  const forTask = { DOMESTIQUE_TASK: life?.label.id ?? "", DOMESTIQUE_ATTEMPT: String(life?.attempt ?? 1) };
  const env = { PATH, CI: process.env.CI ?? "true", DOMESTIQUE_MAIN_CHECKOUT: repo.top, ...forTask };
  const options = { cwd: repo.top, env, signal, timeoutSec: settingsOf(session).oracle_timeout_sec };
  const before = await untrackedFiles(repo.top);
  const results: CommandResult[] = [];
  for (const [index, command] of commands.entries()) {
    const logFile = sessionFile(repo, `in-place-check${index > 0 ? `-${index + 1}` : ""}.log`);
    const first = await runCommand(command, { ...options, logFile });
    results.push(first.passed ? first : await runCommand(command, { ...options, logFile }));
  }
  throwIfInterrupted(session);
  // With a task in flight, a file that was there may be the task's own, just reformatted.
  const isWritten = ([path, changedAt]: [string, unknown]): boolean =>
    life ? !before.has(path) : before.get(path) !== changedAt;
  const written = [...(await untrackedFiles(repo.top))].filter(isWritten).map(([path]) => path);
  state.except = [...new Set([...state.except, ...written])];
  return results;
}

/** An interrupted check has not failed, and must not count against the task. */
function throwIfInterrupted({ signal }: TaskSession): void {
  if (signal.aborted) throw new UserError("Interrupted. Run the same command again.");
}

/** The checks get the user's own environment, as they would in the user's shell, so there is no sandbox. */
async function inCopies<Result>(
  session: TaskSession,
  job: (options: SetupOptions & { pool: CheckoutPool; place: StepPlace }) => Promise<Result>,
): Promise<Result> {
  const { repo, log, state, signal } = session;
  const life = state.flight && log.life(state.flight.key);
  const place = {
    id: life?.label.id ?? "",
    attempt: life?.attempt ?? 1,
    logPrefix: sessionFile(repo, "last-"),
    signal,
  };
  const pool = await CheckoutPool.open(repo, await readRefs(repo), salvageWork);
  try {
    return await job({ repo, settings: { ...settingsOf(session), sandbox: "off" }, pool, place });
  } finally {
    pool.close();
    throwIfInterrupted(session);
  }
}

/** The baseline of HEAD in a clean copy, or why there can be none. */
async function tryInCopy(session: TaskSession): Promise<Baseline | string> {
  const { repo, state, branch } = session;
  if (!branch.tip) return "there is no commit to copy";
  const commands = projectCommands(repo, state.folder, settingsOf(session));
  try {
    const start = { folder: state.folder, commands, commit: branch.tip };
    return (await inCopies(session, (options) => openWorkspace({ ...options, ...start }))).baseline;
  } catch (error) {
    throwIfInterrupted(session);
    return errorMessage(error).replace(/(?:, so nothing was spent:)?\n.*/s, "");
  }
}

function useBaseline(session: TaskSession, baseline: Baseline, checksRun: SessionState["checksRun"]): Baseline {
  Object.assign(session.state, { baseline, checksRun, lastPassed: undefined });
  session.log.record({ type: "tried", commands: gateCommands(baseline.commands, baseline.red) });
  for (const warning of baseline.warnings) session.log.warn(warning);
  return baseline;
}

function moveInPlace(session: TaskSession, baseline: Baseline, cause: string): Baseline {
  session.log.warn(
    `The checks run in place, and not on exactly what is committed, since a clean copy of the start does not pass: ${cause}. If a copy lacks files such as .env, list them in .worktreeinclude.`,
  );
  return useBaseline(session, baseline, "in place");
}

/** Tries the commands before any work. If the task's work `hasBegun`, what they do in place says nothing of the start. */
export async function tryCommands(session: TaskSession, hasBegun: boolean): Promise<Baseline> {
  const commands = detectCommands(session);
  const all = [...baselineTests(commands), ...commands.lints.map(({ command }) => command)];
  if ([commands.checks, commands.suite, commands.lints].flat().length === 0)
    return useBaseline(session, judgeBaseline(commands, []), "in a copy");
  const inCopy = await tryInCopy(session);
  const tryInPlace = async (): Promise<Baseline> =>
    judgeBaseline(commands, hasBegun ? [] : await runInPlace(session, all), { inPlace: true });
  if (typeof inCopy === "string") return moveInPlace(session, await tryInPlace(), inCopy);
  const [red] = inCopy.red;
  if (!red) return useBaseline(session, inCopy, "in a copy");
  if (hasBegun) return useBaseline(session, inCopy, "undecided");
  const inPlace = await tryInPlace().catch(() => inCopy);
  throwIfInterrupted(session);
  return inPlace.red.length < inCopy.red.length
    ? moveInPlace(session, inPlace, describeFailure(red))
    : useBaseline(session, inCopy, "in a copy");
}

async function runInCopy(
  session: TaskSession,
  commit: string,
  tests: string[],
  lints: string[] = [],
): Promise<CommandResult[]> {
  const { repo, log, state } = session;
  const all = [...tests, ...lints];
  if (all.length === 0) return [];
  const tree = await treeOf(repo, commit);
  const known =
    state.lastPassed?.tree === tree ? state.lastPassed.results.filter(({ command }) => all.includes(command)) : [];
  const todo = (commands: string[]): string[] =>
    commands.filter((command) => !known.some((it) => it.command === command));
  if (todo(all).length === 0) return known;
  const results = await inCopies(session, async ({ pool, place, ...options }) => {
    const { checker } = await reopenWorkspace(options, pool, state.baseline as Baseline);
    const request = { place, commit, tests: todo(tests), lints: todo(lints), logName: "check" };
    return [...known, ...(await checker.results({ ...request, expectedToFail: log.state.commands.red }))];
  });
  state.lastPassed = { tree, results: results.filter((it) => it.passed && !isPerTask(it)) };
  return results;
}

/** `commit`, with the files of earlier tasks that the user has not committed yet. */
async function withEarlierTasks({ repo, state }: TaskSession, commit: string): Promise<string> {
  const paths = new Set(state.leftUncommitted);
  if (paths.size === 0) return commit;
  const tree = await snapshotTree(repo.top, { base: commit, only: (path) => paths.has(path) });
  return commitOf(repo, commit, await changesBetween(repo, commit, tree));
}

/** `isExact` leaves out the uncommitted files of earlier tasks, as a commit would. */
export async function runTaskChecks(
  session: TaskSession,
  commit: string,
  { isExact = false } = {},
): Promise<CommandResult[]> {
  const { log, state } = session;
  const { checks, lints, red } = log.state.commands;
  if (state.checksRun === "in place") return runInPlace(session, [...checks, ...lints]);
  const results = await runInCopy(session, isExact ? commit : await withEarlierTasks(session, commit), checks, lints);
  const redAtStart = results.filter(({ passed, command }) => !passed && red.includes(command));
  if (state.checksRun !== "undecided") return results;
  state.checksRun = "in a copy";
  if (!redAtStart[0] || !(await passesInPlace(session, redAtStart))) return results;
  moveInPlace(session, judgeBaseline(detectCommands(session), []), describeFailure(redAtStart[0]));
  return runTaskChecks(session, commit);
}

export async function passesInPlace(session: TaskSession, failed: CommandResult[]): Promise<boolean> {
  return (
    await runInPlace(
      session,
      failed.map(({ command }) => command),
    )
  ).every(({ passed }) => passed);
}

export async function runSuiteOnHead(session: TaskSession, suite: string[]): Promise<CommandResult[]> {
  const { repo, state, branch } = session;
  if (state.checksRun === "in place") return runInPlace(session, suite);
  return runInCopy(session, await withEarlierTasks(session, await baseOf(repo, branch.tip)), suite);
}
