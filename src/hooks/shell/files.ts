// Which files the usual shell tools write or remove.
import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { patchedPaths } from "../../text/patch-envelope.ts";
import { hasOption, operandsOf, splitArguments, valueAfter } from "./arguments.ts";
import type { SimpleCommand } from "./commands.ts";
import type { Effect } from "./effects.ts";
import { UNKNOWN } from "./output.ts";

/** These print text that the command line gives or reshapes, so redirecting them writes content and not a log. */
const TEXT_TOOLS = ["", ":", "echo", "printf", "cat", "sed", "awk", "perl", "jq", "yq", "head", "tail", "sort", "tr"];
const IN_PLACE_EDITORS = ["sed", "gsed", "perl", "ruby", "yq"];

function copyTargets(args: string[], folder: string): string[] {
  const operands = operandsOf(args, "-t -m -S --exclude");
  const named = valueAfter(args, "-t", "--target-directory");
  const target = named ?? operands.pop();
  if (target === undefined) return [];
  const isFolder = named || statSync(resolve(folder, target), { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? operands.map((path) => join(target, path.endsWith("/.") ? "*" : basename(path))) : [target];
}

function editedInPlace(args: string[]): string[] {
  const { options, operands } = splitArguments(args, "-e -f -pe -pie --expression");
  if (!options.some((option) => /^(?:-[nprEl0]*i|--in-?place)/.test(option))) return [];
  const hasScriptOption = options.some((option) => /^(?:-(?:e|f|pe|pie)$|--expression)/.test(option));
  return hasScriptOption ? operands : operands.slice(1);
}

function writtenBy({ words: [program = "", ...args], input, folder }: SimpleCommand): string[] {
  if (IN_PLACE_EDITORS.includes(program)) return editedInPlace(args);
  switch (program) {
    case "apply_patch":
      return patchedPaths(input || (args[0] ?? ""));
    case "tee":
    case "touch":
    case "truncate":
    case "sponge":
      return operandsOf(args, "-s -d -t");
    case "mv":
      return [...operandsOf(args, "-t").slice(0, -1), ...copyTargets(args, folder)];
    case "cp":
    case "install":
    case "ln":
    case "rsync":
      return copyTargets(args, folder);
    case "dd":
      return args.filter((arg) => arg.startsWith("of=")).map((arg) => arg.slice("of=".length));
    case "patch":
      return args.includes("--dry-run")
        ? []
        : [join(valueAfter(args, "-d") ?? ".", operandsOf(args, "-i -d -p")[0] ?? "*")];
    default:
      return [];
  }
}

export function fileEffects(command: SimpleCommand): Effect[] {
  const { words, folder, outputs, input } = command;
  const [program = "", ...args] = words;
  const { options, operands } = splitArguments(args);
  const isLog = !TEXT_TOOLS.includes(program);
  // `npm test | tee out.txt` keeps a log, and `echo x | tee a.txt` does not.
  const teesLog = program === "tee" && input === UNKNOWN;
  const removed = ["rm", "unlink", "shred"].includes(program) ? operands : [];
  const recursive = hasOption(options, "-r", "-R", "--recursive");
  return [
    ...outputs.map((path): Effect => ({ kind: "write", path: resolve(folder, path), isLog })),
    ...writtenBy(command).map((path): Effect => ({ kind: "write", path: resolve(folder, path), isLog: teesLog })),
    ...removed.map((path): Effect => ({ kind: "remove", path: resolve(folder, path), recursive })),
  ];
}
