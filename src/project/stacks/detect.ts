import { dirname, resolve } from "node:path";
import { type Files, filesIn } from "./files.ts";

/** The commands end up in a permission allowlist, so each is put together from words in this file, never the repo's. */
export interface StackFacts {
  stack: string;
  build?: string;
  test?: string;
  lint?: string;
  typecheck?: string;
}

/** The script and target names that stand for each command, likeliest first. */
const TASK_NAMES = {
  build: ["build"],
  test: ["test", "tests"],
  lint: ["lint"],
  typecheck: ["typecheck", "type-check", "check-types", "check:types"],
};

const MANAGER_FILES = {
  pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"],
  yarn: ["yarn.lock"],
  bun: ["bun.lock", "bun.lockb"],
  npm: ["package-lock.json", "npm-shrinkwrap.json"],
};

function withTasks(stack: string, exists: (name: string) => boolean, command: (name: string) => string): StackFacts {
  const tasks = Object.entries(TASK_NAMES).flatMap(([task, names]) => {
    const name = names.find(exists);
    return name ? [[task, command(name)]] : [];
  });
  return { stack, ...Object.fromEntries(tasks) };
}

function manifestOf(files: Files): { scripts?: Record<string, unknown>; packageManager?: unknown } {
  try {
    return JSON.parse(files.text("package.json")) ?? {};
  } catch {
    return {};
  }
}

function namedManager(files: Files): string | undefined {
  const { packageManager } = manifestOf(files);
  const managers = Object.entries(MANAGER_FILES);
  const declared = managers.find(
    ([name]) => typeof packageManager === "string" && packageManager.startsWith(`${name}@`),
  );
  return (declared ?? managers.find(([, signs]) => files.has(...signs)))?.[0];
}

/** A workspace's package has no lock file of its own, so the search goes up to the top of the repo. */
function packageManager(folder: string): string {
  let inherited: string | undefined;
  for (let current = resolve(folder); ; current = dirname(current)) {
    const files = filesIn(current);
    inherited ??= namedManager(files);
    if (files.has(".git") || (inherited && current === resolve(folder))) return inherited ?? "npm";
    if (current === dirname(current)) return "npm";
  }
}

function node(files: Files, folder: string): StackFacts | undefined {
  if (!files.has("package.json")) return undefined;
  const { scripts } = manifestOf(files);
  const manager = packageManager(folder);
  const exists = (name: string): boolean => {
    const script = scripts?.[name];
    return typeof script === "string" && script.trim() !== "" && !/no tests? specified/i.test(script);
  };
  // `bun test` is Bun's own runner, not the script.
  return withTasks(manager, exists, (name) =>
    name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`,
  );
}

function make(files: Files): StackFacts | undefined {
  const name = ["GNUmakefile", "makefile", "Makefile"].find((candidate) => files.has(candidate));
  if (!name) return undefined;
  const text = files.text(name).replace(/\\\r?\n/g, " ");
  // A rule, which neither `test := x` nor `test: X = 1` is.
  const rules = text.matchAll(/^(?!\t)([^:=#\r\n]+)::?(?![:=])(?![^=#;\r\n]*=)/gm);
  const targets = new Set([...rules].flatMap((rule) => rule[1]?.split(/\s+/) ?? []));
  return withTasks(
    "make",
    (target) => targets.has(target),
    (target) => `make ${target}`,
  );
}

function cargo(files: Files): StackFacts | undefined {
  if (!files.has("Cargo.toml")) return undefined;
  return { stack: "cargo", build: "cargo build", test: "cargo test", lint: "cargo clippy", typecheck: "cargo check" };
}

function go(files: Files): StackFacts | undefined {
  if (!files.has("go.mod")) return undefined;
  return { stack: "go", build: "go build ./...", test: "go test ./...", lint: "go vet ./..." };
}

function python(files: Files): StackFacts | undefined {
  const manifests = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  if (!files.has(...manifests, "pytest.ini")) return undefined;
  const text = manifests.map(files.text).join("\n").replace(/#.*/g, "");
  const uses = (tool: string, ...configs: string[]): boolean =>
    files.has(...configs) || new RegExp(`\\b${tool}\\b`, "i").test(text);
  const runner =
    ["uv", "poetry"].find((tool) => files.has(`${tool}.lock`)) ??
    ["uv", "poetry"].find((tool) => text.includes(`[tool.${tool}`));
  const prefix = runner ? `${runner} run ` : "";
  const hasTests = uses("pytest", "pytest.ini", "conftest.py") || files.names("tests").includes("conftest.py");
  return {
    stack: runner ?? "python",
    ...(hasTests && { test: `${prefix}pytest` }),
    ...(uses("ruff", "ruff.toml", ".ruff.toml") && { lint: `${prefix}ruff check` }),
    ...(uses("mypy", "mypy.ini", ".mypy.ini") && { typecheck: `${prefix}mypy .` }),
  };
}

/** Each stack at the top of `folder`. Those whose commands the project wrote itself come first. */
export function detectFacts(folder: string): StackFacts[] {
  const files = filesIn(folder);
  return [node, make, cargo, go, python].flatMap((detect) => detect(files, folder) ?? []);
}

export function detectTestCommand(folder: string): string | undefined {
  return detectFacts(folder).find(({ test }) => test)?.test;
}
