// Whether hooks can do their work: git's are in place, and all of them reach the binary.
import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { quote } from "shell-quote";
import { CLIENTS } from "../clients/index.ts";
import { type Finding, fileFinding, type InstalledHooks } from "../clients/probe-client.ts";
import { isFile } from "../clients/probe-files.ts";
import { GIT_HOOK_PACKS, PACKS_BY_EVENT } from "../hooks/wiring.ts";
import type { ClientGoal } from "../plan/goal.ts";
import { homeFolder } from "../system/folders.ts";
import { git } from "../system/git.ts";
import type { Target } from "../workspace/target.ts";
import { type Check, failing } from "./check.ts";
import type { Install } from "./install.ts";
import { fileProblems } from "./install-checks.ts";
import { findProgram } from "./scope.ts";
import { fileStatuses, isGitHook } from "./status.ts";

export function hooksOf({ id, mode, packs, fate }: ClientGoal, target: Target): InstalledHooks | undefined {
  if (!PACKS_BY_EVENT.SessionStart.some((pack) => packs.includes(pack))) return undefined;
  const file = target.absolute(CLIENTS[id].settingsPath(fate === "visit" ? "normal" : mode));
  return { file, flags: ["--platform", id, "--with", packs.join(), ...(mode === "guest" ? ["--guest"] : [])] };
}

function gitHooksOf({ clients }: Install): string[] {
  const packs = clients.flatMap((client) => client.packs);
  return Object.entries(GIT_HOOK_PACKS).flatMap(([hook, pack]) => (packs.includes(pack) ? hook : []));
}

function gitHookFindings(install: Install, hook: string): Finding[] {
  const { root } = install.target;
  const pending = fileStatuses(install.plan?.changes).filter((file) => isGitHook(file) && basename(file.path) === hook);
  if (pending.length > 0) return pending.flatMap((file) => fileProblems(install, file));
  const script = resolve(root, git(root, ["rev-parse", "--git-path", `hooks/${hook}`]).trim());
  // The planner says why, where it may not write the hook.
  const obstacle = install.plan?.warnings.find((warning) => warning.startsWith(`The ${hook} check is off`));
  if (obstacle) {
    const unset = quote(["git", "-C", root, "config", "--unset", "core.hooksPath"]);
    return [fileFinding("error", script, obstacle, script.startsWith("/dev/") ? unset : undefined)];
  }
  if (!isFile(script) || statSync(script).mode & 0o100) return [];
  return [fileFinding("error", script, "it is not executable, so git skips it", quote(["chmod", "+x", script]))];
}

export async function checkGitHooks(install: Install): Promise<Check[]> {
  const hooks = install.target.repository ? gitHooksOf(install) : [];
  const findings = hooks.flatMap((hook) => gitHookFindings(install, hook));
  return hooks.length > 0 ? [{ name: "git-hooks", detail: hooks.join(", "), findings }] : [];
}

/** Hooks call `domestique` by name, and let everything pass where there is none. */
export function checkBinary(install: Install): Check[] {
  if (gitHooksOf(install).length === 0 && !install.clients.some((client) => hooksOf(client, install.target))) return [];
  const folder = join(homeFolder(), ".local/bin");
  const found = findProgram("domestique") ?? findProgram("domestique", [folder]);
  if (found) return [{ name: "binary", detail: found, findings: [] }];
  const self = process.versions.bun ? process.execPath : (process.argv[1] ?? "");
  const fix = `${quote(["mkdir", "-p", folder])} && ${quote(["ln", "-sf", self, join(folder, "domestique")])}`;
  return [failing("binary", "error", "`domestique` is not on PATH, so the hooks do nothing", fix)];
}
