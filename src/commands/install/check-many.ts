// `--check` over several folders. One that cannot be checked does not stop the others.
import { checkedPart, type PlanDocument, planDocument } from "../../installer/report/report.ts";
import type { InstallRequest } from "../../installer/request.ts";
import { dryRun } from "../../installer/sync.ts";
import { projectTarget, type Target } from "../../installer/target.ts";
import { Exit, type ExitCode, errorCode, errorMessage, UserError } from "../../platform/errors.ts";
import { print, printable, printError, printJson } from "../../platform/output.ts";
import type { InstallOptions } from "./options.ts";

type FolderCheck = { folder: string; exitCode: ExitCode; error?: string } & Partial<PlanDocument>;

type RequestFor = (target: Target) => Promise<InstallRequest>;

const WORST_FIRST: ExitCode[] = [Exit.failed, Exit.usage, Exit.source, Exit.conflict, Exit.pending];

async function checkOne(folder: string, options: InstallOptions, requestFor: RequestFor): Promise<FolderCheck> {
  try {
    const target = projectTarget(folder);
    const { plan } = await dryRun(target, await requestFor(target));
    return { folder, ...(await planDocument(checkedPart(plan), options)) };
  } catch (error) {
    if (!(error instanceof UserError) && errorCode(error) === undefined) throw error;
    return { folder, error: errorMessage(error), exitCode: error instanceof UserError ? error.exitCode : Exit.failed };
  }
}

function linesOf({ folder, exitCode, error, changes = [], warnings = [], diff }: FolderCheck): string[] {
  if (exitCode === Exit.done) return [`${folder}: current`];
  const details = [
    ...changes
      .filter(({ action, reason }) => action !== "skipped" || reason === "mandatory-edited")
      .map(({ action, path, note }) => `${action} ${path}${note ? ` (${note})` : ""}`),
    ...(error ? [error] : warnings),
  ];
  const verdict =
    exitCode === Exit.pending ? "not current" : exitCode === Exit.conflict ? "conflicted" : "cannot be checked";
  return [
    ...[`${folder}: ${verdict}`, ...details.map((line) => `  ${line}`)].map((line) => printable(line)),
    ...(diff ? [diff] : []),
  ];
}

export async function checkMany(folders: string[], options: InstallOptions, requestFor: RequestFor): Promise<ExitCode> {
  const results: FolderCheck[] = [];
  for (const folder of folders) results.push(await checkOne(folder, options, requestFor));
  const failing = results.filter(({ exitCode }) => exitCode !== Exit.done);
  const exitCode = WORST_FIRST.find((code) => failing.some((result) => result.exitCode === code)) ?? Exit.done;
  if (options.json) printJson({ results, exitCode });
  else if (!options.quiet || failing.length > 0) {
    print((options.quiet ? failing : results).flatMap(linesOf).join("\n"));
    if (failing.length > 0) printError(`${failing.length} of ${results.length} folders did not pass the check.`);
  }
  return exitCode;
}
