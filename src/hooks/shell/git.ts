// What a git command does.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { afterOptions, hasOption, splitArguments } from "./arguments.ts";
import type { SimpleCommand } from "./commands.ts";
import type { Effect } from "./effects.ts";

const GLOBAL_VALUE_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env";
const MESSAGE_OPTIONS = "-m -am -qm -qam -F --message --file --author --grep --source --exclude";
const VALUE_OPTIONS: Record<string, string> = { init: "-b", branch: "--format --sort", checkout: "--conflict" };
const NO_EFFECT_OPTIONS = ["--help", "-h", "--dry-run", "--abort", "--show-current-patch"];
const COMMITTING = ["commit", "merge", "cherry-pick", "revert", "rebase", "am", "pull"];
const APPLYING_NOTHING = ["--check", "--stat", "--numstat", "--summary", "--cached"];
/** Verbs of git's extensions, and whether they commit or push. */
const EXTENSIONS: [RegExp, "commit" | "push"][] = [
  [/^(?:(?:subtree|lfs) push|svn dcommit|p4 submit|flow \w+ publish|town (?:sync|ship|propose))\b/, "push"],
  [/^(?:subtree (?:add|merge|pull)|flow \w+ finish|lfs migrate (?:import|export)|absorb|cz)\b/, "commit"],
];
const TEMPORARY = /^(?:\/private)?(?:\/var)?\/(?:tmp|folders)\//;
const READING =
  "status diff log show blame grep ls-files ls-tree rev-parse rev-list cat-file describe shortlog add fetch remote config";
/** What switches husky, lefthook or pre-commit off for one command. */
const HOOK_SWITCHES = { HUSKY: /^0$/, LEFTHOOK: /^(?:0|false)$/, LEFTHOOK_EXCLUDE: /domestique/, SKIP: /domestique/ };

interface GitCall {
  verb: string;
  operands: string[];
  folder: string;
  has(...options: string[]): boolean;
}

function discardsFiles({ verb, operands, folder, has }: GitCall): boolean {
  const [first = ""] = operands;
  switch (verb) {
    case "reset":
      return has("--hard", "--merge");
    case "clean":
      return !has("-n");
    case "restore":
      return !has("--staged", "-S") || has("--worktree", "-W");
    case "checkout": {
      const namesPaths =
        operands.length > 1 || first.includes("*") || (first !== "" && existsSync(resolve(folder, first)));
      return has("-f", "--force", "--", "-p", "--patch") || (namesPaths && !has("-b", "-B"));
    }
    case "stash":
      return !["list", "show", "create", "apply", "pop", "branch", "drop", "clear"].includes(first);
    case "switch":
      return has("-f", "--force", "--discard-changes");
    case "checkout-index":
    case "submodule":
    case "rm":
      return has("-f", "--force") && !has("--cached", "--prefix");
    case "apply":
      return has("-R", "--reverse") && !has(...APPLYING_NOTHING);
    case "read-tree":
      return has("-u");
    default:
      return false;
  }
}

function dropsHistory({ verb, operands, folder, has }: GitCall): boolean {
  const [first = ""] = operands;
  switch (verb) {
    case "branch":
      return has("-d", "-D", "--delete", "-m", "-M", "--move", "-C", "-f", "--force");
    case "tag":
      return has("-d", "--delete", "-f", "--force");
    case "symbolic-ref":
      return operands.length > 1 || has("-d", "--delete");
    // As in `git fetch origin main:main`.
    case "fetch":
      return operands
        .slice(1)
        .some((refspec) => /:(?!refs\/remotes\/)./.test(refspec) && !/pull\/|merge-requests\//.test(refspec));
    case "checkout":
    case "switch":
      return has("-B", "-C");
    case "reset": {
      // With a path, it only unstages.
      const namesCommit = !/^(?:HEAD|@)$|[*$]|\.[a-z]+$/.test(first) && !existsSync(resolve(folder, first));
      return operands.length === 1 && !has("--") && namesCommit;
    }
    case "stash":
    case "reflog":
      return ["drop", "clear", "expire", "delete"].includes(first);
    case "worktree":
      // Without force, a temporary one goes only if it holds no work.
      return ["remove", "move"].includes(first) && (has("-f", "--force") || !TEMPORARY.test(operands[1] ?? ""));
    case "gc":
      return has("--prune");
    default:
      return ["update-ref", "filter-branch", "filter-repo", "prune"].includes(verb);
  }
}

function fileEffects({ verb, operands, folder, has }: GitCall): Effect[] {
  const [first = "", second] = operands;
  if (verb === "init")
    return [{ kind: "createRepository", path: resolve(folder, operands.at(-1) ?? ""), bare: has("--bare") }];
  if (verb === "clone")
    return [{ kind: "createRepository", path: resolve(folder, second ?? "."), bare: has("--bare") }];
  if ((verb === "rm" && !has("--cached")) || verb === "mv")
    return operands.map((path) => ({ kind: "write", path: resolve(folder, path) }));
  if (verb === "submodule" && first === "add") return [{ kind: "write", path: resolve(folder, ".gitmodules") }];
  const applies =
    (verb === "apply" && !has(...APPLYING_NOTHING)) || (verb === "stash" && ["apply", "pop"].includes(first));
  return applies ? [{ kind: "write", path: resolve(folder, "*") }] : [];
}

function skipsHooks(settings: string[], { variables }: SimpleCommand): boolean {
  const isOff = Object.entries(HOOK_SWITCHES).some(([name, off]) => off.test(variables.get(name) ?? ""));
  return isOff || [...settings, ...variables.values()].some((text) => /core\.hookspath/i.test(text));
}

export function isGitQuery(args: string[]): boolean {
  return READING.split(" ").includes(afterOptions(args, GLOBAL_VALUE_OPTIONS)[0] ?? "");
}

export function gitEffects(args: string[], command: SimpleCommand): Effect[] {
  const [verb = "", ...rest] = afterOptions(args, GLOBAL_VALUE_OPTIONS);
  const settings = args.slice(0, args.length - rest.length - 1);
  const path = resolve(command.folder, ...settings.filter((_, index) => settings[index - 1] === "-C"));
  const { options, operands } = splitArguments(rest, VALUE_OPTIONS[verb] ?? `${MESSAGE_OPTIONS} --depth`);
  const has = (...names: string[]): boolean => hasOption(options, ...names);
  if ([...settings, ...options].some((option) => NO_EFFECT_OPTIONS.includes(option))) return [];
  // Git takes any unambiguous start of an option.
  const unverified = options.some((option) => option.startsWith("--no-veri") && "--no-verify".startsWith(option));
  const extension = EXTENSIONS.find(([pattern]) => pattern.test([verb, ...operands].join(" ")))?.[1];

  if (verb === "push" || verb === "send-pack" || extension === "push") {
    if (has("-n")) return [];
    return [{ kind: "push", path, skipsHooks: unverified || verb === "send-pack" || skipsHooks(settings, command) }];
  }
  if (COMMITTING.includes(verb) || extension === "commit") {
    const onlyApplies = has("--no-commit", "--squash") || (["cherry-pick", "revert"].includes(verb) && has("-n"));
    if (onlyApplies && verb !== "commit" && !extension) return [{ kind: "write", path: resolve(path, "*") }];
    const skips = unverified || (verb === "commit" && has("-n")) || skipsHooks(settings, command);
    return [{ kind: "commit", path, skipsHooks: skips }];
  }
  // With no value after it, the setting is only read.
  if (verb === "config" && operands.slice(0, -1).some((operand) => /^core\.hookspath$/i.test(operand)))
    return [{ kind: "moveHooks", path }];
  // `git show HEAD:a.js > a.js` puts the committed file back.
  const shown = ["show", "cat-file"].includes(verb) ? /:(.+)/.exec(operands.at(-1) ?? "")?.[1] : undefined;
  if (shown && command.outputs.some((output) => resolve(command.folder, output) === resolve(path, shown)))
    return [{ kind: "discard", path }];
  const call = { verb, operands, folder: path, has };
  if (discardsFiles(call)) return [{ kind: "discard", path }];
  return dropsHistory(call) ? [{ kind: "dropHistory", path }] : fileEffects(call);
}
