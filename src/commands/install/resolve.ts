// `domestique resolve`: settles conflicts.
import { diskView } from "../../installer/disk-view.ts";
import type { Side } from "../../installer/plan/item.ts";
import type { InstallPlan, PlanChange } from "../../installer/plan/plan.ts";
import { preview } from "../../installer/preview.ts";
import { type ReportOptions, report } from "../../installer/report/report.ts";
import { dryRun, sync } from "../../installer/sync.ts";
import { globalTarget, isInstalled, projectTarget, type Target } from "../../installer/target.ts";
import { Exit, type ExitCode, UserError } from "../../platform/errors.ts";
import { counted, isTerminal, palette, print, printable } from "../../platform/output.ts";
import { installAbove, locateFiles } from "./place.ts";

interface ResolveOptions extends ReportOptions {
  all?: boolean;
  global?: boolean;
  ours?: boolean;
  theirs?: boolean;
}

async function checkUsage(files: string[], { all = false, ours, theirs, json }: ResolveOptions): Promise<void> {
  if (all === files.length > 0) throw new UserError("Name the conflicted files, or pass --all.", Exit.usage);
  const canAsk = !json && (await isTerminal(0)) && (await isTerminal(1));
  if (ours ? theirs : !theirs && !canAsk)
    throw new UserError("Pass either --ours (your edits) or --theirs (the new template).", Exit.usage);
}

async function allConflicted(global: boolean | undefined): Promise<{ target: Target; paths: string[] }> {
  const target = global ? globalTarget() : projectTarget(installAbove(projectTarget("."))?.path ?? ".");
  // Asking to resolve nothing aims the run at a team's client too.
  const changes = isInstalled(target) ? (await preview(target, { resolve: new Map() })).plan.changes : [];
  const paths = new Set(changes.flatMap(({ action, path }) => (action === "conflicted" ? path : [])));
  if (paths.size === 0)
    throw new UserError("There is no conflict to resolve. `domestique status` shows how each file stands.");
  return { target, paths: [...paths] };
}

/** Shows where a file's two sides clash, and asks which to take. Undefined leaves the conflict open. */
async function askForSide(path: string, changes: PlanChange[]): Promise<Side | undefined> {
  const conflicts = changes.flatMap((change) => change.conflicts ?? []);
  if (conflicts.length === 0) return "ours";
  const { bold, dim, cyan, green } = await palette();
  const shown = (label: string, text: string, tint: (text: string) => string): string =>
    `  ${label}\n${tint(printable(text.replace(/^\n+|\n$/g, "") || "(nothing)").replace(/^/gm, "    "))}`;
  print(`\n${bold(printable(path))}`);
  for (const { base, ours, theirs } of conflicts)
    print(`${shown("It was:", base, dim)}\n${shown("Yours:", ours, cyan)}\n${shown("New:", theirs, green)}\n`);
  const { select, isCancel } = await import("@clack/prompts");
  const answer = await select<Side | "later">({
    message: `Which side takes ${counted(conflicts.length, "conflict")} in ${printable(path)}?`,
    options: [
      { value: "ours", label: "Yours" },
      { value: "theirs", label: "New" },
      { value: "later", label: "Leave it for later" },
    ],
  });
  if (isCancel(answer)) throw new UserError("Cancelled. Nothing was changed.");
  return answer === "later" ? undefined : answer;
}

export async function resolveConflicts(files: string[], options: ResolveOptions): Promise<ExitCode> {
  await checkUsage(files, options);
  const named = files.map((file) => file.replace(/\.new$/, ""));
  const { target, paths } = options.all
    ? await allConflicted(options.global)
    : locateFiles(named, options.global ? globalTarget() : undefined);
  const view = diskView(target);
  const changesTo = (path: string, plan: InstallPlan | undefined): PlanChange[] =>
    plan?.changes.filter((change) => view.stat(change.path).real === view.stat(path).real) ?? [];

  const given: Side | undefined = options.ours ? "ours" : options.theirs ? "theirs" : undefined;
  const resolve = new Map(paths.map((path): [string, Side] => [path, given ?? "ours"]));
  const trial = isInstalled(target) ? (await preview(target, { resolve })).plan : undefined;
  const isSettled = (path: string): boolean =>
    !changesTo(path, trial).some(({ action }) => ["merged", "updated", "conflicted"].includes(action));
  const settled = files[paths.findIndex(isSettled)];
  if (settled)
    throw new UserError(`${settled} has no conflict to resolve. \`domestique status\` lists the files that have one.`);
  for (const path of given ? [] : paths) {
    const side = await askForSide(path, changesTo(path, trial));
    if (side) resolve.set(path, side);
    else resolve.delete(path);
  }

  const { plan } = await (options.dryRun ? dryRun : sync)(target, { resolve });
  const changes = plan.changes.filter(({ action }) => action !== "skipped");
  const opening = `domestique: resolving ${paths.length > 1 ? counted(paths.length, "file") : paths[0]}`;
  const frame = { opening: [given ? `${opening} with --${given}` : opening], closing: ["Done."] };
  const exitCode = await report({ ...plan, changes }, frame, options);
  // Another file's conflict is listed, but this command has done its job.
  const isOpen = (path: string): boolean => changesTo(path, plan).some(({ action }) => action === "conflicted");
  return paths.some(isOpen) ? exitCode : Exit.done;
}
