// How to set up, check and test the project: the user's settings, and detection wherever they are silent.
import { existsSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { quote } from "shell-quote";
import { ancestors, type Repository } from "../../git/repository.ts";
import { findProgram } from "../../platform/programs.ts";
import type { RunSettings } from "../config.ts";
import { chooseLints, chooseTests, hasBetterTwin, isMissing, isTestedBy, type Offer, offers } from "./choose.ts";
import { splitSetup } from "./manifests.ts";
import { findStacks, isBelow, type PackageStack, type RepoFiles, repoFiles } from "./packages.ts";
import { PYTHON_MANAGERS } from "./python.ts";
import { type Step, trace } from "./scripts.ts";
import type { Ecosystem } from "./table.ts";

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
  /** It writes build output, so a test must not run beside it. */
  isBuild?: boolean;
  /** The commands that it runs, as `task test` may run `go test`. They take its place if it fails at the start. */
  fallbacks?: ProjectCommand[];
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
  /** It sees the user's packages. Otherwise uv, Poetry or PDM makes it. */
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
  /** Those, other build output and the user's own choice: the folders that a checkout keeps from one use to the next. */
  caches: string[];
  python?: PythonEnvironment;
  /** Submodules are checked out, as the user has done. */
  submodules: boolean;
}

export type CommandSettings = Pick<
  RunSettings,
  "setup_command" | "check_command" | "lint_command" | "oracle_command" | "keep" | "sandbox" | "sandbox_network"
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

function originOf({ isPrimary, isRequired }: PackageStack): ProjectCommand["origin"] {
  return isPrimary && isRequired ? "primary" : "other";
}

function detected({ stack, purpose, command, scripts: [script], replaces }: Offer): ProjectCommand {
  const origin = originOf(stack);
  const hasFallbacks = replaces.length > 0 && (purpose !== "test" || origin === "other");
  return {
    command: inFolder(stack.folder, command),
    origin,
    folder: stack.folder,
    stack: stack.stack,
    why: script?.name ? `${script.file} has a ${script.name} script` : `there is a ${stack.marker}`,
    ...(purpose === "build" && { isBuild: true }),
    ...(hasFallbacks && { fallbacks: replaces.map(detected) }),
  };
}

function isManaged({ ecosystem, stack }: PackageStack): boolean {
  return ecosystem === "python" && stack !== "python";
}

/** A project of uv's, Poetry's or PDM's counts as plain Python where pip or the user's own environment has to do. */
function withoutManagers(usersOwn: string | undefined, { inPlace, inheritPython }: Detection): string[] {
  if (inheritPython || (usersOwn && inPlace && process.env.VIRTUAL_ENV)) return PYTHON_MANAGERS;
  // A check does not have that environment on PATH, so a uv that is only there counts as missing.
  const isAbsent = (name: string): boolean => (findProgram(name) ?? `${usersOwn}/`).startsWith(`${usersOwn}/`);
  // pip cannot read Poetry's groups.
  return PYTHON_MANAGERS.filter((name) => isAbsent(name) && (usersOwn || name !== "poetry"));
}

/** The tests, lints and builds to run. `steps` is what the tests come down to. */
function checksOf(
  stacks: PackageStack[],
  { top }: RepoFiles,
  settings: CommandSettings,
  { inPlace }: Detection,
): Pick<ProjectCommands, "builds" | "checks" | "lints" | "suite"> & { steps: Step[] } {
  const { setup_command: setup, check_command: check } = settings;
  const perTask = stacks.filter(({ isAboveUser, isPrimary, test }) => !isAboveUser && (isPrimary || test));
  const isOffline = !inPlace && settings.sandbox !== "off" && settings.sandbox_network !== "host";
  const tests = chooseTests(perTask, isOffline);
  const checks = given(check) ?? tests.map(detected);
  const steps = check === undefined ? tests.flatMap((it) => it.steps) : trace(top, check).steps;
  const lints =
    check === "" ? [] : chooseLints(perTask, [...steps, ...trace(top, setup ?? "").steps], checks.length > 0);
  const isRun = ({ folder, text }: Step): boolean => steps.some((it) => it.folder === folder && it.text === text);
  const builds = offers(perTask, "build").filter(
    (build) =>
      build.stack.isPrimary && (build.stack.isRequired || build.scripts.length > 0) && !build.steps.every(isRun),
  );
  const suite =
    check === undefined ? chooseTests(stacks, isOffline).map(detected) : checks.filter((it) => !isPerTask(it));
  return {
    builds: setup === undefined && checks.length > 0 ? builds.map(detected) : [],
    checks,
    lints: given(settings.lint_command) ?? lints.map(detected),
    suite: given(settings.oracle_command) ?? suite,
    steps,
  };
}

function detectedInstalls(top: string, stacks: PackageStack[], steps: Step[], hasOwnPython: boolean): InstallCommand[] {
  const hasTests = stacks.some(({ test }) => test);
  const isNeeded = (stack: PackageStack): boolean => {
    const runsHere = steps.filter(({ folder }) => folder === stack.files.path);
    if (stack.test || isTestedBy(stack, steps)) return true;
    // In a project of another language, a requirements.txt is for its docs or its scripts.
    if (stack.ecosystem === "python" && hasTests) return runsHere.some(({ text }) => /python|\.py\b/i.test(text));
    return stack.isPrimary && Boolean(stack.isRequired || stack.lint || stack.typecheck || stack.build);
  };
  const installs = new Map<string, InstallCommand>();
  for (const stack of stacks) {
    if (!stack.install || !stack.ecosystem || !isNeeded(stack)) continue;
    const folder = stack.installFolder ? relative(top, stack.installFolder) : stack.folder;
    const command = inFolder(folder, stack.install);
    // The packages of a workspace share one.
    if (installs.has(command)) continue;
    installs.set(command, {
      ...{ command, origin: originOf(stack), folder, stack: stack.stack },
      ecosystems: [stack.ecosystem],
      onlyAfterChange: stack.stack === "python" && hasOwnPython && !stack.test?.startsWith("tox"),
    });
  }
  return [...installs.values()];
}

function whyUnchecked(stack: PackageStack, canStart: boolean, steps: Step[]): string | undefined {
  if (isTestedBy(stack, steps)) {
    // A script of the project's own may run the rest.
    const others = steps.filter(({ text }) => !stack.test?.endsWith(text));
    return stack.leavesOut && !isTestedBy(stack, others)
      ? `\`${stack.test}\` leaves out ${stack.leavesOut}`
      : undefined;
  }
  if (stack.isOnlyRecognised) return `there is a ${stack.marker}, but no check is known for it`;
  if (!stack.test) return stack.ecosystem && "no tests were found";
  if (stack.isTooDeep) return "it lies too deep to be taken for a package";
  return canStart ? undefined : `\`${stack.test}\` needs ${stack.program ?? stack.stack}, which is not on PATH`;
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
  const files = repoFiles(top, !detection.inPlace);
  const all = findStacks(files, folder, { withoutManagers: withoutManagers(usersOwn, detection) });
  const found = all.filter((stack) => !hasBetterTwin(stack, all));
  // A required stack is tried all the same, as its program may come with the setup.
  const canStart = (stack: PackageStack): boolean => !stack.isTooDeep && (stack.isRequired || !isMissing(stack));
  const startable = found.filter(canStart);
  const { steps, ...checks } = checksOf(startable, files, settings, detection);
  const stacks = startable.filter((stack) => stack.isPrimary || stack.test || isTestedBy(stack, steps));
  // pytest collects from each folder below it, whatever requirements.txt lies there.
  const pytests = stacks.filter(({ test }) => test?.endsWith("pytest"));
  const isCollected = (stack: PackageStack): boolean =>
    stack.ecosystem === "python" && pytests.some((outer) => isBelow(stack.folder, outer.folder));
  const unchecked = found.flatMap((stack): Unchecked[] => {
    const why =
      settings.check_command === undefined && !isCollected(stack) && whyUnchecked(stack, canStart(stack), steps);
    return why ? [{ folder: stack.folder, stack: stack.stack, why }] : [];
  });
  const { install, rest } = splitSetup(setup ?? "");
  const givenInstalls: InstallCommand[] = install ? [{ ...install, origin: "given" }] : [];
  const cachesOf = (some: PackageStack[]): string[] =>
    some.flatMap(({ folder: path, cache }) => (cache ? posix.join(path, cache) : []));
  const pythonStack = stacks.find(({ ecosystem }) => ecosystem === "python");
  const hasManager =
    setup === undefined ? stacks.some(isManaged) : /\b(?:uv sync|poetry (?:install|sync))\b/.test(setup);
  return {
    installs:
      setup === undefined
        ? detectedInstalls(top, stacks, steps, Boolean(usersOwn || detection.inheritPython))
        : givenInstalls,
    setup: given(rest) ?? [],
    ...checks,
    unchecked,
    compilerCaches: cachesOf(stacks.filter(({ ecosystem }) => ecosystem === "cargo")),
    caches: [...cachesOf(stacks), ...keep.map((path) => posix.normalize(path).replace(/\/$/, ""))],
    python:
      pythonStack || usersOwn || hasManager ? pythonEnvironment(top, usersOwn, pythonStack, hasManager) : undefined,
    submodules: setup === undefined && existsSync(join(top, ".gitmodules")),
  };
}
