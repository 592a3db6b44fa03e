// With `core.hooksPath` set, git runs hooks from a folder that is not ours to rely on: husky rewrites it, a new work
// tree or an old branch lacks it, or all of the user's repos share it. So the repository's config includes a file of
// ours, which points git at a folder of our own. Each script there runs our check, and then the hook that git would
// have run. The folder also records which checks this clone has, since no other tool overwrites it.
import { dirname, join, relative } from "node:path";
import { GIT_HOOK_NAMES, type GitHookName } from "../../git/hook-names.ts";
import type { Draft } from "../plan/draft.ts";
import { checkBody, foldersIn } from "./block.ts";
import type { Clone } from "./clone.ts";
import { includeSection, quoted, withSection } from "./config-include.ts";
import { HookScript, SHEBANG } from "./script.ts";

const USUAL_HOOKS = [
  ...["applypatch-msg", "pre-applypatch", "post-applypatch", "pre-commit", "pre-merge-commit", "prepare-commit-msg"],
  ...[
    "commit-msg",
    "post-commit",
    "pre-rebase",
    "post-checkout",
    "post-merge",
    "pre-push",
    "post-rewrite",
    "pre-auto-gc",
  ],
];
/** These are rare, and some run very often. They are forwarded only if the user has them. */
const RARE_HOOKS = [
  ...["reference-transaction", "post-index-change", "sendemail-validate", "push-to-checkout", "pre-receive", "update"],
  ...[
    "proc-receive",
    "post-receive",
    "post-update",
    "p4-changelist",
    "p4-prepare-changelist",
    "p4-post-changelist",
    "p4-pre-submit",
  ],
];
/** Folders that show that a tool is about to take over the hooks: by `core.hooksPath`, or by deleting them all. */
export const MANAGER_FOLDERS = [".husky/_", ".githooks", "node_modules/simple-git-hooks"];

const FORWARD = `${SHEBANG}# domestique created this script. It runs the hook that git would otherwise run.
hooks=$(git config --type=path --get-all core.hooksPath | grep -vxF "\${0%/*}" | tail -n 1)
hook="\${hooks:-$(git rev-parse --git-common-dir)/hooks}/\${0##*/}"
if [ -x "$hook" ] && ! [ "$hook" -ef "$0" ]; then exec "$hook" "$@"; fi
`;

export class ForwardingHooks {
  constructor(
    private readonly draft: Draft,
    private readonly clone: Clone,
  ) {}

  /** The installs that have this check in this clone. */
  foldersOf(hook: GitHookName): string[] {
    return foldersIn(this.script(hook).block);
  }

  setFolders(hook: GitHookName, folders: string[]): void {
    const script = this.script(hook);
    if (folders.length > 0 && script.text === undefined) script.write(FORWARD, { mode: 0o755 });
    if (folders.length > 0) script.setBlock(checkBody(hook, folders, { callsLfs: true }));
    else script.removeBlock();
  }

  /** Sets up the folder and the include while any check needs them, and takes them away after the last. */
  finish(): void {
    const { draft, clone } = this;
    const config = this.script("config");
    if (GIT_HOOK_NAMES.every((hook) => this.foldersOf(hook).length === 0)) {
      this.include([]);
      for (const script of [...USUAL_HOOKS, ...RARE_HOOKS].map((name) => this.script(name)))
        if (script.text === FORWARD) script.write(undefined, { prunesFolder: true });
      config.write(undefined, { prunesFolder: true });
      return;
    }
    const theirs = draft.view.list(relative(clone.root, clone.hooksPath ?? join(clone.commonDir, "hooks")) || ".");
    for (const name of [...USUAL_HOOKS, ...RARE_HOOKS.filter((rare) => clone.hooksPath && theirs.includes(rare))])
      if (this.script(name).text === undefined) this.script(name).write(FORWARD, { mode: 0o755 });
    config.write(`[core]\n\thooksPath = ${quoted(clone.forwarding)}\n`);
    this.include(this.includePaths());
  }

  /**
   * pre-commit and lefthook refuse to install while `core.hooksPath` is set, so we do not set it ahead of a manager.
   * Instead each path goes through a manager's folder and out again, as in `.husky/_/../../.git/…`. Git ignores an
   * include whose path leads nowhere, so it counts only once that folder exists.
   */
  private includePaths(): string[] {
    const { hooksPath, forwarding, commonDir, top } = this.clone;
    const config = join(forwarding, "config");
    if (hooksPath) return hooksPath.startsWith("/dev/") ? [] : [config];
    const main = commonDir.endsWith("/.git") ? dirname(commonDir) : top;
    return MANAGER_FOLDERS.map((name) => join(main, name)).map((folder) => `${folder}/${relative(folder, config)}`);
  }

  private include(paths: string[]): void {
    const path = relative(this.clone.root, join(this.clone.commonDir, "config"));
    const before = this.draft.read(path) ?? "";
    const after = withSection(before, includeSection(dirname(this.clone.commonDir), paths));
    if (after === before) return;
    this.draft.write(path, after, { local: true });
    this.draft.changes.push({ path, action: "updated", note: "git hook", local: true });
  }

  private script(name: string): HookScript {
    return new HookScript(this.draft, this.clone, join(this.clone.forwarding, name), true);
  }
}
