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
import { hasConflict, hasEffect, type Plan } from "../plan/plan.ts";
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

function exitCodeOf(plan: Plan, { check }: ReportOptions): ExitCode {
  if (check && hasEffect(plan)) return Exit.pending;
  return hasConflict(plan) ? Exit.conflict : Exit.done;
}

/** `--check` judges and shows only what git carries: no fresh clone has the git hooks. */
function carriedByGit(plan: Plan): Plan {
  const isCarried = ({ local }: { local?: boolean }): boolean => !local;
  return { ...plan, changes: plan.changes.filter(isCarried), writes: plan.writes.filter(isCarried) };
}

/** A plan as `--json` gives it. */
export interface PlanDocument extends Pick<Plan, "changes" | "warnings"> {
  dryRun: boolean;
  diff?: string;
  exitCode: ExitCode;
}

const isDry = ({ dryRun, check }: ReportOptions): boolean => dryRun === true || check === true;

async function diffOf(plan: Plan, { diff }: ReportOptions, colours: Palette): Promise<string | undefined> {
  return diff ? (await import("./diff.ts")).unifiedDiff(plan.writes, colours) : undefined;
}

export async function planDocument(plan: Plan, options: ReportOptions): Promise<PlanDocument> {
  return {
    dryRun: isDry(options),
    changes: plan.changes.map(({ path, action, note }) => ({ path, action, note })),
    warnings: plan.warnings,
    diff: await diffOf(plan, options, NO_COLOURS),
    exitCode: exitCodeOf(plan, options),
  };
}

export async function report(whole: Plan, { opening, closing }: Frame, options: ReportOptions): Promise<ExitCode> {
  const plan = options.check ? carriedByGit(whole) : whole;
  const exitCode = exitCodeOf(plan, options);
  if (options.json) {
    printJson(await planDocument(plan, options));
    return exitCode;
  }
  const eventful = plan.changes.some(({ action }) => action !== "skipped" && action !== "kept");
  if (options.quiet && !eventful) return exitCode;

  const [dryRun, colours] = [isDry(options), await palette()];
  const diff = await diffOf(plan, options, colours);
  const summary = summaryLines(plan.changes, colours, dryRun);
  const body = summary.length > 0 ? ["", colours.bold(dryRun ? "Summary (planned):" : "Summary:"), ...summary] : [];
  const ending = dryRun ? ["This was a dry run: nothing was changed."] : exitCode === Exit.done ? closing : [];
  print([...opening, ...(diff ? ["", diff] : []), ...body, ...ending].join("\n"));
  for (const warning of plan.warnings) warn(printable(warning));
  if (exitCode === Exit.pending)
    printError("The install is not current. Run this again without --check, and commit what it changes.");
  else if (!dryRun && plan.changes.some(({ note }) => note?.endsWith(".new"))) {
    printError(
      "To settle a conflict, reconcile FILE.new, copy it over FILE, delete it and run domestique again.\n" +
        "Or take one side where they clash: domestique resolve FILE --ours|--theirs",
    );
  }
  return exitCode;
}
