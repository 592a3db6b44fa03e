// How to set up, check and test the project: the user's settings, and detection wherever they are silent.
import { existsSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { quote } from "shell-quote";
import { ancestors, type Repository } from "../../git/repository.ts";
import { findProgram } from "../../platform/programs.ts";
import type { RunSettings } from "../config.ts";
import { splitSetup } from "./manifests.ts";
import { findStacks, type PackageStack } from "./packages.ts";
import type { Ecosystem } from "./stack.ts";

/** A shell command that is run from the top of the repository. */
export interface ProjectCommand {
  command: string;
  /**
   * `given` is from a setting. `primary` is detected at the top or in the user's package, and the run stops if it cannot
   * start. `other` never stops a run: what cannot start goes unchecked.
   */
  origin: "given" | "primary" | "other";
  /** The package's folder from the top, which is itself "". Only a detected command has this, `stack` and `why`. */
  folder?: string;
  stack?: string;
  /** Such as "package.json has a test script". */
  why?: string;
}

/** A stack that was recognised, and that no check covers. */
export interface Unchecked {
  folder: string;
  stack: string;
  why: string;
}

export interface InstallCommand extends ProjectCommand {
  /** Whose manifests decide its result. */
  ecosystems: Ecosystem[];
  /** The user's own environment has what the starting commit needs, so it runs only once a manifest changes. */
  onlyAfterChange?: boolean;
}

/** A checkout's virtual environment. */
export interface PythonEnvironment {
  /** Where it is in a checkout, such as `.venv`. */
  path: string;
  /** The virtual environment that the user works in, if there is one. */
  usersOwn?: string;
  /** It sees the user's packages. Otherwise uv or Poetry makes it. */
  inherits: boolean;
}

export interface ProjectCommands {
  /** Their results are kept, for each state of the manifests. */
  installs: InstallCommand[];
  /** Run on each tree, after the installs. */
  setup: ProjectCommand[];
  /** Join the setup if the tests pass only after them. */
  builds: ProjectCommand[];
  /** What each task must pass. */
  checks: ProjectCommand[];
  /** What each task must also pass, if the starting commit does. */
  lints: ProjectCommand[];
  /** What the whole branch must pass. */
  suite: ProjectCommand[];
  unchecked?: Unchecked[];
  /** Cargo's `target` folders, which hold in any checkout that they are copied to. */
  compilerCaches: string[];
  /** Those, and the user's own choice of folders that a checkout keeps from one use to the next. */
  caches: string[];
  python?: PythonEnvironment;
  /** Submodules are checked out, as the user has done. */
  submodules: boolean;
}

export type CommandSettings = Pick<
  RunSettings,
  "setup_command" | "check_command" | "lint_command" | "oracle_command" | "keep"
>;

export interface Detection {
  /** For commands that run in the user's own checkout, where uncommitted files count. */
  inPlace?: boolean;
  /** Where the user's own environment is, if the files that are read are a copy. */
  usersCheckout?: { top: string; folder: string };
  /** Uses the user's Python packages and installs none, for when the project's own install fails. */
  inheritPython?: boolean;
}

export function inFolder(folder: string, command: string): string {
  return folder ? `cd ${quote([folder.startsWith("-") ? `./${folder}` : folder])} && ${command}` : command;
}

/** A command that reads DOMESTIQUE_TASK judges one task, and can say nothing of a whole commit. */
export function isPerTask({ command }: Pick<ProjectCommand, "command">): boolean {
  return /DOMESTIQUE_(?:TASK|ATTEMPT)/.test(command);
}

function usersEnvironment(top: string, folder: string): string | undefined {
  const inProject = ancestors(folder, top).flatMap((path) => [join(path, ".venv"), join(path, "venv")]);
  return [process.env.VIRTUAL_ENV, ...inProject].find((path) => path && existsSync(join(path, "pyvenv.cfg")));
}

function pythonEnvironment(
  top: string,
  usersOwn: string | undefined,
  stack: PackageStack | undefined,
  hasManager: boolean,
): PythonEnvironment {
  const inRepo = usersOwn && !hasManager && usersOwn.startsWith(`${top}/`) ? relative(top, usersOwn) : undefined;
  return { path: inRepo ?? posix.join(stack?.folder ?? "", ".venv"), usersOwn, inherits: !hasManager };
}

function given(command: string | undefined): ProjectCommand[] | undefined {
  if (command === undefined) return undefined;
  return command.trim() ? [{ command, origin: "given" }] : [];
}

function detected(stacks: PackageStack[], kind: "build" | "test" | "lint" | "typecheck"): ProjectCommand[] {
  return stacks.flatMap(({ [kind]: command, folder, stack, isPrimary }) =>
    command ? [{ command: inFolder(folder, command), origin: isPrimary ? "primary" : "other", folder, stack }] : [],
  );
}

function isManaged({ ecosystem, stack }: PackageStack): boolean {
  return ecosystem === "python" && stack !== "python";
}

/** A project of uv's or Poetry's counts as plain Python where the user's own environment has to do. */
function stacksFor(
  top: string,
  folder: string,
  usersOwn: string | undefined,
  { inPlace = false, inheritPython = false }: Detection,
): PackageStack[] {
  const stacks = findStacks(top, folder, { trackedOnly: !inPlace, plainPython: inheritPython });
  // A check does not have that environment on PATH, so a uv that is only there counts as missing.
  const isMissing = ({ stack }: PackageStack): boolean =>
    (findProgram(stack) ?? `${usersOwn}/`).startsWith(`${usersOwn}/`);
  const isPlain =
    usersOwn && stacks.filter(isManaged).some((stack) => isMissing(stack) || (inPlace && process.env.VIRTUAL_ENV));
  return isPlain ? findStacks(top, folder, { trackedOnly: !inPlace, plainPython: true }) : stacks;
}

function detectedInstalls(top: string, stacks: PackageStack[], hasOwnPython: boolean): InstallCommand[] {
  // In a project of another language, a requirements.txt is for its docs or its scripts.
  const isIncidental = ({ ecosystem, test }: PackageStack): boolean =>
    ecosystem === "python" && !test && stacks.some((it) => it.test);
  const installs = stacks.flatMap((stack): InstallCommand[] => {
    if (!stack.install || isIncidental(stack)) return [];
    return [
      {
        command: inFolder(relative(top, stack.install.folder), stack.install.command),
        origin: stack.isPrimary ? "primary" : "other",
        folder: relative(top, stack.install.folder),
        stack: stack.stack,
        ecosystems: [stack.ecosystem],
        onlyAfterChange: stack.stack === "python" && hasOwnPython,
      },
    ];
  });
  // The packages of a workspace share one.
  return installs.filter(({ command }, index) => installs.findIndex((it) => it.command === command) === index);
}

function checksOf(
  stacks: PackageStack[],
  settings: CommandSettings,
): Pick<ProjectCommands, "builds" | "checks" | "lints" | "suite"> {
  const perTask = stacks.filter(({ isAboveUser }) => !isAboveUser);
  const builds = detected(perTask, "build").filter(({ origin }) => origin === "primary");
  const checks = given(settings.check_command) ?? detected(perTask, "test");
  const lints = [
    ...detected(
      perTask.filter(({ testRunsLint }) => !testRunsLint || settings.check_command),
      "lint",
    ),
    // `cargo test` has compiled all that `cargo check` would.
    ...detected(
      perTask.filter(({ ecosystem }) => ecosystem !== "cargo"),
      "typecheck",
    ),
    // Where there are no tests, a build still shows that the code compiles.
    ...(checks.length === 0 ? builds : []),
  ].filter(({ command }) => settings.check_command !== "" && !settings.check_command?.includes(command));
  const suite = settings.check_command === undefined ? detected(stacks, "test") : checks.filter((it) => !isPerTask(it));
  return {
    builds: settings.setup_command === undefined && checks.length > 0 ? builds : [],
    checks,
    lints: given(settings.lint_command) ?? lints,
    suite: given(settings.oracle_command) ?? suite,
  };
}

/** The commands for a user who is in `folder`. A setting that is the empty string means "none". */
export function projectCommands(
  { top }: Repository,
  folder: string,
  settings: CommandSettings,
  detection: Detection = {},
): ProjectCommands {
  const { setup_command: setup, keep = [] } = settings;
  const usersOwn = usersEnvironment(detection.usersCheckout?.top ?? top, detection.usersCheckout?.folder ?? folder);
  const stacks = stacksFor(top, folder, usersOwn, detection);
  const { install, rest } = splitSetup(setup ?? "");
  const givenInstalls: InstallCommand[] = install ? [{ ...install, origin: "given" }] : [];
  const compilerCaches = stacks.flatMap(({ folder: path, cache }) => (cache ? posix.join(path, cache) : []));
  const pythonStack = stacks.find(({ ecosystem }) => ecosystem === "python");
  const hasManager =
    setup === undefined ? stacks.some(isManaged) : /\b(?:uv sync|poetry (?:install|sync))\b/.test(setup);
  return {
    installs:
      setup === undefined ? detectedInstalls(top, stacks, Boolean(usersOwn || detection.inheritPython)) : givenInstalls,
    setup: given(rest) ?? [],
    ...checksOf(stacks, settings),
    unchecked: stacks
      .filter(({ ecosystem }) => ecosystem !== "runner" && !stacks.some(({ test }) => test))
      .map((it) => ({ folder: it.folder, stack: it.stack, why: "no tests were found" })),
    compilerCaches,
    caches: [...compilerCaches, ...keep.map((path) => posix.normalize(path).replace(/\/$/, ""))],
    python:
      pythonStack || usersOwn || hasManager ? pythonEnvironment(top, usersOwn, pythonStack, hasManager) : undefined,
    submodules: setup === undefined && existsSync(join(top, ".gitmodules")),
  };
}
