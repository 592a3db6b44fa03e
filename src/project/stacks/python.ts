import type { FolderFiles } from "./files.ts";
import type { StackFacts } from "./stack.ts";

const PACKAGE_FILES = ["pyproject.toml", "setup.py", "setup.cfg"];
const REQUIREMENTS = ["", "-dev", "_dev", "-test", "_test", "-tests"]
  .map((suffix) => `requirements${suffix}.txt`)
  .concat("dev-requirements.txt", "test-requirements.txt");
const MANIFESTS = [...PACKAGE_FILES, "tox.ini", "pytest.ini", ...REQUIREMENTS];
/** The names that projects give the extra which holds their test tools. */
const TEST_EXTRAS = ["test", "tests", "testing", "dev"];

/** The body of a TOML table, such as `dependency-groups`. Only a few key names are looked for in it. */
function tableOf(pyproject: string, name: string): string {
  return pyproject.split(/^(?=\[[a-z])/m).find((table) => table.startsWith(`[${name}]`)) ?? "";
}

function keysIn(table: string, names: string[]): string[] {
  return names.filter((name) => new RegExp(`^${name}\\s*=`, "m").test(table));
}

function testCommand(files: FolderFiles, usesPytest: boolean): string | undefined {
  const name = ["tests", "test"].find((it) => files.has(it)) ?? ".";
  const folder = files.at(name);
  if (usesPytest || folder.has("conftest.py")) return "pytest";
  if (files.has("manage.py")) return "python manage.py test";
  const tests = folder.names().filter((it) => /^test.*\.py$/.test(it));
  if (tests.length === 0) return undefined;
  // unittest finds no test in a file of plain functions, and passes.
  if (!tests.some((it) => /\bTestCase\b/.test(folder.text(it)))) return "pytest";
  return `python -m unittest discover -s ${name}${folder.has("__init__.py") ? " -t ." : ""}`;
}

/** Poetry installs the project itself too, and fails if it finds no module of the project's name, as in many an application. */
function lacksModule(files: FolderFiles, pyproject: string): boolean {
  const tables = tableOf(pyproject, "project") + tableOf(pyproject, "tool.poetry");
  const name = /^name\s*=\s*["']([^"']+)/m.exec(tables)?.[1];
  const saysWhere =
    keysIn(tables, ["packages", "package-mode"]).length > 0 || pyproject.includes("[[tool.poetry.packages]]");
  if (!name || saysWhere) return false;
  const module = name.toLowerCase().replace(/[-_.]+/g, "_");
  return ![files, files.at("src")].some((folder) => folder.has(module, `${module}.py`));
}

function installCommand(files: FolderFiles, manager: string | undefined, test: string | undefined): string | undefined {
  const pyproject = files.text("pyproject.toml");
  const extras = keysIn(tableOf(pyproject, "project.optional-dependencies"), TEST_EXTRAS);
  if (manager === "poetry") {
    const root = lacksModule(files, pyproject) ? ["--no-root"] : [];
    return ["poetry install", ...root, ...extras.map((name) => `--extras ${name}`)].join(" ");
  }
  if (manager === "uv") {
    const groups = keysIn(tableOf(pyproject, "dependency-groups"), TEST_EXTRAS);
    return ["uv sync", ...extras.map((name) => `--extra ${name}`), ...groups.map((name) => `--group ${name}`)].join(
      " ",
    );
  }
  const isPackage = files.has("setup.py") || /^\[(?:project|build-system)\]/m.test(pyproject);
  const wanted = [
    ...REQUIREMENTS.filter((name) => files.has(name)).map((name) => `-r ${name}`),
    ...(isPackage ? [extras.length > 0 ? `-e '.[${extras.join(",")}]'` : "-e ."] : []),
    ...(test === "pytest" ? ["pytest"] : []),
  ];
  return wanted.length > 0 ? `python -m pip install ${wanted.join(" ")}` : undefined;
}

/** With `plain`, the commands are for an environment that is active already, whatever manages it. */
export function python(files: FolderFiles, plain = false): StackFacts | undefined {
  if (!files.has(...MANIFESTS)) return undefined;
  const text = MANIFESTS.map(files.text).join("\n").replace(/#.*/g, "");
  const uses = (tool: string, ...configs: string[]): boolean =>
    files.has(...configs) || new RegExp(`\\b${tool}\\b`, "i").test(text);
  const managers = plain ? [] : ["uv", "poetry"];
  const manager = managers.find((it) => files.has(`${it}.lock`)) ?? managers.find((it) => text.includes(`[tool.${it}`));
  const prefix = manager ? `${manager} run ` : "";
  const test = testCommand(files, uses("pytest", "pytest.ini", "conftest.py"));
  const install = installCommand(files, manager, test);
  const namesMypyFiles = /^files\s*=/m.test(tableOf(files.text("pyproject.toml"), "tool.mypy"));
  return {
    stack: manager ?? "python",
    ecosystem: "python",
    ...(install && { install: { command: install, folder: files.path } }),
    ...(test && { test: prefix + test }),
    // A project may set `fix = true`, and a lint that mends the files passes on a tree that it should fail.
    ...(uses("ruff", "ruff.toml", ".ruff.toml") && { lint: `${prefix}ruff check --no-fix` }),
    ...(uses("mypy", "mypy.ini", ".mypy.ini") && { typecheck: `${prefix}mypy${namesMypyFiles ? "" : " ."}` }),
    coversBelow: text.includes("[tool.uv.workspace]"),
  };
}
