// With `core.hooksPath` set, git runs hooks from a folder that is not ours to rely on: husky rewrites it, a new work
// tree or an old branch lacks it, or all of the user's repos share it. So the repository's config includes a file of
// ours, which points git at a folder of our own. Each script there runs our check, and then the hook that git would
// have run. The folder also records which checks this clone has, since no other tool overwrites it.
import { join, relative } from "node:path";
import { GIT_HOOK_NAMES, type GitHookName } from "../../git/hook-names.ts";
import type { Draft } from "../plan/draft.ts";
import { checkBody, foldersIn, NEW_WORK_TREE_BODY, standbyCommand } from "./block.ts";
import type { Clone } from "./clone.ts";
import { includeSection, quoted, withSection } from "./config-include.ts";
import { currentLocations, LOCATION_PREFIX, mainCheckout } from "./locations.ts";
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

const FORWARD_NOTE = "# domestique created this script. It runs the hook that git would otherwise run.\n";
const FORWARD = `${FORWARD_NOTE}hooks=$(git config --show-origin --type=path --get-all core.hooksPath |
  grep -vF domestique/hooks/${LOCATION_PREFIX} | tail -n 1 | cut -f 2-)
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
    if (folders.length > 0) this.forward(hook).setBlock(checkBody(hook, folders, { callsLfs: true }));
    else this.script(hook).removeBlock();
  }

  /** Sets up the folder and the include while any check needs them, and takes them away after the last. */
  finish(): void {
    if (GIT_HOOK_NAMES.every((hook) => this.foldersOf(hook).length === 0)) {
      this.remove();
      return;
    }
    const theirs = this.clone.hooksPath ? this.list(this.clone.hooksPath) : [];
    const inUse = [...theirs, ...this.list(this.clone.forwarding)];
    for (const name of [...USUAL_HOOKS, ...RARE_HOOKS.filter((rare) => inUse.includes(rare))]) this.forward(name);
    this.script("post-checkout").setBlock(NEW_WORK_TREE_BODY);
    this.include([...this.standbyPaths(), ...this.includePaths()]);
  }

  /** Makes the folder known from where the clone is now, beside wherever else it has been. */
  addLocation(): void {
    const config = this.script("config");
    // Up to release 2.0.0 this file held the setting itself.
    let text = config.text?.startsWith("[includeIf") ? config.text : "";
    for (const { name, setting, include } of currentLocations(this.clone)) {
      this.script(name).write(setting);
      if (!text.includes(include)) text += include;
    }
    config.write(text);
  }

  private remove(): void {
    this.include([]);
    this.script("post-checkout").removeBlock();
    for (const name of this.list(this.clone.forwarding)) {
      const file = this.script(name);
      const isConfig = ["config", "standby"].includes(name) || name.startsWith(LOCATION_PREFIX);
      if (isConfig || file.text?.startsWith(SHEBANG + FORWARD_NOTE)) file.write(undefined, { prunesFolder: true });
    }
  }

  /** The script for a hook, in this release's wording. One that a tool such as Git LFS has put here stays. */
  private forward(name: string): HookScript {
    const script = this.script(name);
    const text = script.text ?? SHEBANG + FORWARD_NOTE;
    if (text.includes(FORWARD_NOTE)) script.write(text.slice(0, text.indexOf(FORWARD_NOTE)) + FORWARD, { mode: 0o755 });
    return script;
  }

  /**
   * Since 2.54, git also runs hooks that its config names, whatever has become of the scripts and of `core.hooksPath`.
   * An older git ignores the setting. Only a push gets one, since only a push cannot be taken back.
   */
  private standbyPaths(): string[] {
    const folders = this.foldersOf("pre-push");
    const setting = `[hook "domestique"]\n\tevent = pre-push\n\tcommand = ${quoted(standbyCommand(folders))}\n`;
    this.script("standby").write(folders.length > 0 ? setting : undefined);
    return folders.length > 0 ? [relative(this.clone.commonDir, join(this.clone.forwarding, "standby"))] : [];
  }

  /**
   * pre-commit and lefthook refuse to install while `core.hooksPath` is set, so we do not set it ahead of a manager.
   * Instead each path goes through a manager's folder and out again, as in `../.husky/_/../../.git/…`. Git ignores an
   * include whose path leads nowhere, so it counts only once that folder exists.
   */
  private includePaths(): string[] {
    const { hooksPath, forwarding, commonDir, top } = this.clone;
    const config = join(forwarding, "config");
    if (hooksPath) return hooksPath.startsWith("/dev/") ? [] : [relative(commonDir, config)];
    const managers = MANAGER_FOLDERS.map((name) => join(mainCheckout(this.clone) ?? top, name));
    return managers.map((folder) => `${relative(commonDir, folder)}/${relative(folder, config)}`);
  }

  private include(paths: string[]): void {
    const path = relative(this.clone.root, join(this.clone.commonDir, "config"));
    const before = this.draft.read(path) ?? "";
    const after = withSection(before, includeSection(paths));
    if (after === before) return;
    this.draft.write(path, after, { local: true });
    this.draft.changes.push({ path, action: "updated", note: "git hook", local: true });
  }

  private list(folder: string): string[] {
    return this.draft.view.list(relative(this.clone.root, folder) || ".");
  }

  private script(name: string): HookScript {
    return new HookScript(this.draft, this.clone, join(this.clone.forwarding, name), true);
  }
}
