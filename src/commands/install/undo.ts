// `domestique undo`: takes runs back, newest first, and lists or forgets them.
import { runNames } from "../../engine/records/names.ts";
import { KEPT_RUNS } from "../../installer/apply/history.ts";
import { planOf } from "../../installer/plan/plan.ts";
import { type ReportOptions, report } from "../../installer/report/report.ts";
import { globalTarget, projectTarget, type Target } from "../../installer/target.ts";
import { forgetRuns, undo, undoableRuns } from "../../installer/undo.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { columns, counted, print, printJson } from "../../platform/output.ts";
import { placeName, pointerUp } from "./place.ts";

interface UndoOptions extends ReportOptions {
  global?: boolean;
  list?: boolean;
  forget?: boolean;
}

function listRuns(target: Target, place: string, json: boolean | undefined): void {
  const runs = undoableRuns(target).map(({ record: { time, args, branch, writes } }) => ({
    time: time ?? null,
    command: args ? ["domestique", ...args].join(" ") : null,
    branch: branch ?? null,
    paths: planOf(writes.filter(({ state }) => !state)).changes.map(({ path }) => path),
  }));
  if (json) printJson({ runs });
  else if (runs.length === 0) print(`There is nothing to undo in ${place}.`);
  else {
    const rows = runs.map(({ time, command, branch, paths }) => [
      time ? new Date(time).toLocaleString("sv") : "",
      branch ?? "",
      counted(paths.length, "file"),
      command ?? "",
    ]);
    print(`The changes to the install in ${place}, in the order that undo takes them back:`);
    print(columns([["WHEN", "BRANCH", "CHANGED", "COMMAND"], ...rows]).join("\n"));
  }
}

/** Straight after `domestique run`, "undo" may well mean that run. Says so, and refuses if the whole install would go. */
async function noteOnLaterRun(target: Target): Promise<string[]> {
  const record = undoableRuns(target)[0]?.record;
  const { repository } = target;
  if (!record?.time || !repository || target.global || runNames(repository).length === 0) return [];
  const { findRuns } = await import("../runs/find.ts");
  // A damaged run is no reason to keep anyone from an undo.
  const [latest] = await findRuns(repository).catch(() => []);
  if (!latest || latest.state.updatedAt < Date.parse(record.time)) return [];
  const { name } = latest.folder;
  const note = `Undo does not take back the run ${name}. For that, use \`domestique runs drop ${name} TASK\` or \`domestique runs clean ${name} --force\`.`;
  const isFirstInstall = record.writes.every(({ state, before }) => !state || before === undefined);
  if (!isFirstInstall || !record.writes.some(({ state }) => state)) return [note];
  throw new UserError(
    `${note} It would remove the install, so nothing was changed. If you mean that, run \`domestique uninstall\`.`,
  );
}

export async function undoRun(folder: string | undefined, options: UndoOptions): Promise<ExitCode> {
  if (options.global && folder)
    throw new UserError(`--global works on no project, so leave out ${folder}.`, Exit.usage);
  if (options.list && options.forget) throw new UserError("Pass either --list or --forget, not both.", Exit.usage);
  const place = placeName(options.global ? undefined : (folder ?? "."));
  const target = options.global ? globalTarget() : projectTarget(folder ?? ".");
  if (options.list) {
    listRuns(target, place, options.json);
    return Exit.done;
  }
  if (options.forget) {
    const count = options.dryRun ? undoableRuns(target).length : await forgetRuns(target);
    if (options.json) printJson({ forgotten: count, dryRun: options.dryRun === true });
    else print(`${options.dryRun ? "Would forget" : "Forgot"} ${counted(count, "change")} in ${place}.`);
    return Exit.done;
  }
  const notes = await noteOnLaterRun(target);
  const plan = await undo(target, options.dryRun === true);
  if (!plan) {
    const pointer = options.global ? "" : pointerUp(folder, (root) => `undo ${root}`);
    throw new UserError(
      `There is nothing to undo in ${place}. The last ${KEPT_RUNS} changes to an install are kept.${pointer}`,
    );
  }
  return report(
    plan,
    { opening: [`domestique: undoing the last change to the install in ${place}`], closing: ["Done.", ...notes] },
    options,
  );
}
