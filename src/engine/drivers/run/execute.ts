// One invocation of a run from end to end, whatever its source.
import { requireGitVersion } from "../../../git/version.ts";
import { startDetached } from "../../../platform/detached.ts";
import type { ExitCode } from "../../../platform/errors.ts";
import { Exit } from "../../../platform/errors.ts";
import { print, printJson } from "../../../platform/output.ts";
import { withConfig } from "../../../project/config.ts";
import type { ProjectCommands } from "../../../project/stacks/commands.ts";
import { salvageWork } from "../../gate/salvage.ts";
import { repositoryAt } from "../../git/repo.ts";
import { RunFolder } from "../../records/log.ts";
import { manifestOf } from "../../records/manifest.ts";
import { publisher, recordResult, writeManifest } from "../../records/publish.ts";
import { headline, terminalReport } from "../../records/report.ts";
import { gateCommands } from "../../records/state.ts";
import type { RunView } from "../../records/view.ts";
import { viewOf } from "../../records/view.ts";
import { describeFailure } from "../../workspace/command.ts";
import { CheckoutPool } from "../../workspace/pool.ts";
import { openWorkspace } from "../../workspace/start.ts";
import { readCheckoutStatus } from "../../workspace/uncommitted.ts";
import { catchUpWithBase } from "./base.ts";
import { CheckoutWatch } from "./checkout-watch.ts";
import { RunControl } from "./control.ts";
import { parseDeadline } from "./deadline.ts";
import { resultOfRun, runOnFinish, workThroughPlan } from "./finish.ts";
import type { Preparation, RunOptions } from "./prepare.ts";
import { prepareRun } from "./prepare.ts";
import { previewRun } from "./preview.ts";
import type { PreparedRun, Run, RunRequest } from "./run.ts";
import { runPlace, runSuite } from "./run.ts";
import { planSpec } from "./spec.ts";

export async function executeRun(request: RunRequest, options: RunOptions): Promise<ExitCode> {
  const repo = repositoryAt(request.folder);
  const settings = withConfig(repo, request.folder, request.settings);
  const control = new RunControl(settings.until === undefined ? undefined : parseDeadline(settings.until));
  requireGitVersion();
  const folder = new RunFolder(repo, request.name);
  const unlock = options.dryRun ? undefined : folder.lock();
  let view: RunView | undefined;
  try {
    view = await control.watching(async () =>
      invoke(await prepareRun(request, options, { folder, settings, control }), options),
    );
  } finally {
    unlock?.();
  }
  if (view && settings.on_finish) await runOnFinish(settings.on_finish, folder, view);
  return view?.exitCode ?? Exit.done;
}

/** Returns the result, unless it is a dry run. */
async function invoke({ run, commands, refs }: Preparation, options: RunOptions): Promise<RunView | undefined> {
  const { log, control, display, backlog, request } = run;
  const watch = new CheckoutWatch(log, await readCheckoutStatus(run.repo), request.file);
  await watch.warnOfUnseen();
  if (run.committer.advice) log.warn(run.committer.advice);
  await previewRun(run, options.dryRun === true);
  if (options.dryRun) {
    if (options.json) printJson({ ...manifestOf(viewOf(log)), outcome: "dry_run", stop_reason: null, exit_code: null });
    return undefined;
  }
  log.startWriting();
  writeManifest(log);
  keepAwake();

  let pool: CheckoutPool | undefined;
  try {
    await control.endOnError(async () => {
      await watch.backUp();
      control.stopIf(await backlog.source.begin?.());
      control.throwIfEnded();
      await run.committer.requireSigning(run.branch.tip);
      pool = await CheckoutPool.open(run.repo, refs, salvageWork);
      await carryOut(await startRun(run, pool, commands));
    });
    const loss = await control.endOnError(() => watch.compare(run.launcher.ranUnconfined));
    await control.endOnError(() => run.branch.close());
    const closing = await control.endOnError(async () => backlog.source.end?.(!control.ending && !loss));
    // Lost work matters more than any other reason to stop, and must not look like a pause.
    const result = await resultOfRun(run, loss?.ending ?? control.ending);
    result.nextCommands.push(...(closing ?? []), ...(loss?.restoreCommands ?? []));
    await recordResult(log, request.folder, result);
    if (result.outcome === "finished") await pool?.trim();
  } finally {
    display.pause();
    pool?.close();
  }
  const view = viewOf(log);
  display.say(`Logs, report.md and report.html are in ${log.folder.path}`);
  if (options.json) {
    printJson(manifestOf(view));
    display.say([headline(view).replaceAll("**", ""), ...view.nextCommands].join("\n"));
  } else print(`\n${terminalReport(view)}`);
  return view;
}

/** Fails unless the project's commands can run. It spends nothing. */
async function startRun(prepared: PreparedRun, pool: CheckoutPool, detected: ProjectCommands): Promise<Run> {
  const { repo, settings, request, log, base, control } = prepared;
  const start = {
    repo,
    settings,
    pool,
    folder: request.folder,
    commands: detected,
    commit: base.tip,
    place: runPlace(prepared, "start-"),
  };
  const workspace = await openWorkspace(start).finally(() => control.throwIfAborted());
  const run: Run = { ...prepared, workspace, publish: publisher(repo, request.folder), proofs: new Map() };
  const { commands, red, warnings } = workspace.baseline;
  log.record({ type: "tried", commands: gateCommands(commands, red) });
  for (const warning of warnings) log.warn(warning);
  if (red[0]) log.warn(`${describeFailure(red[0])} before any work.`);
  if ([commands.checks, commands.lints, commands.suite].flat().length === 0)
    log.warn("No test command was found, so nothing checks the work. Give one with --check-command.");

  const outOfDate = await catchUpWithBase(run);
  if (outOfDate) log.warn(`${outOfDate}.`);
  return run;
}

async function carryOut(run: Run): Promise<void> {
  const { request, control, branch, base } = run;
  await control.endOnError(async () => {
    if (request.spec) await planSpec(run, request.spec);
    await workThroughPlan(run);
  });
  // What has landed is worth knowing about, also if the run has not finished.
  if (branch.tip !== base.tip && !control.signal.aborted) await runSuite(run);
}

/** A Mac goes to sleep when nobody types. This holds that off until our process ends. */
function keepAwake(): void {
  if (process.platform === "darwin") startDetached("/usr/bin/caffeinate", ["-i", "-w", String(process.pid)]);
}
