// One invocation of a run from end to end, whatever its source.
import pLimit from "p-limit";
import { startDetached } from "../../../platform/detached.ts";
import { UserError } from "../../../platform/errors.ts";
import { withConfig } from "../../../project/config.ts";
import { repositoryAt } from "../../git/repo.ts";
import { RunFolder } from "../../records/log.ts";
import { publisher, recordResult, writeManifest } from "../../records/publish.ts";
import { gateCommands } from "../../records/state.ts";
import type { RunView } from "../../records/view.ts";
import { viewOf } from "../../records/view.ts";
import { describeFailure } from "../../workspace/command.ts";
import { openWorkspace } from "../../workspace/start.ts";
import { readCheckoutStatus } from "../../workspace/uncommitted.ts";
import { catchUpWithBase } from "./base.ts";
import { CheckoutWatch } from "./checkout-watch.ts";
import { CutShort, RunControl } from "./control.ts";
import { dropTasks, InboxWatch } from "./feedback.ts";
import { resultOfRun, runOnFinish, warnOfStrayCommits, workThroughPlan } from "./finish.ts";
import type { RunGroup } from "./group.ts";
import { MergeQueue } from "./merge-queue.ts";
import type { Preparation, RunOptions } from "./prepare.ts";
import { prepareRun } from "./prepare.ts";
import { previewRun } from "./preview.ts";
import type { Run, RunRequest } from "./run.ts";
import { runPlace, runSuite } from "./run.ts";
import { TaskScheduler } from "./scheduler.ts";
import { planSpec } from "./spec.ts";
import type { Slot } from "./turns.ts";

/** `report` gets the result before the user's own `on_finish` command does. */
export async function executeRun(
  request: RunRequest,
  options: RunOptions,
  group: RunGroup,
  report: (view: RunView) => void,
): Promise<RunView> {
  const repo = repositoryAt(request.folder);
  const withholdsForgeLogin = request.onForge !== undefined;
  const settings = { ...withConfig(repo, request.folder, request.settings), withholdsForgeLogin };
  const control = new RunControl(group.deadline);
  const folder = new RunFolder(repo, request.name);
  const unlock = options.dryRun ? undefined : folder.lock();
  // At once, since a run that is stopping gives its turn to the next.
  control.signal.addEventListener("abort", () => {
    group.ledger.ending ??= control.ending;
  });
  let view: RunView;
  try {
    view = await control.watching(async () =>
      invoke(await prepareRun(request, options, { folder, settings, control, group }), options),
    );
  } catch (error) {
    // Before any work there is no report to say so.
    throw error instanceof CutShort ? new UserError(`Stopped: ${error.message}.`, control.ending?.exitCode) : error;
  } finally {
    group.screen.forget(folder.name);
    unlock?.();
  }
  report(view);
  if (settings.on_finish && !options.dryRun) await runOnFinish(settings.on_finish, folder, view);
  return view;
}

async function invoke(preparation: Preparation, options: RunOptions): Promise<RunView> {
  const { run } = preparation;
  const { log, control, backlog, request } = run;
  const watch = new CheckoutWatch(log, await readCheckoutStatus(run.repo), request.file);
  await watch.warnOfUnseen();
  if (run.committer.advice) log.warn(run.committer.advice);
  await previewRun(run, options.dryRun === true);
  if (options.dryRun) return viewOf(log);

  const start = async (): Promise<Run> => {
    await run.committer.requireSigning(run.branch.tip);
    return run.group.oneAtATime(() => startRun(preparation));
  };
  // A drop that is refused leaves no trace, and whether it is takes the project's checks to tell.
  const started = options.feedback.some(({ kind }) => kind === "drop") ? await start() : undefined;
  if (started) await dropTasks(started, options.feedback);
  log.startWriting();
  writeManifest(log);
  keepAwake();

  await control.endOnError(async () => {
    await watch.backUp();
    control.stopIf(await backlog.source.begin?.());
    control.throwIfEnded();
    await carryOut(started ?? (await start()), options.turn);
  });
  const loss = await control.endOnError(() => watch.compare(run.launcher.ranUnconfined));
  await control.endOnError(() => run.branch.close());
  const closing = await control.endOnError(async () => backlog.source.end?.(!control.ending && !loss));
  // Lost work matters more than any other reason to stop, and must not look like a pause.
  const result = await resultOfRun(run, loss?.ending ?? control.ending);
  result.nextCommands.push(...(closing ?? []), ...(loss?.restoreCommands ?? []));
  warnOfStrayCommits(log, result);
  await recordResult(log, request.folder, result);
  return viewOf(log);
}

/** Fails unless the project's commands can run. It spends nothing. */
async function startRun({ run: prepared, commands: detected, refs }: Preparation): Promise<Run> {
  const { repo, settings, request, log, base, branch, control, group } = prepared;
  control.throwIfEnded();
  const start = {
    repo,
    settings,
    pool: await group.checkouts(repo, refs),
    folder: request.folder,
    commands: detected,
    commit: base.tip,
    place: runPlace(prepared, "start-"),
  };
  const workspace = await openWorkspace(start).finally(() => control.throwIfAborted());
  const { commands, red, warnings } = workspace.baseline;
  log.record({ type: "tried", commands: gateCommands(commands, red) });
  for (const warning of warnings) log.warn(warning);
  if (red[0]) log.warn(`${describeFailure(red[0])} before any work.`);
  if ([commands.checks, commands.lints, commands.suite].flat().length === 0)
    log.warn("No test command was found, so nothing checks the work. Give one with --check-command.");
  const publish = publisher(repo, request.folder);
  return { ...prepared, workspace, publish, queue: new MergeQueue(branch), alone: pLimit(1) };
}

async function carryOut(run: Run, turn?: Slot): Promise<void> {
  const { request, log, control, branch, base } = run;
  const outOfDate = await catchUpWithBase(run);
  if (outOfDate) log.warn(`${outOfDate}.`);
  const delivery = request.onForge && (await import("./deliver.ts"));
  await delivery?.catchUpWithForge(run);
  await control.endOnError(() => planSpec(run));

  const [scheduler, inbox] = [new TaskScheduler(run), new InboxWatch(run)];
  do {
    await turn?.hold();
    await control.endOnError(() => workThroughPlan(run, scheduler, inbox)).finally(() => inbox.close());
    // What has landed is worth knowing about, also if the run has not finished.
    if (branch.tip !== base.tip && !control.signal.aborted) await runSuite(run);
    turn?.release();
  } while (request.onForge?.publishes && (await delivery?.deliver(run, inbox)) === "go on");
}

/** A Mac goes to sleep when nobody types. This holds that off until our process ends. */
function keepAwake(): void {
  if (process.platform === "darwin") startDetached("/usr/bin/caffeinate", ["-i", "-w", String(process.pid)]);
}
