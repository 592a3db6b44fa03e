// A command's runs: one, with its report, or several side by side, with one summary.
import { dirname } from "node:path";
import { requireGitVersion } from "../../../git/version.ts";
import type { ExitCode } from "../../../platform/errors.ts";
import { Exit, UserError } from "../../../platform/errors.ts";
import { columns, print, printable, printError, printJson } from "../../../platform/output.ts";
import { withConfig } from "../../../project/config.ts";
import { repositoryAt } from "../../git/repo.ts";
import { manifestOf, skippedManifest } from "../../records/manifest.ts";
import { describeSpend, headline, questions, RUN_HEADING, runRow, terminalReport } from "../../records/report.ts";
import { NO_SPEND, sumOfSpend } from "../../records/state.ts";
import type { RunView } from "../../records/view.ts";
import type { RunScreen } from "./display.ts";
import { openScreen } from "./display.ts";
import { executeRun } from "./execute.ts";
import { RunGroup } from "./group.ts";
import type { RunOptions } from "./prepare.ts";
import type { RunRequest } from "./run.ts";

/** What a command is to run. */
export interface Batch {
  requests: RunRequest[];
  /** Present if the command may make several runs. It has those that are left out, each with why. */
  skipped?: { name: string; reason: string }[];
}

type Member = { name: string } & ({ view: RunView } | { reason: string; exitCode: ExitCode });

export async function executeBatch({ requests, skipped }: Batch, options: RunOptions): Promise<ExitCode> {
  requireGitVersion();
  const left = (skipped ?? []).map((it): Member => ({ ...it, exitCode: Exit.done }));
  const [first] = requests;
  if (!first) return summarise(left, options);
  const settings = withConfig(repositoryAt(first.folder), first.folder, first.settings);
  const screen = await openScreen({ json: options.json === true, namesRuns: skipped !== undefined });
  const group = new RunGroup(settings, first.kind, screen);
  // Each run listens for Ctrl-C.
  process.setMaxListeners(0);
  let members: Member[] = [];
  try {
    if (skipped) members = await Promise.all(requests.map((request) => runInTurn(request, options, group)));
    else
      members = [
        { name: first.name, view: await executeRun(first, options, group, (view) => report(view, options, screen)) },
      ];
  } finally {
    screen.pause();
    await group.close(members.length > 0 && members.every((it) => "view" in it && it.view.outcome === "finished"));
  }
  return skipped ? summarise([...members, ...left], options) : exitCodeOf(members, options);
}

/** What stops one run from starting stops no other. */
async function runInTurn(request: RunRequest, options: RunOptions, group: RunGroup): Promise<Member> {
  const { name } = request;
  const turn = group.turns.forTask();
  await turn.hold();
  try {
    const { ending } = group.ledger;
    if (ending) return { name, reason: `not started: ${ending.reason}`, exitCode: ending.exitCode };
    const tell = (view: RunView): void => group.screen.say(`${name}: ${plainHeadline(view)}`);
    return { name, view: await executeRun(request, { ...options, turn }, group, tell) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { name, reason: error.message, exitCode: error.exitCode };
  } finally {
    turn.release();
  }
}

function plainHeadline(view: RunView): string {
  return headline(view).replaceAll("**", "");
}

function manifestIn({ dryRun }: RunOptions, view: RunView): object {
  return { ...manifestOf(view), ...(dryRun && { outcome: "dry_run", stop_reason: null, exit_code: null }) };
}

function report(view: RunView, options: RunOptions, screen: RunScreen): void {
  screen.pause();
  if (!options.dryRun) screen.say(`Logs, report.md and report.html are in ${dirname(view.reportPath)}`);
  if (options.json) printJson(manifestIn(options, view));
  if (options.dryRun) return;
  if (options.json) screen.say([plainHeadline(view), ...view.nextCommands].join("\n"));
  else print(`\n${terminalReport(view)}`);
}

/** A pause counts only if nothing has failed, since it says that the same command will do. */
function exitCodeOf(members: Member[], { dryRun }: RunOptions): ExitCode {
  const codes = members.map((it) =>
    "view" in it ? (dryRun ? Exit.done : (it.view.exitCode ?? Exit.done)) : it.exitCode,
  );
  return codes.find((code) => code !== Exit.done && code !== Exit.paused) ?? codes.find(Boolean) ?? Exit.done;
}

function summarise(members: Member[], options: RunOptions): ExitCode {
  const views = members.flatMap((it) => ("view" in it && !options.dryRun ? it.view : []));
  const rows = views.map((view) => [...runRow(view), view.delivery.pullRequest?.url ?? ""]);
  const notes = members.flatMap((it) => {
    if (!("view" in it)) return `${it.name}: ${it.reason}`;
    const isPlain = options.dryRun || plainHeadline(it.view) === "Finished.";
    return isPlain ? [] : [`${it.name}: ${plainHeadline(it.view)}`, ...questions(it.view)];
  });
  const total = views.map(({ spend }) => spend).reduce(sumOfSpend, NO_SPEND);
  const table =
    views.length > 0 ? [...columns([[...RUN_HEADING, ""], ...rows]), `Spend: ${describeSpend(total)}.`] : [];
  const text = printable(
    ["", ...table, ...notes, ...(members.length === 0 ? ["There is nothing to run."] : [])].join("\n"),
  );
  (options.json ? printError : print)(text);
  if (options.json) printJson(members.map((it) => ("view" in it ? manifestIn(options, it.view) : skippedManifest(it))));
  return exitCodeOf(members, options);
}
