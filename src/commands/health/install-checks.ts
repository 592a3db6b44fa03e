// Whether the install itself is whole and current.
import { quote } from "shell-quote";
import { editCommand, fileFinding, type HealthFinding } from "../../clients/probe/probe.ts";
import { findRepository, inMainCheckout } from "../../git/repository.ts";
import { isInterrupted } from "../../installer/apply/write-ahead.ts";
import { readInstall } from "../../state/installed.ts";
import { type FileStatus, fileStatuses } from "../status/files.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";

export function fileProblems(
  install: Install,
  { path: relative, standing, reason, note }: FileStatus,
): HealthFinding[] {
  const path = install.target.absolute(relative);
  const message = note ? `${standing} (${note})` : standing;
  // The guest check names the rule that is to blame.
  if (reason === "exposed") return [];
  if (standing === "conflicted") {
    const fix = reason === "conflict" ? quote(["domestique", "resolve", path, "--ours"]) : editCommand(path);
    return [fileFinding("error", path, note ?? standing, fix)];
  }
  if (standing !== "missing" && standing !== "outdated") return [];
  return [fileFinding(standing === "missing" ? "error" : "warning", path, message, installCommand(install))];
}

function absenceOf({ target: { root, repository } }: Install): string {
  const main = inMainCheckout(root, repository);
  return main && readInstall(main, findRepository(main)).length > 0
    ? `nothing is installed in this linked worktree, and the policy and hooks of ${main} do not all load here`
    : "nothing is installed here";
}

/** `reported` are the findings of other checks, whose files this one leaves out. */
export function checkInstall(install: Install, reported: HealthFinding[]): Check {
  const command = installCommand(install);
  if (!install.plan) return failing("install", "warning", absenceOf(install), command);
  if (isInterrupted(install.target)) return failing("install", "error", "the last run was cut short", command);
  const files = fileStatuses(install.plan.changes).filter(
    ({ path }) => !reported.some((other) => other.path === install.target.absolute(path)),
  );
  return {
    name: "install",
    detail: `${files.length} files`,
    findings: files.flatMap((file) => fileProblems(install, file)),
  };
}
