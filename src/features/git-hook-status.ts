import { accessSync, constants } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { HookReply } from "../clients/hook-client.ts";
import { type GitHookName, PRE_COMMIT_SCRIPT } from "../git/hook-names.ts";
import type { Repository } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { claimTopic, type Hook } from "../hooks/hook.ts";
import { ignoring } from "../platform/errors.ts";
import { readIfExists } from "../platform/files.ts";

/** Whether the script that git runs in this work tree has our check: in itself, or by way of a hook manager. */
export function isGitHookActive({ top }: Repository, name: string): boolean {
  const script = resolve(top, git(top, ["rev-parse", "--git-path", `hooks/${name}`], { asUser: true }).trim());
  const text = ignoring(["ENOENT", "ENOTDIR", "EACCES", "EISDIR"], () => {
    accessSync(script, constants.X_OK);
    return readIfExists(script);
  });
  if (text === undefined) return false;
  const folder = dirname(script);
  const delegates = [
    ...(PRE_COMMIT_SCRIPT.test(text) ? [`${script}.legacy`] : []),
    ...(basename(folder) === "_" ? [join(dirname(folder), name)] : []),
    ...(text.includes("LEFTHOOK") ? ["lefthook.yml", "lefthook-local.yml"].map((config) => join(top, config)) : []),
  ];
  return [text, ...delegates.map((path) => readIfExists(path))].some((run) => run?.includes(`domestique hook ${name}`));
}

/** Git does not copy hooks, so a fresh clone has the pack's files and no check. */
export function reportMissingGitHook(hook: Hook, name: GitHookName): HookReply | undefined {
  const { repository, installs } = hook.project;
  if (!repository || installs.length === 0 || isGitHookActive(repository, name) || !claimTopic(name, hook))
    return undefined;
  const text = `domestique: this clone lacks the ${name} hook, so its check is off. Run \`domestique\` to add it.`;
  return { notice: text, context: text };
}
