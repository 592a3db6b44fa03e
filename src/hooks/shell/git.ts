// What a git command does.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { afterOptions, hasOption, splitArguments } from "./arguments.ts";
import type { SimpleCommand } from "./commands.ts";
import type { Effect } from "./effects.ts";

const GLOBAL_VALUE_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env";
const MESSAGE_OPTIONS = "-m -am -qm -qam -F --message --file --author --grep --source --exclude";
const NO_EFFECT_OPTIONS = ["--help", "-h", "--dry-run", "--abort", "--show-current-patch"];
const COMMITTING = ["commit", "merge", "cherry-pick", "revert", "rebase", "am", "pull"];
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
    case "read-tree":
      return has("-u");
    default:
      return false;
  }
}

function dropsHistory({ verb, operands, has }: GitCall): boolean {
  const [first = ""] = operands;
  switch (verb) {
    case "branch":
      return has("-D", "-M", "-C", "-f", "--force");
    case "checkout":
    case "switch":
      return has("-B", "-C");
    case "reset":
      return operands.length === 1 && !has("--") && (has("--soft") || /[~^]|^origin\/|^[\da-f]{7,}$/.test(first));
    case "stash":
    case "reflog":
      return ["drop", "clear", "expire", "delete"].includes(first);
    case "worktree":
      return first === "remove" && has("-f", "--force");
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
  const applies =
    (verb === "apply" && !has("--check", "--stat", "--numstat", "--summary", "--cached")) ||
    (verb === "stash" && ["apply", "pop"].includes(first));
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
  const { options, operands } = splitArguments(rest, verb === "init" ? "-b" : `${MESSAGE_OPTIONS} --depth`);
  const has = (...names: string[]): boolean => hasOption(options, ...names);
  if ([...settings, ...options].some((option) => NO_EFFECT_OPTIONS.includes(option))) return [];
  // Git takes any unambiguous start of an option.
  const unverified = options.some((option) => option.startsWith("--no-veri") && "--no-verify".startsWith(option));

  if (verb === "push" || verb === "send-pack" || (verb === "subtree" && operands[0] === "push")) {
    if (has("-n")) return [];
    return [{ kind: "push", path, skipsHooks: unverified || verb === "send-pack" || skipsHooks(settings, command) }];
  }
  if (COMMITTING.includes(verb)) {
    if (has("--no-commit", "--squash") && verb !== "commit") return [{ kind: "write", path: resolve(path, "*") }];
    const skips = unverified || (verb === "commit" && has("-n")) || skipsHooks(settings, command);
    return [{ kind: "commit", path, skipsHooks: skips }];
  }
  // With no value after it, the setting is only read.
  if (verb === "config" && operands.slice(0, -1).some((operand) => /^core\.hookspath$/i.test(operand)))
    return [{ kind: "moveHooks", path }];
  const call = { verb, operands, folder: path, has };
  if (discardsFiles(call)) return [{ kind: "discard", path }];
  return dropsHistory(call) ? [{ kind: "dropHistory", path }] : fileEffects(call);
}
