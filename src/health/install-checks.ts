// Whether the install itself is whole, and its hooks can reach the binary.

import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import { CLIENTS } from "../clients/index.ts";
import { editCommand, type Finding, fileFinding, type InstalledHooks } from "../clients/probe-client.ts";
import { GIT_HOOK_PACKS, PACKS_BY_EVENT } from "../hooks/wiring.ts";
import type { ClientGoal } from "../plan/goal.ts";
import { homeFolder } from "../system/folders.ts";
import { isInterrupted } from "../workspace/journal.ts";
import { hasInstall } from "../workspace/locate.ts";
import type { Target } from "../workspace/target.ts";
import { type Check, failing } from "./check.ts";
import { type Install, installCommand } from "./install.ts";
import { findProgram } from "./scope.ts";
import { type FileStatus, fileStatuses } from "./status.ts";

function fileProblem(install: Install, { path: relative, standing, note }: FileStatus): Finding[] {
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
  const files = fileStatuses(install);
  return {
    name: "install",
    detail: `${files.length} files`,
    findings: files.flatMap((file) => fileProblem(install, file)),
  };
}

export function hooksOf({ id, mode, packs, fate }: ClientGoal, target: Target): InstalledHooks | undefined {
  if (!PACKS_BY_EVENT.SessionStart.some((pack) => packs.includes(pack))) return undefined;
  const file = target.absolute(CLIENTS[id].settingsPath(fate === "visit" ? "normal" : mode));
  return { file, flags: ["--platform", id, "--with", packs.join(), ...(mode === "guest" ? ["--guest"] : [])] };
}

/** Hooks call `domestique` by name, and let everything pass where there is none. */
export function checkBinary({ clients, target }: Install): Check[] {
  const hasGitHook = ({ packs }: ClientGoal): boolean =>
    Object.values(GIT_HOOK_PACKS).some((pack) => packs.includes(pack));
  if (!clients.some((client) => hooksOf(client, target) || hasGitHook(client))) return [];
  const folder = join(homeFolder(), ".local/bin");
  const found = findProgram("domestique") ?? findProgram("domestique", [folder]);
  if (found) return [{ name: "binary", detail: found, findings: [] }];
  const self = process.versions.bun ? process.execPath : (process.argv[1] ?? "");
  const fix = `${quote(["mkdir", "-p", folder])} && ${quote(["ln", "-sf", self, join(folder, "domestique")])}`;
  return [failing("binary", "error", "`domestique` is not on PATH, so the hooks do nothing", fix)];
}
