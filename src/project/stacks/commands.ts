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
  /** `given` is from a setting. `primary` is detected at the top or in the user's package, and `other` elsewhere. */
  origin: "given" | "primary" | "other";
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
  /** Ignored folders that a checkout keeps from one use to the next, such as Cargo's `target`. */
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
  isManaged: boolean,
): PythonEnvironment {
  const inRepo = usersOwn && !isManaged && usersOwn.startsWith(`${top}/`) ? relative(top, usersOwn) : undefined;
  return { path: inRepo ?? posix.join(stack?.folder ?? "", ".venv"), usersOwn, inherits: !isManaged };
}

function distinct<Command extends ProjectCommand>(commands: Command[]): Command[] {
  return commands.filter(({ command }, index) => commands.findIndex((it) => it.command === command) === index);
}

/** The commands for a user who is in `folder`. A setting that is the empty string means "none". */
export function projectCommands(
  { top }: Repository,
  folder: string,
  settings: CommandSettings,
  { inPlace = false, inheritPython = false }: Detection = {},
): ProjectCommands {
  const usersOwn = usersEnvironment(top, folder);
  let stacks = findStacks(top, folder, { trackedOnly: !inPlace, plainPython: inheritPython });
  const managers = (): PackageStack[] =>
    stacks.filter(({ ecosystem, stack }) => ecosystem === "python" && stack !== "python");
  // A checkout does not have the user's environment on PATH, so a uv that is only there cannot be used.
  const isUsable = ({ stack }: PackageStack): boolean =>
    !(findProgram(stack) ?? `${usersOwn}/`).startsWith(`${usersOwn}/`);
  if (usersOwn && (!managers().every(isUsable) || (inPlace && process.env.VIRTUAL_ENV)))
    stacks = findStacks(top, folder, { trackedOnly: !inPlace, plainPython: true });

  const detected = (pick: (stack: PackageStack) => string | undefined | false): ProjectCommand[] =>
    stacks.flatMap((stack) => {
      const command = pick(stack);
      return command
        ? [{ command: inFolder(stack.folder, command), origin: stack.isPrimary ? "primary" : "other" }]
        : [];
    });
  const given = (command: string | undefined): ProjectCommand[] | undefined =>
    command === undefined ? undefined : command.trim() ? [{ command, origin: "given" }] : [];

  const { install, rest } = splitSetup(settings.setup_command ?? "");
  const detectsSetup = settings.setup_command === undefined;
  const installs: InstallCommand[] = detectsSetup
    ? stacks.flatMap((stack) => detectedInstall(top, stack, usersOwn, inheritPython))
    : install
      ? [{ ...install, origin: "given" }]
      : [];

  const tests = detected(({ test }) => test);
  // Where there are no tests, a build still shows that the code compiles.
  const builds = detected(({ build, isPrimary, isAboveUser }) => isPrimary && !isAboveUser && build);
  const checks = given(settings.check_command) ?? detected(({ test, isAboveUser }) => !isAboveUser && test);
  const lints = [
    ...detected(({ lint, isAboveUser }) => !isAboveUser && lint),
    // `cargo test` has compiled all that `cargo check` would.
    ...detected(({ typecheck, ecosystem, isAboveUser }) => !isAboveUser && ecosystem !== "cargo" && typecheck),
    ...(checks.length === 0 ? builds : []),
  ];
  const wholeChecks = settings.check_command === undefined ? tests : checks.filter((check) => !isPerTask(check));

  const pythonStack = stacks.find(({ ecosystem }) => ecosystem === "python");
  const isManaged = detectsSetup
    ? managers().length > 0
    : /\b(?:uv sync|poetry (?:install|sync))\b/.test(settings.setup_command ?? "");
  return {
    installs: distinct(installs),
    setup: given(rest) ?? [],
    builds: detectsSetup && checks.length > 0 ? builds : [],
    checks,
    lints:
      given(settings.lint_command) ??
      (settings.check_command === ""
        ? []
        : lints.filter(({ command }) => !checks.some((check) => check.command.includes(command)))),
    suite: given(settings.oracle_command) ?? wholeChecks,
    caches: [
      ...stacks.flatMap(({ folder: path, cache }) => (cache ? posix.join(path, cache) : [])),
      ...(settings.keep ?? []).map((path) => posix.normalize(path).replace(/\/$/, "")),
    ],
    python: pythonStack || usersOwn || isManaged ? pythonEnvironment(top, usersOwn, pythonStack, isManaged) : undefined,
    submodules: detectsSetup && existsSync(join(top, ".gitmodules")),
  };
}

function detectedInstall(
  top: string,
  stack: PackageStack,
  usersOwn: string | undefined,
  inheritPython: boolean,
): InstallCommand[] {
  if (!stack.install) return [];
  return [
    {
      command: inFolder(relative(top, stack.install.folder), stack.install.command),
      origin: stack.isPrimary ? "primary" : "other",
      ecosystems: [stack.ecosystem],
      onlyAfterChange: stack.stack === "python" && (usersOwn !== undefined || inheritPython),
    },
  ];
}
