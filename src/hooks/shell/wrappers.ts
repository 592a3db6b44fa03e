// Programs that run another: `sudo git push`, `uv run git commit`, `sh -c '…'`, `find -exec …`.
import { basename, resolve } from "node:path";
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
  "command,builtin,nohup,setsid,chronic,caffeinate,unbuffer,bunx,uvx,cross-env,poetry run,pipenv run,pdm run,hatch run,pixi run,rye run,pnpm exec,pnpm dlx,yarn exec,yarn dlx,bun x,bundle exec,mise exec,mise x,asdf exec,devbox run,op run";
for (const name of PLAIN_WRAPPERS.split(",")) WRAPPERS.set(name, "");
/** These have one operand of their own before the command, such as a duration. */
const WITH_OPERAND = ["timeout", "flock", "direnv exec"];
const MAX_DEPTH = 20;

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
  const inner = rest.slice(Math.max(start, 0));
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

/** The commands that this one starts. Undefined if it is no wrapper. */
function startedBy(command: SimpleCommand): SimpleCommand[] | undefined {
  const [program = "", ...args] = command.words;
  const script = (text = ""): SimpleCommand[] => simpleCommands(text, command.folder, command.variables);
  if (WRAPPERS.has(program)) return wrapped(command, program, args);
  if (WRAPPERS.has(`${program} ${args[0]}`)) return wrapped(command, `${program} ${args[0]}`, args.slice(1));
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
  const named = { ...command, words: [basename(program), ...args] };
  const inner = depth < MAX_DEPTH ? startedBy({ ...named, outputs: [] }) : undefined;
  if (!inner) return [named];
  const commands = inner.flatMap((started) => unwrap(started, depth + 1));
  const last = commands.pop() ?? { ...named, words: [], outputs: [] };
  return [
    ...commands,
    { ...last, outputs: [...last.outputs, ...command.outputs.map((path) => resolve(command.folder, path))] },
  ];
}
