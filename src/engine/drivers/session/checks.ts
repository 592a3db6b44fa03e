// Runs the project's commands for a session: in a clean copy of a tree, or in the user's checkout if only that works.
import { lstatSync, renameSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gitAsync, nulSeparated } from "../../../git/run.ts";
import { snapshotTree } from "../../../git/snapshot.ts";
import { errorMessage, ignoring, UserError } from "../../../platform/errors.ts";
import { projectCommands } from "../../../project/stacks/commands.ts";
import { decode } from "../../../text/bytes.ts";
import { salvageWork } from "../../gate/salvage.ts";
import { changesBetween, commitOf } from "../../git/commits.ts";
import { readRefs } from "../../git/repo.ts";
import { gateCommands } from "../../records/state.ts";
import { NOTHING_OBSERVED } from "../../results/observation.ts";
import type { Baseline } from "../../workspace/baseline.ts";
import { baselineTests, judgeBaseline } from "../../workspace/baseline.ts";
import type { CommandResult } from "../../workspace/command.ts";
import { describeFailure, runCommand } from "../../workspace/command.ts";
import { readRecord, replaceFile } from "../../workspace/files.ts";
import type { Observed } from "../../workspace/observed.ts";
import { runObserved } from "../../workspace/observed.ts";
import { CheckoutPool } from "../../workspace/pool.ts";
import type { StepPlace } from "../../workspace/setup.ts";
import { openWorkspace } from "../../workspace/start.ts";
import type { RunOnce, Trial } from "../../workspace/trial.ts";
import { runTrial } from "../../workspace/trial.ts";
import type { Testbed, WorkspaceOptions } from "../../workspace/workspace.ts";
import { Workspace } from "../../workspace/workspace.ts";
import { baseOf, transplant } from "./checkout.ts";
import type { SessionState, TaskSession } from "./session.ts";
import { detectCommands, sessionFile, settingsOf } from "./session.ts";

/** Each untracked file that git does not ignore, with the time of its last change. */
async function untrackedFiles(top: string): Promise<Map<string, number | undefined>> {
  const paths = nulSeparated(await gitAsync(top, ["ls-files", "-oz", "--exclude-standard"]));
  return new Map(paths.map((path) => [path, lstatSync(join(top, path), { throwIfNoEntry: false })?.ctimeMs]));
}

/** A file that they create, such as `coverage.out`, is no task's work. */
async function runInPlace(session: TaskSession, trial: Trial): Promise<Observed[]> {
  const { repo, log, state, signal } = session;
  const { python } = detectCommands(session);
  const PATH = [python?.usersOwn && join(python.usersOwn, "bin"), process.env.PATH].filter(Boolean).join(delimiter);
  const life = state.flight && log.life(state.flight.key);
  const forTask = { DOMESTIQUE_TASK: life?.label.id ?? "", DOMESTIQUE_ATTEMPT: String(life?.attempt ?? 1) };
  const environment = { PATH, CI: process.env.CI ?? "true", DOMESTIQUE_MAIN_CHECKOUT: repo.top, ...forTask };
  const options = { cwd: repo.top, signal, timeoutSec: settingsOf(session).oracle_timeout_sec };
  const runEach: RunOnce = async (manners) => {
    const results: Observed[] = [];
    for (const manner of manners) {
      const logFile = sessionFile(
        repo,
        `in-place-${trial.commands.indexOf(manner.command) + 1}${manner.logSuffix}.log`,
      );
      const where = { top: repo.top, scratch: sessionFile(repo, "results"), environment };
      results.push(
        await runObserved(manner, where, (env) =>
          runCommand(manner.command, { ...options, logFile, env: { ...environment, ...env } }),
        ),
      );
    }
    return results;
  };
  const before = await untrackedFiles(repo.top);
  const results = await runTrial(trial, runEach, signal);
  throwIfInterrupted(session);
  // With a task in flight, a file that was there may be the task's own, just reformatted.
  const isWritten = ([path, changedAt]: [string, unknown]): boolean =>
    life ? !before.has(path) : before.get(path) !== changedAt;
  const written = [...(await untrackedFiles(repo.top))].filter(isWritten).map(([path]) => path);
  state.except = [...new Set([...state.except, ...written])];
  return results;
}

/** In place no parent can be run, so its results are kept from when the checkout held it. */
const IN_PLACE_RESULTS = { latest: "latest-results.json", parent: "parent-results.json" };

export function keepResultsInPlace({ repo }: TaskSession): void {
  ignoring(["ENOENT"], () =>
    renameSync(sessionFile(repo, IN_PLACE_RESULTS.latest), sessionFile(repo, IN_PLACE_RESULTS.parent)),
  );
}

function testbedInPlace(session: TaskSession, baseline: Baseline): Testbed {
  const { repo } = session;
  return {
    baseline,
    isInPlace: true,
    reached: new Set(),
    withheld: [],
    commandsAt: async () => baseline.commands,
    confined: async () => undefined,
    async results({ tests, lints, ...trial }) {
      const commands = [...tests, ...lints];
      if (trial.purpose === "parent") {
        const red = baseline.red.map((result) => ({ ...result, observation: NOTHING_OBSERVED }));
        return (readRecord<Observed[]>(sessionFile(repo, IN_PLACE_RESULTS.parent)) ?? red).filter(({ command }) =>
          commands.includes(command),
        );
      }
      const results = await runInPlace(session, { ...trial, commands, unobserved: baseline.unobserved });
      replaceFile(sessionFile(repo, IN_PLACE_RESULTS.latest), JSON.stringify(results));
      return results;
    },
  };
}

/** An interrupted check has not failed, and must not count against the task. */
function throwIfInterrupted({ signal }: TaskSession): void {
  if (signal.aborted) throw new UserError("Interrupted. Run the same command again.");
}

function placeIn({ repo, log, state, signal }: TaskSession): StepPlace {
  const life = state.flight && log.life(state.flight.key);
  const attempt = life?.attempt ?? 1;
  // A task's evidence names its logs, so they must outlast the session.
  const logPrefix = state.flight
    ? log.folder.file(`tasks/${state.flight.key}/${attempt}-`)
    : sessionFile(repo, "last-");
  return { id: life?.label.id ?? "", attempt, logPrefix, signal };
}

/** The checks get the user's own environment, as they would in the user's shell, so there is no sandbox. */
async function inCopies<Result>(
  session: TaskSession,
  job: (options: WorkspaceOptions) => Promise<Result>,
): Promise<Result> {
  const { repo, state } = session;
  const pool = await CheckoutPool.open(repo, await readRefs(repo), salvageWork);
  try {
    return await job({ repo, settings: { ...settingsOf(session), sandbox: "off" }, folder: state.folder, pool });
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
    const start = { commands, commit: branch.tip, place: placeIn(session), trustsEarlierPasses: true };
    return (await inCopies(session, (options) => openWorkspace({ ...options, ...start }))).baseline;
  } catch (error) {
    throwIfInterrupted(session);
    return errorMessage(error).replace(/(?:, so nothing was spent:)?\n.*/s, "");
  }
}

function useBaseline(session: TaskSession, baseline: Baseline, checksRun: SessionState["checksRun"]): Baseline {
  Object.assign(session.state, { baseline, checksRun, reached: [] });
  session.log.record({
    type: "tried",
    commands: { ...gateCommands(baseline.commands, baseline.red), isInPlace: checksRun === "in place" },
  });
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
    return useBaseline(
      session,
      { ...judgeBaseline(commands, []), commit: await baseOf(session.repo, session.branch.tip) },
      "in a copy",
    );
  const inCopy = await tryInCopy(session);
  const tryInPlace = async (): Promise<Baseline> => {
    const results = hasBegun ? [] : await runInPlace(session, { commands: all, purpose: "start" });
    replaceFile(sessionFile(session.repo, IN_PLACE_RESULTS.parent), JSON.stringify(results));
    return judgeBaseline(commands, results, { inPlace: true });
  };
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

/** A testbed whose every tree also has the files of earlier tasks that the user has not committed yet. */
async function withEarlierTasks({ repo, state, branch }: TaskSession, testbed: Testbed): Promise<Testbed> {
  const paths = new Set(state.leftUncommitted);
  if (paths.size === 0) return testbed;
  const head = await baseOf(repo, branch.tip);
  const files = state.flight?.start ?? (await snapshotTree(repo.top, { base: head, only: (path) => paths.has(path) }));
  const earlier = await commitOf(
    repo,
    head,
    (await changesBetween(repo, head, files)).filter(({ path }) => paths.has(decode(path))),
  );
  const withFiles = async (commit: string): Promise<string> =>
    commitOf(repo, earlier, (await transplant(repo, await changesBetween(repo, head, commit), head, earlier)).changes);
  const wrap = (inner: Testbed): Testbed => ({
    ...{ baseline: inner.baseline, isInPlace: false, reached: inner.reached, withheld: inner.withheld },
    commandsAt: async (commit) => inner.commandsAt(await withFiles(commit)),
    results: async (request) => inner.results({ ...request, commit: await withFiles(request.commit) }),
    confined: () => inner.confined().then((confined) => confined && wrap(confined)),
  });
  return wrap(testbed);
}

/** `isExact` leaves out the uncommitted files of earlier tasks, as a commit would. */
export async function withTestbed<Result>(
  session: TaskSession,
  job: (testbed: Testbed, place: StepPlace) => Promise<Result>,
  { isExact = false } = {},
): Promise<Result> {
  const { state } = session;
  const baseline = state.baseline ?? (await tryCommands(session, true));
  if (state.checksRun === "in place") return job(testbedInPlace(session, baseline), placeIn(session));
  return inCopies(session, async (options) => {
    const workspace = await Workspace.of({ ...options, trustsEarlierPasses: true }, baseline);
    for (const group of state.reached ?? []) workspace.reached.add(group);
    const result = await job(isExact ? workspace : await withEarlierTasks(session, workspace), placeIn(session));
    state.reached = [...workspace.reached];
    return result;
  });
}

export async function passesInPlace(session: TaskSession, failed: CommandResult[]): Promise<boolean> {
  const commands = failed.map(({ command }) => command);
  return (await runInPlace(session, { commands, purpose: "experiment", unobserved: commands })).every(
    ({ passed }) => passed,
  );
}

/** With adopted work, only its own checks can show that the start needs the user's checkout. */
export async function movesInPlace(session: TaskSession, checks: CommandResult[]): Promise<boolean> {
  const { log, state } = session;
  if (state.checksRun !== "undecided" || checks.length === 0) return false;
  state.checksRun = "in a copy";
  const redAtStart = checks.filter(({ passed, command }) => !passed && log.state.commands.red.includes(command));
  if (!redAtStart[0] || !(await passesInPlace(session, redAtStart))) return false;
  moveInPlace(session, judgeBaseline(detectCommands(session), []), describeFailure(redAtStart[0]));
  return true;
}
