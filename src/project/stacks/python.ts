import { asksFor, entriesOf, type FolderFiles, stringsIn, tomlIn, valueAt } from "./files.ts";
import { JUSTFILES, MAKEFILES, scriptCommands } from "./scripts.ts";
import type { StackCommands, StackOptions } from "./stack.ts";

export const PYTHON_MANAGERS = ["uv", "poetry", "pdm"];

const REQUIREMENTS = ["", "-dev", "_dev", "-test", "_test", "-tests"]
  .map((suffix) => `requirements${suffix}.txt`)
  .concat("dev-requirements.txt", "test-requirements.txt");
const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", ...REQUIREMENTS];
/** The names that projects give the extra or the group which holds their test tools. */
const TEST_GROUPS = ["test", "tests", "testing", "dev"];
const TEST_FILES = ["test*.py", "*_test.py"];

function testGroupsIn(table: unknown): string[] {
  return TEST_GROUPS.filter((name) => valueAt(table, name));
}

function testCommand(files: FolderFiles, usesPytest: boolean): string | undefined {
  const name = ["tests", "test"].find((it) => files.has(it)) ?? ".";
  const folder = files.at(name);
  if (usesPytest || folder.has("conftest.py")) return "pytest";
  if (files.has("manage.py")) return "python manage.py test";
  if (!folder.has("test*.py")) return undefined;
  // Django's tests need its runner, and the settings that tox gives it.
  if (toxSetting(files, "commands").some((line) => /\bdjango\S* test\b|\bruntests\b/.test(line))) return undefined;
  // unittest finds no test in a file of plain functions, and passes.
  if (!/\bTestCase\b/.test(folder.text("test*.py"))) return "pytest";
  return `python -m unittest discover -s ${name}${folder.has("__init__.py") ? " -t ." : ""}`;
}

/** For tests that lie deeper, as in `tests/unit` or `package/tests`, or that only tox or a task runner names. */
function guessedTestCommand(files: FolderFiles): string | undefined {
  const isNamed = /\bpytest\b/.test(files.text("hatch.toml", "tox.toml", "noxfile.py", ...MAKEFILES, ...JUSTFILES));
  if (isNamed) return "pytest";
  if (toxSetting(files, "commands").length > 0) return "tox -e py --develop --skip-pkg-install";
  const below = (folder: FolderFiles): FolderFiles[] => folder.matching("*").map(folder.at);
  const folders = ["tests", "test"].flatMap((name) => [
    ...[files, ...below(files), ...below(files.at("src"))].filter((it) => it.has(name)).map((it) => it.at(name)),
    ...below(files.at(name)),
  ]);
  // A folder with a manifest is a package of its own.
  const isOurs = (folder: FolderFiles): boolean => folder.at("..") === files || !folder.at("..").has(...MANIFESTS);
  return folders.some((it) => it.has(...TEST_FILES) && isOurs(it)) ? "pytest" : undefined;
}

/** The lines of a setting of tox's default environment, without those for some environments only, as `py39: mock` is. */
function toxSetting(files: FolderFiles, key: string): string[] {
  const section = /^\[testenv\].*((?:\n(?!\[).*)*)/m.exec(files.text("tox.ini"))?.[1] ?? "";
  const lines = new RegExp(`^${key} *=(.*(?:\\n+[ \\t].*)*)`, "m").exec(section)?.[1]?.split("\n") ?? [];
  const tables = [tomlIn(files.text("tox.toml")), valueAt(tomlIn(files.text("pyproject.toml")), "tool", "tox")];
  return [...lines, ...tables.flatMap((table) => stringsIn([valueAt(table, "env_run_base", key)].flat(2)))]
    .map((line) => line.replace(/(?:^|\s)#.*/, "").trim())
    .filter((line) => line && !/^[\w.,!{}-]+ ?: /.test(line));
}

/** What the tests need beside the project, wherever the project lists it for uv, PDM, hatch or tox. */
function testNeeds(files: FolderFiles, pyproject: unknown): { extras: string[]; requirements: string[] } {
  const tool = (...keys: string[]): unknown => valueAt(pyproject, "tool", ...keys);
  const hatch = valueAt(tomlIn(files.text("hatch.toml")), "envs") ?? tool("hatch", "envs");
  const inHatch = (key: string): string[] =>
    ["default", "hatch-test", "test", "tests"].flatMap((name) => stringsIn(valueAt(hatch, name, key)));
  const toxList = (key: string): string[] => toxSetting(files, key).flatMap((line) => line.split(/ *, */));

  const groups = new Set([...TEST_GROUPS, ...toxList("dependency_groups")]);
  const listed: unknown[] = [];
  const hasTestGroup = testGroupsIn(valueAt(pyproject, "dependency-groups")).some((name) => name !== "dev");
  for (const name of groups) {
    const items = [valueAt(pyproject, "dependency-groups", name), tool("pdm", "dev-dependencies", name)].flat();
    listed.push(...items);
    // `dev` tends to take in every other group, down to the tools for the docs.
    if (name === "dev" && hasTestGroup) continue;
    for (const included of stringsIn(items.map((it) => valueAt(it, "include-group")))) groups.add(included);
  }
  const requirements = [
    ...stringsIn([listed, tool("uv", "dev-dependencies")].flat()),
    ...[...inHatch("dependencies"), ...inHatch("extra-dependencies"), ...toxSetting(files, "deps")],
  ];
  return {
    extras: [...inHatch("features"), ...toxList("extras")].filter((it) => /^[\w-]+$/.test(it)),
    // Options, and lines with one of the tool's own variables, mean nothing to pip.
    requirements: requirements
      .map((line) => line.replace(/\{tox_?(?:inidir|root)\}\//, ""))
      .filter((line) => /^(?:\w|-r)[^{]*$/.test(line)),
  };
}

/** A requirement's markers take either kind of quote, so it needs no single one inside. */
function asPipWords(requirement: string): string {
  const [, option, text = ""] = /^(-r)? *(.*)/s.exec(requirement) ?? [];
  const word = /^[\w./=-]+$/.test(text) ? text : `'${text.replaceAll("'", '"')}'`;
  return option ? `-r ${word}` : word;
}

function pipInstall(files: FolderFiles, pyproject: unknown, test = ""): string | undefined {
  const { extras, requirements } = testNeeds(files, pyproject);
  const isPackage = files.has("setup.py") || valueAt(pyproject, "project") || valueAt(pyproject, "build-system");
  const lists = files.matching(...REQUIREMENTS).map((name) => `-r ${name}`);
  const [runner = ""] = /^(?:pytest|tox)\b/.exec(test) ?? [];
  const install = (extraNames: string[], more: string[]): string => {
    const project = extraNames.length > 0 ? `-e '.[${extraNames.join(",")}]'` : "-e .";
    const wanted = [...lists, ...(isPackage ? [project] : []), ...more, ...(runner ? [runner] : [])];
    return wanted.length > 0 ? `python -m pip install ${[...new Set(wanted)].join(" ")}` : "";
  };
  const declared = testGroupsIn(valueAt(pyproject, "project", "optional-dependencies"));
  const inFolder = TEST_GROUPS.flatMap((name) => files.at("requirements").matching(`${name}.txt`)).slice(0, 1);
  const more = [...inFolder.map((name) => `-r requirements/${name}`), ...requirements].map(asPipWords);
  // One tool of a group may not install on this Python, and the tests may well do without it.
  const attempts = new Set([install([...new Set([...declared, ...extras])], more), install(declared, [])]);
  return [...attempts].filter(Boolean).join(" || ") || undefined;
}

/** Poetry installs the project itself too, and fails if it finds no module of the project's name, as in many an application. */
function lacksModule(files: FolderFiles, pyproject: unknown): boolean {
  const poetry = valueAt(pyproject, "tool", "poetry");
  const [name] = stringsIn([valueAt(pyproject, "project", "name"), valueAt(poetry, "name")]);
  const saysWhere = entriesOf(poetry).some(([key]) => key === "packages" || key === "package-mode");
  if (!name || saysWhere) return false;
  const module = name.toLowerCase().replace(/[-_.]+/g, "_");
  return ![files, files.at("src")].some((folder) => folder.has(module, `${module}.py`));
}

/** The extras that the project's CI installs by name. Without one, the tests of its feature fail or skip themselves. */
function extrasInCi(files: FolderFiles, pyproject: unknown): string[] {
  return entriesOf(valueAt(pyproject, "project", "optional-dependencies"))
    .map(([name]) => name)
    .filter((name) => /^(?!doc)\w[\w-]*$/.test(name))
    .filter((name) => asksFor(files, new RegExp(` (?:--extras?|--group|-[EG])[ =]?${name}(?![\\w-])`)));
}

function managedInstall(files: FolderFiles, pyproject: unknown, manager: string): string {
  const groups = testGroupsIn(valueAt(pyproject, "dependency-groups")).map((name) => `--group ${name}`);
  const install = (extras: string[]): string => {
    const words: Record<string, string[]> = {
      uv: ["uv sync", ...extras, ...groups],
      poetry: ["poetry install", ...(lacksModule(files, pyproject) ? ["--no-root"] : []), ...extras],
      pdm: ["pdm install", ...extras],
    };
    return words[manager]?.join(" ") ?? "";
  };
  const flag = { uv: "--extra", poetry: "--extras" }[manager] ?? "--group";
  const named = (names: string[]): string[] => [...new Set(names)].map((name) => `${flag} ${name}`);
  const declared = testGroupsIn(valueAt(pyproject, "project", "optional-dependencies"));
  const wantsAll = manager !== "pdm" && asksFor(files, /\b(?:uv (?:sync|run)|poetry (?:install|sync)) .*--all-extras/);
  const asInCi = wantsAll ? ["--all-extras"] : named([...declared, ...extrasInCi(files, pyproject)]);
  // Extras may conflict, or need a library that is not here.
  return [...new Set([install(asInCi), install(named(declared))])].join(" || ");
}

/** tox and hatch keep environments of their own, which hold a copy of the project. So what they list goes in ours. */
export function python(files: FolderFiles, { withoutManagers = [] }: StackOptions): StackCommands {
  const text = files.text(...MANIFESTS).replace(/#.*/g, "");
  const pyproject = tomlIn(files.text("pyproject.toml"));
  const uses = (tool: string, ...configs: string[]): boolean =>
    files.has(...configs) || new RegExp(`\\b${tool}\\b`, "i").test(text);
  const managers = PYTHON_MANAGERS.filter((it) => !withoutManagers.includes(it));
  // PDM's table may be for its build backend alone.
  const manager =
    managers.find((it) => files.has(`${it}.lock`)) ??
    managers.find((it) => it !== "pdm" && text.includes(`[tool.${it}`));
  const run = (command: string | false | undefined): string | undefined =>
    command ? `${manager ? `${manager} run ` : ""}${command}` : undefined;

  const usualTest = testCommand(files, uses("pytest", "pytest.ini", "conftest.py"));
  const test = usualTest ?? guessedTestCommand(files);
  const install = manager ? managedInstall(files, pyproject, manager) : pipInstall(files, pyproject, test);
  const hasRuff = uses("ruff", "ruff.toml", ".ruff.toml");
  const runs = (formatter: RegExp): boolean => formatter.test(text) || asksFor(files, formatter);
  const format =
    hasRuff && runs(/ruff[ .-]format/)
      ? "ruff format --check"
      : runs(/\[tool\.black\]|psf\/black|\bblack --check/) && "black --check .";
  return {
    stack: manager ?? "python",
    // Each checkout's environment is made from whichever Python there is.
    program: manager ?? "python3",
    install: test?.startsWith("tox") ? `${install} && ${run("tox -e py --develop --notest")}` : install,
    test: run(test),
    // A project may set `fix = true`, and a lint that mends the files passes on a tree that it should fail.
    lint: run(hasRuff && "ruff check --no-fix"),
    typecheck: run(
      uses("mypy", "mypy.ini", ".mypy.ini") && (valueAt(pyproject, "tool", "mypy", "files") ? "mypy" : "mypy ."),
    ),
    format: run(format),
    ...(manager === "pdm" && { ...scriptCommands("pdm", files), ...(test && { test: run(test) }) }),
    coversBelow: text.includes("[tool.uv.workspace]"),
    isRequired: test === usualTest && manager !== "pdm",
  };
}
