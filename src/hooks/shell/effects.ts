// What a command line would do, as far as its text shows. Scripts, aliases and variables stay opaque.
import { basename, resolve } from "node:path";
import { patchedPaths } from "../../clients/codex/hooks.ts";
import { type Shell, splitCommands } from "./split.ts";

/** `path` is the file for a write, and otherwise the folder that the command runs in. */
export interface Effect {
  kind: "commit" | "push" | "close" | "write";
  path: string;
}

const MAX_TRAIL = 16;
const SHELLS = ["sh", "bash", "zsh", "dash", "ksh", "fish"];
const KEYWORDS = ["!", "{", "if", "then", "elif", "else", "while", "until", "do"];
/** Programs that run their arguments as a command, with those of their options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    env: "-u -C --unset --chdir",
    sudo: "-u -g -h -p -C -D --user",
    nice: "-n",
    timeout: "-k -s",
    xargs: "-I -n -P -L -d -a -s -E",
    stdbuf: "-i -o -e",
    exec: "-a",
    time: "-f -o",
    command: "",
    nohup: "",
    setsid: "",
    npx: "",
  }),
);
const GIT_VALUE_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env";
const BD_VALUE_OPTIONS = "-C --db --actor --dolt-auto-commit";
const COMMITTING = ["commit", "merge", "cherry-pick", "revert", "rebase", "am", "pull"];
const REHEARSING = ["--help", "-h", "--dry-run", "--no-commit", "--abort"];

function afterOptions(args: string[], takingValue = ""): string[] {
  let at = 0;
  while (args[at]?.startsWith("-")) at += takingValue.split(" ").includes(args[at] ?? "") ? 2 : 1;
  return args.slice(at);
}

/** The words from the real program on. */
function unwrapped(words: string[]): string[] {
  const start = words.findIndex((word) => !KEYWORDS.includes(word) && !(word.indexOf("=") > 0));
  const [program = "", ...args] = start < 0 ? [] : words.slice(start);
  const name = basename(program);
  if (!WRAPPERS.has(name) || (name === "command" && /^-v$/i.test(args[0] ?? ""))) return [name, ...args];
  return unwrapped(afterOptions(args, WRAPPERS.get(name)).slice(name === "timeout" ? 1 : 0));
}

function gitEffects(args: string[], cwd: string): Effect[] {
  const rest = afterOptions(args, GIT_VALUE_OPTIONS);
  const [verb = "", next] = rest;
  const options = args.slice(0, args.length - rest.length);
  const path = resolve(cwd, ...options.filter((_, index) => options[index - 1] === "-C"));
  if (args.some((arg) => REHEARSING.includes(arg))) return [];
  if (verb === "rm" || verb === "mv")
    return operandsOf(rest.slice(1)).map((file) => ({ kind: "write", path: resolve(path, file) }));
  if (verb === "push" || verb === "send-pack" || (verb === "subtree" && next === "push"))
    return [{ kind: "push", path }];
  return COMMITTING.includes(verb) ? [{ kind: "commit", path }] : [];
}

function closesBead(args: string[]): boolean {
  const [verb, ...rest] = afterOptions(args, BD_VALUE_OPTIONS);
  if (args.some((arg) => REHEARSING.includes(arg))) return false;
  const setsClosed = rest.some(
    (arg, index) =>
      /^(?:--status|-s)=?closed$/.test(arg) || /^(?:--status|-s) closed$/.test(`${arg} ${rest[index + 1]}`),
  );
  return (
    ["close", "done", "duplicate", "supersede"].includes(verb ?? "") ||
    (verb === "epic" && rest[0] === "close-eligible") ||
    (verb === "update" && setsClosed)
  );
}

function operandsOf(args: string[]): string[] {
  return args.filter((arg) => arg !== "" && !arg.startsWith("-"));
}

function writtenBy(program: string, args: string[], input: string): string[] {
  const operands = operandsOf(args);
  if (program === "apply_patch") return patchedPaths(input || (args[0] ?? ""));
  if (["tee", "rm", "mv", "touch"].includes(program)) return operands;
  if (program === "cp") return operands.slice(-1);
  const editsInPlace = ["sed", "perl"].includes(program) && args.some((arg) => /^(?:-[nprE0]*i|--in-place)/.test(arg));
  const scripts = Math.max(1, args.filter((arg) => arg === "-e").length);
  return editsInPlace ? operands.slice(scripts) : [];
}

export function effectsOf(script: string, startedIn: string): Effect[] {
  const visited = new Map<Shell, string[]>();
  const trail = (shell?: Shell): string[] => (shell ? (visited.get(shell) ?? trail(shell.parent)) : [startedIn]);
  return splitCommands(script).flatMap(({ shell, words, outputs, input }): Effect[] => {
    const [cwd = startedIn, ...earlier] = trail(shell);
    const located = (path: string): string => resolve(cwd, path.replace(/^~(?=\/|$)/, process.env.HOME ?? "/"));
    const [program = "", ...args] = unwrapped(words);
    // Between double brackets, ">" compares.
    if (program === "[[") return [];
    const effects = [...outputs, ...writtenBy(program, args, input)]
      .map((path): Effect => ({ kind: "write", path: located(path) }))
      .filter(({ path }) => !path.replace(startedIn, "").includes("$"));
    if (program === "popd" || (program === "cd" && args[0] === "-")) visited.set(shell, earlier);
    else if (program === "cd" || program === "pushd")
      visited.set(shell, [located(afterOptions(args)[0] ?? "~"), cwd, ...earlier.slice(0, MAX_TRAIL)]);
    if (program === "git") return [...effects, ...gitEffects(args, cwd)];
    if (program === "bd" && closesBead(args)) return [...effects, { kind: "close", path: cwd }];
    if (program === "eval") return [...effects, ...effectsOf(args.join(" "), cwd)];
    if (!SHELLS.includes(program)) return effects;
    const flag = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
    return [...effects, ...effectsOf(flag < 0 ? input : (afterOptions(args.slice(flag + 1))[0] ?? ""), cwd)];
  });
}
