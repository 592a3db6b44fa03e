// Which files, and which parts of them, decide what the project's checks run.
import { join, posix } from "node:path";
import { readIfExists } from "../../platform/files.ts";
import { JUSTFILES, MAKEFILES } from "../../project/stacks/detect.ts";
import { orElse } from "../../project/stacks/files.ts";
import { parsePackageJson } from "../../project/stacks/node.ts";
import { RUNNERS } from "../../project/stacks/scripts.ts";

export interface FileVersions {
  path: string;
  oldPath: string;
  /** Undefined where the file does not exist. */
  before?: string;
  after?: string;
}

/** Files that configure a test runner, a linter or a type checker, and nothing else. */
const TOOL_CONFIG =
  /^(?:(?:jest|vitest|ava|playwright|karma|eslint|cypress)\.(?:config|conf|workspace)\..*|\.(?:mocharc|nycrc|c8rc|taprc|eslintrc|golangci)(?:\..*)?|mocha\.opts|\.(?:eslint|prettier)ignore|biome\.jsonc?|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|\.?(?:ruff|clippy|nextest)\.toml|\.?mypy\.ini|\.flake8|\.rspec|phpunit\.xml.*)$/;

/** Files that do other things too, each with a pattern for the parts that matter. */
const PARTS: [name: RegExp, part: RegExp][] = [
  [
    /^(?:pyproject\.toml|setup\.cfg)$/,
    /^\[(?:tool[.:])?(?:pytest|ruff|mypy|flake8|tox|coverage)\b.*(?:\n(?!\[[a-z[]).*)*/gm,
  ],
  [
    /^conftest\.py$/,
    /\bcollect_ignore.*|^def pytest_(?:collection|ignore_collect|runtest|sessionfinish|pyfunc_call).*(?:\n(?!\S).*)*/gm,
  ],
  [/^Cargo\.toml$/, /^(?:(?:auto|doc)?tests?|harness)\s*=\s*false|^default-members\b.*/gm],
  [/^(?:\.npmrc|\.yarnrc.*)$/, /^\s*(?:script-?shell|node-?options|ignore-?scripts)\b.*/gim],
  [/^vite\.config\./, /^( *)test:.*(?:\n\1 .*)*/gm],
  [/^tsconfig.*\.json$/, /"(?:strict\w*|noCheck|noImplicit\w+)"\s*:\s*\w+|"exclude"\s*:\s*\[[^\]]*\]/g],
];
const OTHER_RUNNERS = [RUNNERS.task, RUNNERS.mise, RUNNERS.composer, RUNNERS.deno];
const PACKAGE_KEYS = ["jest", "mocha", "ava", "tap", "nyc", "c8", "eslintConfig", "eslintIgnore", "xo"];
/** A script that a check starts. `node src/main.js` starts the code under test, which a task is free to change. */
const SCRIPT =
  /\.(?:sh|bash)$|(?:^|\/)(?:scripts?|tools|ci)\/[^/]+$|^(?:[^/]+\/)?(?:run[_-]?tests?|check|verify|lint)(?:\.\w+)?$/;

function wordsIn(text: string): string[] {
  return (text.match(/[\w.:/*@-]+/g) ?? []).map((word) => word.replace(/^\.\//, ""));
}

/** The scripts or recipes that `commands` reach, directly or through one another, with their bodies. */
function reached(scripts: Record<string, unknown>, commands: string[]): Map<string, string> {
  const found = new Map<string, string>();
  const words = new Set(commands.flatMap(wordsIn));
  for (const word of words) {
    // npm runs `pretest` before `test`, and `run-s test:*` runs each script that matches.
    const isCalled = (name: string): boolean =>
      [word, `pre${word}`, `post${word}`].includes(name) ||
      (/\w:\*+$/.test(word) && name.startsWith(word.replace(/\*+$/, "")));
    for (const name of Object.keys(scripts).filter(isCalled)) {
      found.set(name, String(scripts[name]));
      for (const inner of wordsIn(String(scripts[name]))) words.add(inner);
    }
  }
  return found;
}

/** The rules and variables of a Makefile or justfile, by name. */
function recipesIn(text: string): Record<string, string> {
  const recipes: Record<string, string> = Object.create(null);
  for (const [whole, names = ""] of text.matchAll(/^@?([\w.%/ -]+?)[^\w\n:=]*(?:[*+].*)?[:=].*(?:\n+[ \t].*)*/gm)) {
    for (const name of names.split(" ")) recipes[name] = (recipes[name] ?? "") + whole.slice(names.length);
  }
  return recipes;
}

export interface CheckInputs {
  /** By its name alone, before its content is read. */
  mayDecide(path: string): boolean;
  isAlteredBy(file: FileVersions): boolean;
}

export function checkInputs(top: string, commands: string[]): CheckInputs {
  const runnerFiles = [...MAKEFILES, ...JUSTFILES];
  const scriptsIn = (name: string, text = ""): Record<string, unknown> =>
    name === "package.json" ? (parsePackageJson(text).scripts ?? {}) : recipesIn(text);
  const bodies = ["package.json", ...runnerFiles].flatMap((name) => [
    ...reached(scriptsIn(name, readIfExists(join(top, name))), commands).values(),
  ]);
  const calls = [...commands, ...bodies];
  const words = new Set(calls.flatMap(wordsIn));
  const isCalledScript = (path: string): boolean =>
    SCRIPT.test(path) && [...words].some((word) => word === path || (/[./]/.test(word) && path.endsWith(`/${word}`)));
  const usesRunner = ["make", "just"].some((name) => words.has(name));
  const usesScripts = ["npm", "pnpm", "yarn", "bun", "--run"].some((name) => words.has(name));

  /** Equal for two versions of a file if the checks run the same with both. Undefined for a file that they ignore. */
  function deciding(path: string, text = ""): string | undefined {
    const name = posix.basename(path);
    if (TOOL_CONFIG.test(name) || isCalledScript(path)) return text.trim();
    if (usesRunner && runnerFiles.includes(name)) return JSON.stringify([...reached(recipesIn(text), calls)].sort());
    const runner = OTHER_RUNNERS.find(
      ({ files, run }) => files.includes(name) && words.has(run.split(" ")[0] as string),
    );
    if (runner)
      return JSON.stringify([...reached(Object.fromEntries(orElse([], () => runner.read(text))), calls)].sort());
    if (name === "package.json") {
      const manifest = parsePackageJson(text);
      const scripts = usesScripts ? [...reached(manifest.scripts ?? {}, calls)].sort() : [];
      return JSON.stringify([scripts, PACKAGE_KEYS.map((key) => manifest[key])]);
    }
    const part = PARTS.find(([pattern]) => pattern.test(name))?.[1];
    return part && (text.match(part) ?? []).map((found) => found.trim()).join("\n");
  }

  return {
    mayDecide: (path) => commands.length > 0 && deciding(path) !== undefined,
    isAlteredBy({ path, oldPath, before, after }) {
      // A new package brings its own scripts and settings, which take nothing from the checks that there were.
      const isNewPackage =
        before === undefined &&
        path.includes("/") &&
        /\/(?:package\.json|tsconfig.*\.json|pyproject\.toml)$/.test(path);
      return commands.length > 0 && !isNewPackage && deciding(oldPath, before) !== deciding(path, after);
    },
  };
}
