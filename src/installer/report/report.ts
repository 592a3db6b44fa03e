// Tells the user what a plan did or would do, and turns that into an exit code.

import { Exit, type ExitCode } from "../../platform/errors.ts";
import {
  NO_COLOURS,
  type Palette,
  palette,
  print,
  printable,
  printError,
  printJson,
  warn,
} from "../../platform/output.ts";
import { hasConflict, hasEffect, type InstallPlan } from "../plan/plan.ts";
import { summaryLines } from "./summary.ts";

export interface ReportOptions {
  dryRun?: boolean;
  check?: boolean;
  diff?: boolean;
  json?: boolean;
  /** Print nothing if nothing changed. */
  quiet?: boolean;
}

/** The lines around the summary. */
export interface Frame {
  opening: string[];
  closing: string[];
}

function exitCodeOf(plan: InstallPlan, { check }: ReportOptions): ExitCode {
  if (plan.isFromLaterRelease) return Exit.failed;
  if (check && (hasEffect(plan) || plan.changes.some(({ reason }) => reason === "mandatory-edited")))
    return Exit.pending;
  return hasConflict(plan) ? Exit.conflict : Exit.done;
}

/** `--check` judges and shows only what git carries: no fresh clone has the git hooks. */
export function checkedPart(plan: InstallPlan): InstallPlan {
  const isCarried = ({ local }: { local?: boolean }): boolean => !local;
  return { ...plan, changes: plan.changes.filter(isCarried), writes: plan.writes.filter(isCarried) };
}

/** A plan as `--json` gives it. */
export interface PlanDocument extends Pick<InstallPlan, "changes" | "warnings" | "notes"> {
  dryRun: boolean;
  diff?: string;
  exitCode: ExitCode;
}

const isDry = ({ dryRun, check }: ReportOptions): boolean => dryRun === true || check === true;

async function diffOf(plan: InstallPlan, { diff }: ReportOptions, colours: Palette): Promise<string | undefined> {
  return diff ? (await import("./diff.ts")).unifiedDiff(plan.writes, colours) : undefined;
}

export async function planDocument(plan: InstallPlan, options: ReportOptions): Promise<PlanDocument> {
  return {
    dryRun: isDry(options),
    changes: plan.changes.map(({ path, action, reason, note }) => ({ path, action, reason, note })),
    warnings: plan.warnings,
    notes: plan.notes?.length ? plan.notes : undefined,
    diff: await diffOf(plan, options, NO_COLOURS),
    exitCode: exitCodeOf(plan, options),
  };
}

/** What the user may want to do about some of the changes. */
function notesOn({ changes, notes = [] }: InstallPlan): string[] {
  const restored = new Set(changes.flatMap(({ reason, part }) => (reason === "restored" && part) || []));
  const mandatory = changes.filter(({ reason }) => reason === "mandatory-edited").map(({ path }) => path);
  return [
    ...notes,
    ...(restored.size > 0
      ? [`To be rid of what was missing for good: domestique --without ${[...restored].join(",")}`]
      : []),
    ...(mandatory.length > 0
      ? [`--check fails while a mandatory file has edits. To reset: domestique --force ${mandatory.join(" ")}`]
      : []),
  ];
}

export async function report(
  whole: InstallPlan,
  { opening, closing }: Frame,
  options: ReportOptions,
): Promise<ExitCode> {
  const plan = options.check ? checkedPart(whole) : whole;
  const exitCode = exitCodeOf(plan, options);
  if (options.json) {
    printJson(await planDocument(plan, options));
    return exitCode;
  }
  const eventful = plan.changes.some(({ action }) => action !== "skipped" && action !== "kept");
  if (options.quiet && !eventful && exitCode === Exit.done) return exitCode;

  const [dryRun, colours] = [isDry(options), await palette()];
  const diff = await diffOf(plan, options, colours);
  const summary = summaryLines(
    plan.isFromLaterRelease ? plan.changes.filter(({ local }) => local) : plan.changes,
    colours,
    dryRun,
  );
  const body = summary.length > 0 ? ["", colours.bold(dryRun ? "Summary (planned):" : "Summary:"), ...summary] : [];
  const ending = dryRun ? ["This was a dry run: nothing was changed."] : exitCode === Exit.done ? closing : [];
  print(
    [...opening, ...(diff ? ["", diff] : []), ...body, ...notesOn(plan).map((note) => printable(note)), ...ending].join(
      "\n",
    ),
  );
  for (const warning of plan.warnings) warn(printable(warning));
  if (exitCode === Exit.pending && hasEffect(plan))
    printError("The install is not current. Run this again without --check, and commit any change that git shows.");
  else if (!dryRun && plan.changes.some(({ reason }) => reason === "conflict")) {
    printError(
      "To settle a conflict, reconcile FILE.new, copy it over FILE, delete it and run domestique again.\n" +
        "Or see where the two clash, and take a side there: domestique resolve FILE…|--all [--ours|--theirs]",
    );
  }
  return exitCode;
}
