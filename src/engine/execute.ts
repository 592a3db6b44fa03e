// One invocation of a run from end to end, whatever its source.
import { isatty } from "node:tty";
import { describeAgent } from "../agents/resolve.ts";
import type { Repository } from "../git/repository.ts";
import { gitAsync } from "../git/run.ts";
import { requireGitVersion } from "../git/version.ts";
import { Exit, type ExitCode, UserError } from "../platform/errors.ts";
import { withInterrupts } from "../platform/interrupts.ts";
import { print, printJson } from "../platform/output.ts";
import { withConfig } from "../project/config.ts";
import type { ProjectCommand, ProjectCommands } from "../project/stacks/commands.ts";
import { encode } from "../text/bytes.ts";
import { type RoleChoices, resolveAgents } from "./agents.ts";
import type { BaseBranch } from "./finish/base.ts";
import { CheckoutWatch } from "./finish/checkout-watch.ts";
import { finalManifest, runningManifest, saveResult } from "./finish/manifest.ts";
import { runOnFinish } from "./finish/on-finish.ts";
import { ResultBranch } from "./git/branch.ts";
import { Committer } from "./git/committer.ts";
import { readRefs, repositoryAt } from "./git/repo.ts";
import { readCheckoutStatus } from "./git/uncommitted.ts";
import { atTime, RunControl } from "./limits/control.ts";
import { parseDeadline } from "./limits/deadline.ts";
import { keepAwake } from "./limits/keep-awake.ts";
import { openDisplay, withLogFile } from "./output/display.ts";
import { headline, terminalReport } from "./output/report.ts";
import { describeTime } from "./output/text.ts";
import { saveAnswers } from "./queue/answers.ts";
import type { RunManifest } from "./records/manifest.ts";
import { type RunState, readRunState, type SavedCommand, writeRunState } from "./records/run-state.ts";
import { PROGRESS_LOG, RunStore } from "./records/store.ts";
import { Run, type RunSetup } from "./run.ts";
import type { RunSource } from "./sources/source.ts";

export interface RunOptions {
  json?: boolean;
  dryRun?: boolean;
  command: SavedCommand;
  roles: RoleChoices;
  /** By task id. */
  answers: Map<string, string>;
}

export async function executeRun(source: RunSource, options: RunOptions): Promise<ExitCode> {
  const repo = repositoryAt(source.folder);
  const settings = withConfig(repo, source.folder, source.settings);
  const deadline = settings.until === undefined ? undefined : parseDeadline(settings.until);
  requireGitVersion();
  const store = await RunStore.open(repo, source.name);
  const lock = options.dryRun ? { release() {} } : store.lock();
  if ("heldBy" in lock) throw store.alreadyRunning(lock.heldBy);

  const control = new RunControl();
  let manifest: RunManifest | undefined;
  try {
    manifest = await withSignalsAndDeadline(control, deadline, async () =>
      invoke(source, options, await openRun(source, options, { repo, settings, store, control, deadline })),
    );
  } finally {
    lock.release();
  }
  if (manifest && settings.on_finish) await runOnFinish(settings.on_finish, repo, manifest, store);
  return (manifest?.exit_code ?? Exit.done) as ExitCode;
}

/** While `work` runs, a signal or the deadline aborts the run. */
async function withSignalsAndDeadline<Result>(
  control: RunControl,
  deadline: number | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  // Under nohup or --detach, no terminal shows the run, so the end of one is no reason to stop.
  const isWatched = isatty(1) || isatty(2);
  if (!isWatched) process.on("SIGHUP", () => {});
  const stopAtDeadline = (): void =>
    control.abort(`the deadline of ${describeTime(deadline ?? 0)} is reached`, Exit.paused);
  const cancelDeadline = deadline === undefined ? undefined : atTime(deadline, stopAtDeadline);
  try {
    return await withInterrupts(
      (signal) => {
        signal.addEventListener("abort", () =>
          control.abort("interrupted. Run the same command to go on", Exit.failed),
        );
        return work();
      },
      isWatched ? undefined : ["SIGINT", "SIGTERM"],
    );
  } finally {
    cancelDeadline?.();
  }
}

/** The user's HEAD: its commit, and its branch unless it is detached. */
async function readHead(repo: Repository): Promise<Pick<BaseBranch, "ref" | "tip">> {
  const output = await gitAsync(repo.top, ["rev-parse", "HEAD^{commit}", "--symbolic-full-name", "HEAD", "--"], {
    allow: [128],
  });
  const [tip = "", ref] = output.split("\n");
  if (!/^[0-9a-f]{40,}$/.test(tip))
    throw new UserError(`${repo.top} has no commit for workers to start from. Make one first.`);
  return { tip, ref: ref?.startsWith("refs/heads/") ? ref : undefined };
}

function withSuiteAsCheck(commands: ProjectCommands): ProjectCommands {
  const isNew = ({ command }: ProjectCommand): boolean => !commands.checks.some((check) => check.command === command);
  return { ...commands, checks: [...commands.checks, ...commands.suite.filter(isNew)] };
}

async function openRun(
  source: RunSource,
  { json = false, dryRun = false, command, roles }: RunOptions,
  known: Pick<RunSetup, "repo" | "settings" | "store" | "control" | "deadline">,
): Promise<Run> {
  const { repo, settings, store } = known;
  const { folder } = source;
  const [head, refs, committer, agents, screen] = await Promise.all([
    readHead(repo),
    readRefs(repo),
    Committer.open(repo.top),
    resolveAgents(repo, folder, settings, roles, source.isReviewed),
    openDisplay(json, store.ledger),
  ]);
  const saved = readRunState(store);
  const branch = await ResultBranch.open(repo, source.branch, head.tip, refs);
  // The user may have switched branches since, which does not change what the work is for.
  const earlierBase = branch.isResumed && saved?.baseRef && refs.get(encode(saved.baseRef));
  const base = { ...(earlierBase ? { ref: saved.baseRef, tip: earlierBase } : head), conflicts: [] };
  const state: RunState = { format: 2, origin: head.tip, ...saved, baseRef: base.ref, command, pid: undefined };
  const display = withLogFile(screen, () => (state.pid ? store.path(PROGRESS_LOG) : undefined));
  const run = new Run({ ...known, folder, agents, state, branch, base, committer, refs, display, dryRun });
  if (source.runsSuiteOnEachTask) run.runner.commands = withSuiteAsCheck(run.runner.commands);
  return run;
}

function printHeading({ store, branch, agents, runner: { commands }, display }: Run): void {
  const facts: [string, ProjectCommand[]][] = [
    ["Setup", [...commands.installs.filter((it) => !it.onlyAfterChange), ...commands.setup]],
    ["Check", commands.checks],
    ["Lint", commands.lints],
    ["Full suite", commands.suite],
  ];
  const lines = facts.flatMap(([name, some]) =>
    some.length > 0 ? `${name}: ${some.map(({ command }) => command).join(" and ")}` : [],
  );
  const reviewer = agents.reviewer ? [`Reviewer: ${describeAgent(agents.reviewer)}`] : [];
  display.say(
    [`Run ${store.name}, from ${branch.tip.slice(0, 7)} onto ${branch.name}`, ...lines, ...reviewer].join("\n"),
  );
}

/** Returns the manifest, unless it is a dry run. */
async function invoke(source: RunSource, options: RunOptions, run: Run): Promise<RunManifest | undefined> {
  const { store, state, display, control } = run;
  try {
    printHeading(run);
    const watch = new CheckoutWatch(run, await readCheckoutStatus(run.repo), source.file);
    await watch.warnOfUnseen();
    saveAnswers(run, options.answers);
    const work = await source.prepare(run);
    if (run.dryRun) {
      if (options.json) printJson({ ...runningManifest(run), outcome: "dry_run" });
      return undefined;
    }
    store.write(PROGRESS_LOG, "");
    writeRunState(
      store,
      Object.assign(state, { pid: process.pid, unfinishedSince: state.unfinishedSince ?? new Date().toISOString() }),
    );
    run.checkpoint();
    keepAwake();

    await run.endOnError(async () => {
      await watch.backUp();
      await work();
    });
    // What has landed is worth knowing about, also if the run has not finished.
    if (run.branch.tip !== run.base.tip && run.baseline && !control.signal.aborted)
      await run.endOnError(() => run.suite());
    await run.endOnError(() => watch.compare());

    const manifest = await finalManifest(run);
    saveResult(run, manifest);
    const willGoOn = control.signal.aborted || manifest.exit_code === Exit.paused;
    if (!willGoOn) writeRunState(store, { ...state, unfinishedSince: undefined });
    printResult(run, manifest, options.json);
    return manifest;
  } finally {
    display.pause();
    await run.runner.close();
  }
}

function printResult({ display, store }: Run, manifest: RunManifest, json?: boolean): void {
  display.pause();
  display.say(`Logs and report.md are in ${store.folder}`);
  if (json) {
    printJson(manifest);
    display.say([headline(manifest).replaceAll("**", ""), ...manifest.next_commands].join("\n"));
  } else print(`\n${terminalReport(manifest)}`);
}
