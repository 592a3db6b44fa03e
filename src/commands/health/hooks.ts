// Whether hooks can do their work: git's are in place, and all of them reach the binary.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { quote } from "shell-quote";
import { CLIENTS } from "../../clients/index.ts";
import { isFile } from "../../clients/probe/files.ts";
import { fileFinding, type HealthFinding, type InstalledHooks } from "../../clients/probe/probe.ts";
import { isGitHookActive } from "../../features/git-hook-status.ts";
import type { GitHookName } from "../../git/hook-names.ts";
import { git } from "../../git/run.ts";
import { diskView } from "../../installer/disk-view.ts";
import { Draft } from "../../installer/plan/draft.ts";
import type { ClientGoal } from "../../installer/plan/goal.ts";
import type { Target } from "../../installer/target.ts";
import { needsHooks } from "../../installer/wanted/client-hooks.ts";
import { builtInFeatures } from "../../installer/wanted/feature-settings.ts";
import { planGitHooks, wantedGitHooks } from "../../installer/wanted/git-hooks.ts";
import { homeFolder } from "../../platform/folders.ts";
import { findProgram } from "../../platform/programs.ts";
import { fileStatuses } from "../status/files.ts";
import { type Check, failing } from "./check.ts";
import type { Install } from "./install.ts";
import { fileProblems } from "./install-checks.ts";

export async function hooksOf(
  { id, mode, packs, ownedByTeam }: ClientGoal,
  target: Target,
): Promise<InstalledHooks | undefined> {
  if (!needsHooks(await builtInFeatures(packs))) return undefined;
  const file = target.absolute(CLIENTS[id].settingsPath(ownedByTeam ? "normal" : mode));
  return { file, flags: ["--platform", id, "--with", packs.join(), ...(mode === "guest" ? ["--guest"] : [])] };
}

function scriptFindings(root: string, hook: GitHookName, obstacle: string | undefined): HealthFinding[] {
  const script = resolve(root, git(root, ["rev-parse", "--git-path", `hooks/${hook}`], { asUser: true }).trim());
  if (obstacle) {
    const unset = quote(["git", "-C", root, "config", "--unset", "core.hooksPath"]);
    return [fileFinding("error", script, obstacle, script.startsWith("/dev/") ? unset : undefined)];
  }
  if (!isFile(script) || statSync(script).mode & 0o100) return [];
  return [fileFinding("error", script, "it is not executable, so git skips it", quote(["chmod", "+x", script]))];
}

/** What an install would do to the git hooks is what is wrong with them. */
export async function checkGitHooks(install: Install): Promise<Check[]> {
  const { target, goal } = install;
  if (!goal) return [];
  const draft = new Draft(diskView(target), () => "");
  const wanted = await wantedGitHooks(draft.view, target, goal.clients);
  const hooks = wanted.goals.filter(({ action }) => action === "install").map(({ name }) => name);
  if (!wanted.clone || hooks.length === 0) return [];
  const obstacles = await planGitHooks(draft, wanted);
  // A file that is only out of date is a warning, unless that leaves a check off.
  const isOff = hooks.some((hook) => target.repository && !isGitHookActive(target.repository, hook));
  const findings = [
    ...fileStatuses(draft.changes)
      .flatMap((file) => fileProblems(install, file))
      .map((finding): HealthFinding => (isOff ? { ...finding, level: "error" } : finding)),
    ...hooks.flatMap((hook) => scriptFindings(target.root, hook, obstacles[hook])),
  ].sort((a, b) => (a.path ?? "").localeCompare(b.path ?? ""));
  return [{ name: "git-hooks", detail: hooks.join(", "), findings }];
}

/** Hooks call `domestique` by name, and cannot check anything where there is none. */
export async function checkBinary(install: Install): Promise<Check[]> {
  if (!needsHooks(await builtInFeatures(install.clients.flatMap(({ packs }) => packs)))) return [];
  const folder = join(homeFolder(), ".local/bin");
  const found = findProgram("domestique") ?? findProgram("domestique", [folder]);
  if (found) return [{ name: "binary", detail: found, findings: [] }];
  const self = process.versions.bun ? process.execPath : (process.argv[1] ?? "");
  const fix = `${quote(["mkdir", "-p", folder])} && ${quote(["ln", "-sf", self, join(folder, "domestique")])}`;
  return [failing("binary", "error", "`domestique` is not on PATH, so the hooks cannot run", fix)];
}
