// Puts our checks where git will run them, beside the user's own hooks, and takes them out again.
//
// Where                        When                                        Why
// git's `hooks` folder         `core.hooksPath` is not set                 Git runs it
// our forwarding folder        always; git uses it if `hooksPath` is set   See forwarding.ts
// husky's committed script     a team's install, in a repo that has husky  Teammates get the check with a pull
// git's config                 always; git 2.54 and later run it           It outlasts whatever happens to the scripts
// lefthook's local config      the repo has lefthook                       See lefthook.ts
import { basename, dirname, join, relative } from "node:path";
import { GIT_HOOK_NAMES, type GitHookName, PRE_COMMIT_SCRIPT } from "../../git/hook-names.ts";
import type { Draft } from "../plan/draft.ts";
import { checkBody, foldersIn, hookCommand, LFS_SCRIPT, restoreBody } from "./block.ts";
import { type Clone, isInWorkTree } from "./clone.ts";
import { ForwardingHooks, MANAGER_FOLDERS } from "./forwarding.ts";
import { planLefthook } from "./lefthook.ts";
import { HookScript } from "./script.ts";

/** What one install wants of one git hook. */
export interface GitHookGoal {
  name: GitHookName;
  /** `removeHere` leaves what is in git's directory, which another work tree still needs. */
  action: "install" | "remove" | "removeHere";
  /** A guest changes no tracked file. */
  isGuest: boolean;
}

/** For each check that could not be put in place, why not. */
export type GitHookObstacles = Partial<Record<GitHookName, string>>;

export class GitHookPlanner {
  private readonly forwarding: ForwardingHooks;
  private readonly obstacles: GitHookObstacles = {};

  constructor(
    private readonly draft: Draft,
    private readonly clone: Clone,
  ) {
    this.forwarding = new ForwardingHooks(draft, clone);
  }

  plan(goals: GitHookGoal[]): GitHookObstacles {
    for (const goal of goals) {
      if (goal.action === "install") this.add(goal);
      else this.remove(goal);
    }
    this.restore();
    this.forwarding.finish();
    const wanted = goals.filter(({ action }) => action === "install").map(({ name }) => name);
    const isGuest = goals.every((goal) => goal.isGuest);
    planLefthook(this.draft, this.clone, wanted, isGuest);
    return this.obstacles;
  }

  /** Puts each check that the clone has where git finds it from here, with the hook that restores it. */
  restore(): GitHookObstacles {
    const { hooksPath, isHooksPathFixed } = this.clone;
    const hooks = GIT_HOOK_NAMES.filter((hook) => this.forwarding.foldersOf(hook).length > 0);
    for (const hook of hooks) {
      if (hooksPath?.startsWith("/dev/")) this.note(hook, "core.hooksPath turns hooks off");
      else if (hooksPath && isHooksPathFixed) this.note(hook, "this work tree has a core.hooksPath of its own");
      else if (!hooksPath) this.note(hook, this.addToGitFolder(hook));
    }
    if (hooks.length > 0) this.forwarding.addLocation();
    const restored = hooks.filter((hook) => !this.obstacles[hook]);
    const restorer = this.inGitFolder("reference-transaction");
    if (restored.length === 0) restorer.removeBlock();
    else if (!hooksPath && !restorer.isInWorkTree) restorer.setBlock(restoreBody(restored));
    return this.obstacles;
  }

  private add({ name, isGuest }: GitHookGoal): void {
    const withOurs = (folders: string[]): string[] => [...new Set([...folders, this.clone.folder])].sort();
    // An older release kept the list of installs in the script alone.
    const known = [...this.forwarding.foldersOf(name), ...foldersIn(this.inGitFolder(name).block)];
    this.forwarding.setFolders(name, withOurs(known));
    if (isGuest) {
      for (const script of this.scriptsOf(name))
        if (script.isInWorkTree && !this.draft.view.isTracked(script.path)) this.removeFrom(script, name);
      return;
    }
    const husky = this.huskyFolder();
    const script = husky && this.script(husky, name);
    if (script) script.setBlock(checkBody(name, withOurs(foldersIn(script.block))), { needsExecutable: false });
  }

  private remove({ name, action, isGuest }: GitHookGoal): void {
    const own = this.inGitFolder(name);
    const stoodInForLfs = name === "pre-push" && own.block && own.isOurs;
    for (const script of this.scriptsOf(name)) {
      const isKept = script.isInWorkTree ? isGuest && this.draft.view.isTracked(script.path) : action === "removeHere";
      if (!isKept) this.removeFrom(script, name);
    }
    if (action === "removeHere") return;
    const { root, commonDir } = this.clone;
    const usesLfs = this.draft.view.list(relative(root, join(commonDir, "lfs/objects"))).length > 0;
    if (stoodInForLfs && usesLfs && own.text === undefined) own.write(LFS_SCRIPT, { mode: 0o755 });
    const others = this.forwarding.foldersOf(name).filter((folder) => folder !== this.clone.folder);
    this.forwarding.setFolders(name, others);
  }

  private addToGitFolder(hook: GitHookName): string | undefined {
    const own = this.inGitFolder(hook);
    const legacy = this.inGitFolder(`${hook}.legacy`);
    const script = PRE_COMMIT_SCRIPT.test(own.text ?? "") ? legacy : own;
    if (script.isInWorkTree && !script.block) return `${script.path} is a link to a script in the work tree`;
    if (script === legacy) own.removeBlock();
    return script.setBlock(checkBody(hook, this.forwarding.foldersOf(hook), { callsLfs: script.isOurs }));
  }

  private removeFrom(script: HookScript, hook: GitHookName): void {
    const folders = foldersIn(script.block);
    if (!folders.includes(this.clone.folder)) return;
    const others = folders.filter((folder) => folder !== this.clone.folder);
    if (others.length === 0) script.removeBlock();
    else script.setBlock(checkBody(hook, others, { callsLfs: script.isOurs && !script.isInWorkTree }));
  }

  /** The folder of the scripts that husky runs. A fresh clone has them before `npm install` sets `core.hooksPath`. */
  private huskyFolder(): string | undefined {
    const { hooksPath, top, root } = this.clone;
    if (hooksPath && basename(hooksPath) === "_" && isInWorkTree(this.clone, hooksPath)) return dirname(hooksPath);
    const usual = join(top, ".husky");
    return this.draft.view.stat(relative(root, usual)).isFolder ? usual : undefined;
  }

  /** Every script that may hold our block. lefthook and pre-commit rename one when they take its place. */
  private scriptsOf(hook: GitHookName): HookScript[] {
    const { hooksPath, top } = this.clone;
    const inWorkTree = [hooksPath, this.huskyFolder(), ...MANAGER_FOLDERS.map((folder) => join(top, folder))];
    return [
      ...["", ".old", ".legacy"].map((suffix) => this.inGitFolder(hook + suffix)),
      ...inWorkTree.flatMap((folder) => (folder && !folder.startsWith("/dev/") ? this.script(folder, hook) : [])),
    ];
  }

  private note(hook: GitHookName, obstacle: string | undefined): void {
    const { hooksPath, commonDir } = this.clone;
    if (!obstacle || this.script(hooksPath ?? join(commonDir, "hooks"), hook).text?.includes(`domestique hook ${hook}`))
      return;
    const command = hookCommand(hook, this.forwarding.foldersOf(hook)) + (hook === "pre-push" ? ' -- "$@"' : "");
    this.obstacles[hook] =
      `The ${hook} check is off: ${obstacle}. To turn it on, have your ${hook} hook run: ${command}`;
  }

  private inGitFolder(name: string): HookScript {
    return this.script(join(this.clone.commonDir, "hooks"), name);
  }

  private script(folder: string, name: string): HookScript {
    return new HookScript(this.draft, this.clone, join(folder, name));
  }
}
