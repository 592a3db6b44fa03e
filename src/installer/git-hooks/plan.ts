// Puts our checks where git will run them, beside the user's own hooks, and takes them out again.

import { basename, dirname, join, relative, resolve } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { git, nulSeparated } from "../../git/run.ts";
import { GIT_HOOK_PACKS, type GitHook, type Obstacles } from "../../hooks/wiring.ts";
import type { Bytes } from "../../text/bytes.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import { literalPattern } from "../../text/quoting.ts";
import type { Draft } from "../plan/draft.ts";
import { type ClientGoal, type Goal, staysInstalled } from "../plan/goal.ts";
import type { Action, Write } from "../plan/plan.ts";
import { Lefthook, lefthookJob } from "./lefthook.ts";
import {
  CREATED_FOLDER,
  canHoldBlock,
  chainingScript,
  foldersIn,
  hookCommand,
  readsOwnName,
  SET_ASIDE_SUFFIX,
  withCheck,
  withoutCheck,
} from "./script.ts";
import { hasPackElsewhere } from "./work-trees.ts";

export class GitHookPlanner {
  /** For each check that could not be put in place, why not. */
  readonly obstacles: Obstacles = {};
  /** This install's folder, from the top of the work tree. */
  private readonly folder: string;
  /** The folder that git runs hooks from, and whether that is so for all of the user's repos. */
  private readonly active: string;
  private readonly isMachineWide: boolean;
  private readonly lefthook: Lefthook;

  constructor(
    private readonly draft: Draft,
    private readonly goal: Goal,
    private readonly root: string,
    private readonly repository: Repository,
  ) {
    const { top, commonDir } = repository;
    const query = ["config", "-z", "--show-scope", "--type=path", "core.hooksPath"];
    const [scope, configured] = nulSeparated(git(top, query, { allow: [1], asUser: true }));
    this.folder = relative(top, root) || ".";
    this.lefthook = new Lefthook(draft, root === top ? "" : `${relative(root, top)}/`);
    this.active = configured ? resolve(top, configured) : join(commonDir, "hooks");
    this.isMachineWide = scope !== "local" && scope !== "worktree" && !this.isInRepository(this.active);
  }

  plan(hooks: GitHook[]): void {
    for (const hook of hooks) this.planScript(hook);
    const wanted = hooks.filter(
      (hook) => this.lefthook.isUsed && this.usersOf(hook).length > 0 && !this.lefthook.runs(hook),
    );
    const config = this.lefthook.localConfig(wanted);
    const isGuest = this.goal.clients.every(({ mode }) => mode === "guest");
    if (config && !(isGuest && this.draft.view.isTracked(config.path))) {
      if (isGuest && config.content?.includes("domestique created")) this.hide(config.path);
      const action = config.content === undefined ? "removed" : this.draft.read(config.path) ? "updated" : "created";
      this.write(config.path, config.content, action);
    } else {
      for (const hook of wanted) {
        const job = lefthookJob(hook, hookCommand(hook, [this.folder])).join("\n  ");
        this.draft.warnings.push(
          `lefthook will drop our ${hook} check when it next installs. To keep it, add this job to its config:\n  ${job}`,
        );
      }
    }
  }

  private usersOf(hook: GitHook): ClientGoal[] {
    return this.goal.clients.filter((client) => staysInstalled(client) && client.packs.includes(GIT_HOOK_PACKS[hook]));
  }

  private hide(path: string): void {
    const guest = this.goal.clients.find((client) => client.mode === "guest" && staysInstalled(client));
    guest?.hiddenGlobs.push(literalPattern(path));
  }

  private planScript(hook: GitHook): void {
    const { top, commonDir } = this.repository;
    const users = this.usersOf(hook);
    const isGuest = users.every(({ mode }) => mode === "guest");
    // Husky makes `_` anew on each install, and runs the scripts beside it, which are the team's.
    const isHusky = basename(this.active) === "_" && this.draft.read(this.path(this.active, "h")) !== undefined;
    const home = this.path(isHusky && !isGuest ? dirname(this.active) : this.active, hook);
    const isWanted = users.length > 0 && !this.lefthook.runs(hook);
    const real = (path: string): string => this.draft.view.look(path).real;
    const former = [
      this.active,
      dirname(this.active),
      join(commonDir, "hooks"),
      join(top, ".husky"),
      join(top, ".husky/_"),
    ];
    for (const path of new Set(former.map((folder) => this.path(folder, hook)))) {
      const isTeams = isGuest && users.length > 0 && !real(path).startsWith(`${commonDir}/`);
      if (!isTeams && !(isWanted && real(path) === real(home))) this.remove(hook, path);
    }
    // lefthook and pre-commit rename a script of ours when they take its place.
    if (users.length === 0) for (const suffix of [".old", ".legacy"]) this.remove(hook, home + suffix);
    if (isWanted) this.install(hook, home, isGuest, isHusky);
  }

  private path(folder: string, name: string): string {
    return relative(this.root, join(folder, name));
  }

  private isInRepository(path: string): boolean {
    return [this.repository.top, this.repository.commonDir].some((folder) => `${path}/`.startsWith(`${folder}/`));
  }

  private isInWorkTree(real: string): boolean {
    return real.startsWith(`${this.repository.top}/`) && !real.startsWith(`${this.repository.commonDir}/`);
  }

  private write(
    path: string,
    content: Bytes | undefined,
    action: Action,
    details: Pick<Write, "mode" | "prunesFolder"> = {},
  ): void {
    if (content === this.draft.read(path)) return;
    this.draft.write(path, content, { local: true, ...details });
    this.draft.changes.push({ path, action, note: "git hook", local: true });
  }

  /** Why we may not write this script, if we may not. A new one in a guest's work tree is hidden from git. */
  private obstacle(path: string, isGuest: boolean): string | undefined {
    const { view } = this.draft;
    const { real, refusal, isFolder, isLink, bytes } = view.look(path);
    if (this.isMachineWide) return "core.hooksPath names a folder that all your repos share";
    if (real.startsWith("/dev/")) return "core.hooksPath turns hooks off";
    if (refusal || isFolder) return `${path}: ${refusal ?? "it is a directory"}`;
    if (isLink && (basename(real) !== basename(path) || !this.isInRepository(real)))
      return `${path} is a link to a script that has other uses`;
    if (!isGuest || !this.isInWorkTree(real)) return undefined;
    if (view.isTracked(path)) return `${path} is tracked, and a guest changes no tracked file`;
    if (bytes !== undefined && !bytes.includes("domestique created"))
      return canHoldBlock(bytes) ? undefined : `${path} is no shell script`;
    if (!real.startsWith(`${this.root}/`)) return `${path} is outside this install, where a guest cannot hide it`;
    this.hide(relative(this.root, real));
    return undefined;
  }

  private install(hook: GitHook, path: string, isGuest: boolean, isHusky: boolean): void {
    const { draft } = this;
    const { bytes: script, mode = 0, isLink, real } = draft.view.look(path);
    const { block, problem } = scan(script ?? "", HASH_MARKERS);
    const command = `${hookCommand(hook, [this.folder])}${hook === "pre-push" ? ' -- "$@"' : ""}`;
    if (problem) {
      draft.changes.push({ path, action: "conflicted", note: `${problem}; correct or delete our block`, local: true });
      return;
    }
    const folders = [...new Set([...foldersIn(block), this.folder])].sort();
    // Git skips a hook that is not executable, and it must stay that way. Husky runs its scripts regardless.
    const mustChain = script !== undefined && !block && (!canHoldBlock(script) || !(isHusky || mode & 0o100));
    const aside = path + SET_ASIDE_SUFFIX;
    const isStuck =
      mustChain && (isLink || readsOwnName(script) || this.isInWorkTree(real) || draft.read(aside) !== undefined);
    const obstacle = isStuck ? `${path} is not an executable shell script` : this.obstacle(path, isGuest);
    if (obstacle) {
      if (!script?.includes(`domestique hook ${hook}`))
        this.obstacles[hook] =
          `The ${hook} check is off: ${obstacle}. To turn it on, have your ${hook} hook run: ${command}`;
    } else if (mustChain) {
      this.write(aside, script, "backed-up", { mode });
      this.write(path, chainingScript(hook, folders), "updated", { mode: 0o755 });
    } else if (script === undefined) {
      const created = withCheck(script, block, hook, folders, this.ownsFolder(dirname(path)));
      this.write(path, created, "created", { mode: 0o755 });
    } else this.write(path, withCheck(script, block, hook, folders), "updated");
  }

  private ownsFolder(folder: string): boolean {
    const saysSo = (hook: string): boolean | undefined => this.draft.read(join(folder, hook))?.includes(CREATED_FOLDER);
    return !this.draft.view.look(folder).isFolder || Object.keys(GIT_HOOK_PACKS).some(saysSo);
  }

  private remove(hook: GitHook, path: string): void {
    const { draft } = this;
    const script = draft.read(path);
    const { block } = scan(script ?? "", HASH_MARKERS);
    if (script === undefined || !block || !foldersIn(block).includes(this.folder) || this.isMachineWide) return;
    const isInWorkTree = this.isInWorkTree(draft.view.look(path).real);
    const wasGuest = this.goal.clients.every(({ mode }) => mode === "guest");
    if (
      isInWorkTree
        ? wasGuest && draft.view.isTracked(path)
        : hasPackElsewhere(this.repository, this.root, GIT_HOOK_PACKS[hook])
    )
      return;

    const folders = foldersIn(block).filter((folder) => folder !== this.folder);
    const rest = folders.length > 0 ? withCheck(script, block, hook, folders) : withoutCheck(script, block);
    const aside = draft.view.look(path + SET_ASIDE_SUFFIX);
    if (rest !== undefined || aside.bytes === undefined)
      this.write(path, rest, folders.length > 0 ? "updated" : "removed", {
        prunesFolder: block.body.includes(CREATED_FOLDER),
      });
    else {
      this.write(path, aside.bytes, "updated", { mode: aside.mode });
      this.write(path + SET_ASIDE_SUFFIX, undefined, "removed");
    }
  }
}
