// Whether the install itself is whole and current.
import { dirname } from "node:path";
import { quote } from "shell-quote";
import { editCommand, type Finding, fileFinding } from "../clients/probe-client.ts";
import { isInterrupted } from "../workspace/journal.ts";
import { hasInstall } from "../workspace/locate.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";
import { type FileStatus, fileStatuses, isGitHook } from "./status.ts";

export function fileProblems(install: Install, { path: relative, standing, note }: FileStatus): Finding[] {
  const path = install.target.absolute(relative);
  const message = note ? `${standing} (${note})` : standing;
  if (standing === "conflicted") {
    const fix = note?.endsWith(".new") ? quote(["domestique", "resolve", path, "--ours"]) : editCommand(path);
    return [fileFinding("error", path, note ?? standing, fix)];
  }
  if (standing !== "missing" && standing !== "outdated") return [];
  return [fileFinding(standing === "missing" ? "error" : "warning", path, message, installCommand(install))];
}

function absenceOf({ target: { repository } }: Install): string {
  const main = repository && repository.gitDir !== repository.commonDir && dirname(repository.commonDir);
  return main && hasInstall(main)
    ? `nothing is installed in this linked worktree, and the policy and hooks of ${main} do not all load here`
    : "nothing is installed here";
}

export function checkInstall(install: Install): Check {
  const command = installCommand(install);
  if (!install.plan) return failing("install", "warning", absenceOf(install), command);
  if (isInterrupted(install.target)) return failing("install", "error", "the last run was cut short", command);
  const files = fileStatuses(install.plan.changes).filter((file) => !isGitHook(file));
  return {
    name: "install",
    detail: `${files.length} files`,
    findings: files.flatMap((file) => fileProblems(install, file)),
  };
}
