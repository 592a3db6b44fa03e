// Programs that run another: `sudo git push`, `uv run git commit`, `sh -c '…'`, `find -exec …`.
import { basename, resolve } from "node:path";
import { TRACKERS } from "../../trackers/index.ts";
import { afterOptions, valueAfter } from "./arguments.ts";
import { type SimpleCommand, simpleCommands } from "./commands.ts";
import { foundBy, UNKNOWN } from "./output.ts";

const SHELLS = ["sh", "bash", "zsh", "dash", "ksh", "fish"];

/** Each wrapper, with those of its options that take a value. */
const WRAPPERS = new Map(
  Object.entries({
    env: "-u -C --unset --chdir",
    sudo: "-u -g -h -p -C -D --user",
    doas: "-u",
    nice: "-n",
    ionice: "-c -n",
    timeout: "-k -s",
    flock: "-w -E",
    xargs: "-I -n -P -L -d -a -s -E",
    parallel: "-j",
    stdbuf: "-i -o -e",
    exec: "-a",
    time: "-f -o",
    watch: "-n",
    strace: "-e -o",
    npx: "-p --package",
    dotenv: "-e",
    "uv run": "--with --python -p --project --directory --group --extra --env-file",
    "conda run": "-n -p --name --prefix",
    "npm exec": "-p --package -w --workspace",
    "direnv exec": "",
  }),
);
const PLAIN_WRAPPERS =
  "command,builtin,nohup,setsid,chronic,caffeinate,unbuffer,bunx,uvx,cross-env,poetry run,pipenv run,pdm run,hatch run,pixi run,rye run,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun x,bundle exec,mise exec,mise x,asdf exec,devbox run,op run,pipx run,python -m,python3 -m";
for (const name of PLAIN_WRAPPERS.split(",")) WRAPPERS.set(name, "");
/** These have one operand of their own before the command, such as a duration. */
const WITH_OPERAND = ["timeout", "flock", "direnv exec"];
const PACKAGED = /^(?:prettier|jest|vitest|dprint|lerna|changeset|release-it|semantic-release|standard-version)$/;
const MAX_DEPTH = 20;

/** The programs that land or destroy work. Any program that is given one of them as an argument may start it. */
const WATCHED = ["git", "gh", "glab", "domestique", "dom", ...TRACKERS.flatMap(({ program }) => program?.name ?? [])];
/** Except for these, whose arguments are text to print, to search for or to look up. */
export const TAKING_TEXT: string[] = [
  ..."echo printf grep egrep fgrep rg ag ack sed awk jq".split(" "),
  ..."man info tldr help which type whereis ls cat test [ : true".split(" "),
  ...WATCHED,
];
/** Options that are followed by a script, as in `su -c '…'` and `nix-shell --run '…'`. */
const SCRIPT_OPTION = /^(?:-[a-z]?c|--command|--run)$/;
/** Programs whose last argument is a script. */
const ENDING_IN_SCRIPT = ["ssh", "tmux", "screen"];

/** What `xargs` runs: its input in place of the `-I` mark, or else at the end. */
function withInput(words: string[], mark: string | undefined, input: string): string[] {
  return mark ? words.map((word) => word.replaceAll(mark, input)) : [...words, input];
}

function wrapped(command: SimpleCommand, name: string, args: string[]): SimpleCommand[] {
  if (name === "command" && /^-v$/i.test(args[0] ?? "")) return [];
  const rest = afterOptions(args, WRAPPERS.get(name)).slice(WITH_OPERAND.includes(name) ? 1 : 0);
  const own = args.slice(0, args.length - rest.length);
  const start = rest.findIndex((word) => !/^\w+=/.test(word));
  const assigned = rest.slice(0, Math.max(start, 0)).map((word) => word.split("=") as [string, string]);
  const inner = rest.slice(SCRIPT_OPTION.test(rest[0] ?? "") ? 1 : Math.max(start, 0));
  // Some hand their command to a shell, as in `watch 'git pull'` and `flock FILE -c '…'`.
  if (/\s/.test(inner[0] ?? "") && !inner[0]?.startsWith("/") && name !== "xargs")
    return simpleCommands(inner.join(" "), command.folder, command.variables);
  const words = name === "xargs" ? withInput(inner, valueAfter(own, "-I"), command.input || UNKNOWN) : inner;
  const folder = resolve(command.folder, (name === "env" && valueAfter(own, "-C", "--chdir")) || ".");
  return [{ ...command, words, folder, variables: new Map([...command.variables, ...assigned]) }];
}

function runByFind(command: SimpleCommand, args: string[]): SimpleCommand[] {
  const found = foundBy(args);
  return args.flatMap((arg, at) => {
    if (arg === "-delete") return { ...command, words: ["rm", found] };
    if (!["-exec", "-execdir", "-ok"].includes(arg)) return [];
    const end = args.findIndex((word, index) => index > at && (word === ";" || word === "+"));
    return { ...command, words: withInput(args.slice(at + 1, end < 0 ? undefined : end), "{}", found) };
  });
}

/**
 * What a program that we do not know may start, as in `retry 3 git push` or `ssh host 'git push'`. Only the watched
 * programs count, since its files may be another machine's.
 */
function startedByUnknown(command: SimpleCommand, depth: number): SimpleCommand[] {
  const [program = "", ...args] = command.words;
  if (TAKING_TEXT.includes(program)) return [];
  const bare = { ...command, outputs: [] };
  const start = args.findIndex((arg) => [...WATCHED, ...SHELLS].includes(arg.replace(/^\/.*\/bin\//, "")));
  const script = ENDING_IN_SCRIPT.includes(program)
    ? args.at(-1)
    : args.find((_, at) => SCRIPT_OPTION.test(args[at - 1] ?? ""));
  const started = start >= 0 ? [{ ...bare, words: args.slice(start) }] : simpleCommands(script ?? "", command.folder);
  return started.flatMap((inner) => unwrap(inner, depth + 1)).filter(({ words }) => WATCHED.includes(words[0] ?? ""));
}

/** The commands that this one starts. Undefined if it is no known wrapper. */
function startedBy(command: SimpleCommand): SimpleCommand[] | undefined {
  const [program = "", ...args] = command.words;
  const script = (text = ""): SimpleCommand[] => simpleCommands(text, command.folder, command.variables);
  if (WRAPPERS.has(program)) return wrapped(command, program, args);
  if (WRAPPERS.has(`${program} ${args[0]}`)) return wrapped(command, `${program} ${args[0]}`, args.slice(1));
  // `yarn prettier` runs a program of a package, if the project has no script of that name.
  if (["yarn", "pnpm"].includes(program) && PACKAGED.test(args[0] ?? "")) return [{ ...command, words: args }];
  if (program === "find") return runByFind(command, args);
  if (program === "eval") return script(args.join(" "));
  if (program === "git" && args.includes("submodule") && args.includes("foreach"))
    return script(afterOptions(args.slice(args.indexOf("foreach") + 1)).join(" "));
  if (!SHELLS.includes(program)) return undefined;
  const flag = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
  if (flag >= 0) return script(afterOptions(args.slice(flag + 1))[0]);
  return afterOptions(args).length === 0 ? script(command.input) : undefined;
}

/** The commands that really run, each with the bare name of its program. The redirections stay with the last. */
export function unwrap(command: SimpleCommand, depth = 0): SimpleCommand[] {
  const [program = "", ...args] = command.words;
  // Such as `/usr/bin/git` and `prettier@3`.
  const named = { ...command, words: [basename(program).replace(/(?<=.)@[^@]*$/, ""), ...args] };
  if (depth >= MAX_DEPTH) return [named];
  const inner = startedBy({ ...named, outputs: [] });
  if (!inner) return [...startedByUnknown(named, depth), named];
  const commands = inner.flatMap((started) => unwrap(started, depth + 1));
  const last = commands.pop() ?? { ...named, words: [], outputs: [] };
  return [
    ...commands,
    { ...last, outputs: [...last.outputs, ...command.outputs.map((path) => resolve(command.folder, path))] },
  ];
}
