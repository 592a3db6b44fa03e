// Which files the usual shell tools write or remove.
import { statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { findRepository } from "../../git/repository.ts";
import { patchedPaths } from "../../text/patch-envelope.ts";
import { hasOption, operandsOf, splitArguments, valueAfter } from "./arguments.ts";
import type { SimpleCommand } from "./commands.ts";
import type { Effect } from "./effects.ts";
import { isInterpreter, writtenByScript } from "./inline-scripts.ts";
import { COMMITTED_FILES, UNKNOWN } from "./output.ts";
import { rewrittenBy } from "./tools.ts";
import { TAKING_TEXT } from "./wrappers.ts";

/** These print text that the command line gives or reshapes, so redirecting them writes content and not a log. */
const TEXT_TOOLS = ["", ":", "echo", "printf", "cat", "sed", "awk", "perl", "jq", "yq", "head", "tail", "sort", "tr"];
const IN_PLACE_EDITORS = ["sed", "gsed", "perl", "ruby", "yq"];
/** The options with which a program names the file that it writes. */
const OUTPUT_OPTIONS = new Map([
  ["sort", ["-o", "--output"]],
  ["curl", ["-o", "--output"]],
  ["wget", ["-O", "--output-document"]],
  ["iconv", ["-o", "--output"]],
]);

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

/** `awk -i inplace SCRIPT FILE…` */
function editedByAwk(args: string[]): string[] {
  if (valueAfter(args, "-i", "--include") !== "inplace") return [];
  return operandsOf(args, "-i --include -v -F -f").slice(args.includes("-f") ? 0 : 1);
}

/** A short option may end a group, as in `wget -qO FILE`. A `-` stands for standard output. */
function namedOutput(args: string[], [short = "", long = ""]: string[]): string[] {
  const groups = args.filter((arg) => /^-[a-z]+$/i.test(arg) && arg.endsWith(short.slice(1)));
  const file = valueAfter(args, long, ...groups);
  return file && file !== "-" ? [file] : [];
}

function unpackedByTar(args: string[]): string[] {
  // The first argument needs no dash, as in `tar xzf FILE`.
  const options = args.map((arg, index) => (index === 0 && !arg.startsWith("-") ? `-${arg}` : arg));
  const unpacks = hasOption(options, "-x", "--extract") && !hasOption(options, "-O", "--to-stdout");
  return unpacks ? [join(valueAfter(args, "-C", "--directory") ?? ".", "*")] : [];
}

function writtenBy({ words: [program = "", ...args], input, folder }: SimpleCommand): string[] {
  if (IN_PLACE_EDITORS.includes(program)) return editedInPlace(args);
  if (isInterpreter(program)) return [...writtenByScript(args, input), ...rewrittenBy(program, args, folder)];
  const outputOptions = OUTPUT_OPTIONS.get(program);
  if (outputOptions) return namedOutput(args, outputOptions);
  switch (program) {
    case "awk":
    case "gawk":
      return editedByAwk(args);
    case "tar":
      return unpackedByTar(args);
    case "unzip":
      return hasOption(args, "-l", "-p", "-t", "-v", "-Z") ? [] : [join(valueAfter(args, "-d") ?? ".", "*")];
    case "sd":
      return operandsOf(args).slice(2);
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
      return program === "git" || TAKING_TEXT.includes(program) ? [] : rewrittenBy(program, args, folder);
  }
}

/** The folder whose uncommitted work is taken back: by `patch -R`, or by unpacking a commit over the work tree. */
function undoneFolders({ words: [program, ...args], folder, input }: SimpleCommand): string[] {
  if (program === "patch" && hasOption(args, "-R", "--reverse") && !args.includes("--dry-run"))
    return [resolve(folder, valueAfter(args, "-d") ?? ".")];
  const unpacked = program === "tar" && input === COMMITTED_FILES ? unpackedByTar(args) : [];
  return unpacked.map((glob) => resolve(folder, glob, "..")).filter((path) => findRepository(path)?.top === path);
}

export function fileEffects(command: SimpleCommand): Effect[] {
  const { words, folder, outputs, input } = command;
  const [program = "", ...args] = words;
  const { options, operands } = splitArguments(args);
  const isLog = !TEXT_TOOLS.includes(program);
  // `npm test | tee out.txt` and `curl -o out.json` keep a log, and `echo x | tee a.txt` does not.
  const writesLog = program === "tee" ? input === UNKNOWN : isLog && OUTPUT_OPTIONS.has(program);
  const removed = ["rm", "unlink", "shred"].includes(program) ? operands : [];
  const recursive = hasOption(options, "-r", "-R", "--recursive");
  return [
    ...undoneFolders(command).map((path): Effect => ({ kind: "discard", path })),
    ...outputs.map((path): Effect => ({ kind: "write", path: resolve(folder, path), isLog })),
    ...writtenBy(command).map((path): Effect => ({ kind: "write", path: resolve(folder, path), isLog: writesLog })),
    ...removed.map((path): Effect => ({ kind: "remove", path: resolve(folder, path), recursive })),
  ];
}
