// The scripts that a project names itself, as in package.json or a Makefile, and what running a command comes down to.
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseYaml } from "yaml";
import { entriesOf, type FolderFiles, orElse, stringsIn, tomlIn, valueAt } from "./files.ts";
import { PURPOSES, type Purpose } from "./stack.ts";

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
export const JUSTFILES = ["justfile", "Justfile", ".justfile"];

/** A script's name, and its shell text. The scripts that it needs first are calls at its start. */
type Script = [name: string, text: string];

interface ScriptRunner {
  /** The first that is there counts. */
  files: string[];
  /** What starts a script, before its name. */
  run: string;
  /** Each way to start one, from another script. */
  calledBy: RegExp;
  read(text: string): Script[];
}

function calls(run: string, names: unknown): string[] {
  return stringsIn(names).flatMap((name) => (name.trim() ? `${run} ${name}` : []));
}

function makeRules(makefile: string): Script[] {
  const text = makefile.replace(/\\\n/g, " ");
  // What `$(shell ...)` prints is not known, and its own words would be taken for the program that a step runs.
  const assignments = [...text.matchAll(/^(\w+) *[:?]?=(?! *\$\(shell ) *(.*)/gm)];
  const variables = new Map(assignments.map(([, name, value]) => [name, value]));
  const expanded = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (whole, name) => (name === "MAKE" ? "make" : (variables.get(name) ?? whole)));
  // A rule, which neither `test := x` nor `test: X = 1` is.
  const rule = /^(?!\t)([^:=#\n]+)::?(?![:=])(?![^=#;\n]*=)([^#;\n]*);?(.*(?:\n+(?:\t|#|if|else|endif).*)*)/gm;
  return [...text.matchAll(rule)].flatMap(([, targets = "", needs = "", recipe = ""]) => {
    const lines = expanded([...calls("make", needs.split(/\s+/)), recipe].join("\n"));
    return targets.split(/\s+/).map((name): Script => [name, lines]);
  });
}

function justRecipes(text: string): Script[] {
  // A recipe that needs no argument: `test:`, `test *args:` or `test level="1":`, but not `test name:` or `test := 1`.
  const recipe =
    /^@?([\w-]+)(?: +(?:\*\$?[\w-]+|[+*$]*[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|\w+)))* *:(?!=)(.*)((?:\n+[ \t].*)*)/gm;
  const recipes = [...text.matchAll(recipe)].map(
    ([, name = "", needs = "", body]): Script => [name, [...calls("just", needs.match(/[\w-]+/g)), body].join("\n")],
  );
  const aliases = [...text.matchAll(/^alias +([\w-]+) *:= *([\w-]+)/gm)].flatMap(([, alias = "", name]): Script[] =>
    recipes.some(([it]) => it === name) ? [[alias, `just ${name}`]] : [],
  );
  return [...recipes, ...aliases];
}

/** Scripts that are a string, a list, or a table with its commands and the names of what it needs under some keys. */
function tasks(table: unknown, run: string, commandKeys: string[], needKeys: string[]): Script[] {
  const linesOf = (task: unknown): string[] => {
    if (typeof task === "string") return [task];
    if (Array.isArray(task)) return task.flatMap(linesOf);
    const needs = needKeys.flatMap((key) => [valueAt(task, key)].flat().map((it) => valueAt(it, "task") ?? it));
    const commands = commandKeys.flatMap((key) => (valueAt(task, key) ? linesOf(valueAt(task, key)) : []));
    const folder = stringsIn(valueAt(task, "dir")).map((path) => `cd ${path} && `);
    return [...calls(run, needs), ...commands.map((command) => folder.join("") + command)];
  };
  return entriesOf(table).flatMap(([name, task]): Script[] => {
    const aliases = stringsIn([valueAt(task, "aliases"), valueAt(task, "alias")].flat());
    return [[name, linesOf(task).join("\n")], ...aliases.map((alias): Script => [alias, `${run} ${name}`])];
  });
}

function packageScripts(text: string): Script[] {
  const scripts = valueAt(parseJsonc(text), "scripts");
  const ifAny = (name: string): string[] => (valueAt(scripts, name) ? [`npm run ${name}`] : []);
  return entriesOf(scripts).flatMap(([name, script]): Script[] =>
    typeof script === "string" && script.trim() && !/no tests? specified/i.test(script)
      ? [[name, [...ifAny(`pre${name}`), script, ...ifAny(`post${name}`)].join("\n")]]
      : [],
  );
}

export const RUNNERS = {
  node: {
    files: ["package.json"],
    run: "npm run",
    // `bun test` is Bun's own runner, and a call in a workspace's packages is not to this folder's script.
    calledBy:
      /^(?:npm|pnpm|yarn|bun(?! test)|node --run|run-[sp]|npm-run-all|concurrently)\b(?!.* (?:-[rwF]|--filter|--recursive|-?-?workspaces?)\b)/,
    read: packageScripts,
  },
  make: { files: MAKEFILES, run: "make", calledBy: /^make\b/, read: makeRules },
  just: { files: JUSTFILES, run: "just", calledBy: /^just\b/, read: justRecipes },
  task: {
    files: ["Taskfile", "taskfile", "Taskfile.dist"].flatMap((name) => [`${name}.yml`, `${name}.yaml`]),
    run: "task",
    calledBy: /^task\b/,
    read: (text) =>
      tasks(valueAt(parseYaml(text, { logLevel: "error" }), "tasks"), "task", ["cmds", "cmd"], ["deps", "task"]),
  },
  mise: {
    files: ["mise.toml", ".mise.toml"],
    run: "mise run",
    calledBy: /^mise\b/,
    read: (text) => tasks(valueAt(tomlIn(text), "tasks"), "mise run", ["run"], ["depends", "task"]),
  },
  composer: {
    files: ["composer.json"],
    run: "composer run-script",
    calledBy: /^composer\b/,
    read: (text) =>
      tasks(valueAt(parseJsonc(text.replace(/"@(?!php |putenv )/g, '"composer ')), "scripts"), "", [], []),
  },
  deno: {
    files: ["deno.json", "deno.jsonc"],
    run: "deno task",
    calledBy: /^deno task\b/,
    read: (text) => tasks(valueAt(parseJsonc(text), "tasks"), "deno task", ["command"], ["dependencies"]),
  },
  pdm: {
    files: ["pyproject.toml"],
    run: "pdm run",
    calledBy: /^pdm\b/,
    read: (text) => tasks(valueAt(tomlIn(text), "tool", "pdm", "scripts"), "pdm run", ["cmd", "shell"], ["composite"]),
  },
} satisfies Record<string, ScriptRunner>;
export type RunnerName = keyof typeof RUNNERS;

interface Scripts {
  file?: string;
  byName: Map<string, string>;
}

const knownScripts = new WeakMap<FolderFiles, Map<ScriptRunner, Scripts>>();

/** A file that does not parse has no scripts. Its own tool will say what is wrong with it. */
function scriptsIn(runner: ScriptRunner, files: FolderFiles): Scripts {
  const known = knownScripts.get(files) ?? new Map<ScriptRunner, Scripts>();
  const scripts = known.get(runner) ?? { file: runner.files.find((name) => files.has(name)), byName: new Map() };
  if (scripts.file && !known.has(runner)) {
    const source = files.text(scripts.file);
    // Several rules of a Makefile can add to one target.
    for (const [name, text] of orElse([], () => runner.read(source)))
      scripts.byName.set(name, `${scripts.byName.get(name) ?? ""}\n${text}`);
  }
  knownScripts.set(files, known.set(runner, scripts));
  return scripts;
}

/** One program that is run, such as `eslint .`, with the absolute path of its folder. */
export interface Step {
  folder: string;
  text: string;
}

export interface Trace {
  steps: Step[];
  /** The scripts on the way to them, outermost first. */
  scripts: { file: string; name: string }[];
}

/** What makes no difference to which program a step runs: Make's `@`, variables, and launchers such as `npx`. */
const LAUNCHERS =
  /^(?:[\s@(-]+|\w+=\S* |(?:npx|bunx|cross-env|php|(?:npm|pnpm|yarn|bundle) exec|(?:uv|poetry) run|python3? -m) (?:--\S* )*|\S*\/\.?bin\/)*/;
const NO_STEP = /^(?:$|#|(?:echo|printf|true|set|ifn?(?:eq|def)|else|endif)\b)/;

/** The scripts that the words after a runner's name stand for, as in `run lint`, `-j4 a b` or `"npm:lint:*"`. */
function namedScripts(words: string, { byName }: Scripts): string[] {
  const plain = words.replace(/["']|\bnpm:/g, "").split(" ");
  const named = plain
    .filter((word) => !/^(?:$|-|run(?:-script)?$|\w+=)/.test(word))
    .map((word) => {
      // pnpm takes a pattern, such as /^lint:/.
      const prefix = /^\/\^?([\w:-]+)|^([^*]+)\*+$/.exec(word)?.slice(1).join("");
      if (prefix) return [...byName.keys()].filter((name) => name.startsWith(prefix));
      return byName.has(word) ? [word] : [];
    });
  // What follows a word that names none is its arguments.
  const end = named.findIndex((names) => names.length === 0);
  return (end < 0 ? named : named.slice(0, end)).flat();
}

/** Follows a command through the project's scripts. It reads only their plain forms, so it can miss a step. */
export function trace(start: FolderFiles, command: string): Trace {
  const found: Trace = { steps: [], scripts: [] };
  const seen = new Set<string>();
  const waiting: [FolderFiles, string][] = [[start, command]];

  function enter(files: FolderFiles, file: string, name: string, text: string): void {
    const key = [files.path, file, name].join("\0");
    if (seen.has(key)) return;
    seen.add(key);
    found.scripts.push({ file, name });
    waiting.push([files, text]);
  }

  function take(here: FolderFiles, text: string): void {
    const [option = "", path = "."] = / (?:-C|--prefix|--cwd|--dir)[ =](\S+)/.exec(text) ?? [];
    const runner = Object.values(RUNNERS).find(({ calledBy }) => calledBy.test(text));
    const files = runner ? here.at(path) : here;
    const scripts = runner && scriptsIn(runner, files);
    const names = scripts ? namedScripts(text.replace(option, "").replace(runner.calledBy, ""), scripts) : [];
    for (const name of names) enter(files, scripts?.file ?? "", name, scripts?.byName.get(name) ?? "");
    if (names.length > 0) return;
    // Under CI, `vitest` is `vitest run`.
    found.steps.push({ folder: files.path, text: text.replace(/^vitest (?:--)?run\b/, "vitest") });
    const [, folder = ".", file] = /^(?:(?:ba)?sh )?([\w./-]*\/)?([\w.-]+)/.exec(text) ?? [];
    const source = file ? here.at(folder).text(file) : "";
    if (file && (file.endsWith(".sh") || /^#!.*sh\b/.test(source))) enter(here, folder + file, "", source);
  }

  for (const [files, text] of waiting) {
    for (const line of text.replace(/\\\n/g, " ").split("\n")) {
      let here = files;
      for (const part of line.split(/&&|\|\||;/)) {
        const step = part.replace(/\s+/g, " ").replace(LAUNCHERS, "").trim();
        if (step.startsWith("cd ")) here = here.at(step.slice(3).replace(/["']/g, ""));
        else if (!NO_STEP.test(step)) take(here, step.replace(/^([^(]*)\)$/, "$1"));
      }
    }
  }
  return found;
}

/** The usual names of a script that runs the tests. Under any other, it is more of a guess. */
export const TEST_NAMES = ["test", "tests", "test:unit"];

function checking(...tools: string[]): string[] {
  return tools.flatMap((it) => [":", "-", "_"].flatMap((mark) => [`${it}${mark}check`, `check${mark}${it}`]));
}

/** Likeliest first. */
const SCRIPT_NAMES: Record<Purpose, string[]> = {
  test: [...TEST_NAMES, "test:ci", "test:run", "test-unit", "unit", "phpunit", "check"],
  lint: ["lint", ...checking("lint"), "eslint"],
  typecheck: [
    ...["typecheck", "type-check", "check-types", "check:types", ...checking("type", "types")],
    ...["type-tests", "test:types", "test-types", "types", "tsc", "phpstan"],
  ],
  format: [...checking("format", "fmt", "prettier"), "lint:format", "lint:prettier", "format", "fmt", "prettier"],
  build: ["build"],
  check: ["check"],
};

const ONLY_CHECKS = /(?:^| )(?:--check\S*|check|-c|-l|--list-different|--dry-run|--diff|--verify\S*|--test)(?: |$)/;
const FORMATTER = /^(?:cargo fmt|go fmt|deno fmt|dprint fmt|mix format|ruff format|dotnet format|black|isort|pint)\b/;
const MENDS = / --(?:write|fix|apply)(?!=false)\b|^(?:\w*fu?mp?t|goimports|prettier)\b.* -w\b|^pre-commit\b/;
const PUBLISHES = / (?:publish|deploy|push)\b/;
export const NEVER_ENDS = / --watch(?!=false)\b|^(?:\S+ )?watch(?:exec)?\b|^tsc\b.* -w\b/;
/** A step that needs a container, or fetches an environment of its own. */
export const NEEDS_NETWORK = /^(?:docker|podman|nix|tox|nox|venv|virtualenv|pip3? install)\b/;

function isHarmless({ text }: Step): boolean {
  const formats = FORMATTER.test(text) && !ONLY_CHECKS.test(text);
  return !formats && ![MENDS, PUBLISHES, NEVER_ENDS, NEEDS_NETWORK].some((kind) => kind.test(text));
}

/** Whether a script does what its name suggests. `format` may rewrite files, `types` generate them, and `check` run no test. */
function doesAsNamed(purpose: Purpose, name: string, { steps }: Trace): boolean {
  if (purpose === "test") return name !== "check" || steps.some(({ text }) => /test|spec/i.test(text));
  if (name === "types" && !steps.some(({ text }) => /tsc|tsd|mypy|pyright|check/.test(text))) return false;
  const saysCheck = purpose !== "format" || name.includes("check") || steps.some(({ text }) => ONLY_CHECKS.test(text));
  return saysCheck && steps.every(isHarmless);
}

/** The commands for the purposes that a runner has a script for. */
export function scriptCommands(
  runner: RunnerName,
  files: FolderFiles,
  command = (name: string): string => `${RUNNERS[runner].run} ${name}`,
): Partial<Record<Purpose, string>> {
  const { byName } = scriptsIn(RUNNERS[runner], files);
  const found = PURPOSES.flatMap((purpose) => {
    const name = SCRIPT_NAMES[purpose].find(
      (it) => byName.has(it) && doesAsNamed(purpose, it, trace(files, command(it))),
    );
    return name ? [[purpose, command(name)]] : [];
  });
  // Many a project's only lint mends what it can. The gate notices if it has changed a file.
  const hasUsualLint = byName.has("lint") && ["node", "make", "just"].includes(runner);
  return { ...(hasUsualLint && { lint: command("lint") }), ...Object.fromEntries(found) };
}
