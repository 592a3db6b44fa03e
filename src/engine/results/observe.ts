// Finds out what a project's own command does, with no change to the project: which tests it runs, and which lines.
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { delimiter, isAbsolute, join, relative, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ancestors } from "../../git/repository.ts";
import { nulSeparated } from "../../git/run.ts";
import { exec } from "../../platform/exec.ts";
import { isWithin, readIfExists } from "../../platform/files.ts";
import { readTail } from "../../platform/supervise.ts";
import type { Environment } from "../../sandbox/credentials.ts";
import { parseJson } from "../../text/json.ts";
import type { Coverage, Observation, TestResult } from "./observation.ts";
import { addCoverage, testsThat } from "./observation.ts";
import { diagnosticsIn, hasTap, testsInOutput } from "./output.ts";
import { writeLinterShims, writeRunnerShims } from "./shims.ts";

export interface Observing {
  /** The top of the checkout that the command runs in. */
  top: string;
  /** A new folder that the command may write to. */
  scratch: string;
  /** The files whose lines are to be followed. */
  follow: string[];
  /** The linters to step past if they fail. */
  stepPast: string[];
  /** Those of them that judge style are left out. */
  isExperiment?: boolean;
}

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const MAX_MESSAGE_LENGTH = 1500;
const MAX_DIAGNOSTICS = 20_000;
/** One variable may hold 128 KiB. */
const MAX_FOLLOWED = 300;

/** Returns the changes to `environment` under which the command is observed. */
export async function startObserving(
  { top, scratch, follow, stepPast, isExperiment }: Observing,
  environment: Environment,
): Promise<Environment> {
  const [node, python] = await Promise.all([
    import("./observers/node.cjs", { with: { type: "text" } }),
    import("./observers/sitecustomize.py", { with: { type: "text" } }),
  ]);
  // A project's own coverage must not count the observers. It leaves out node_modules, and code that has no file.
  const preload = join(scratch, "node_modules/observer.cjs");
  for (const name of ["node_modules", "python"]) mkdirSync(join(scratch, name), { recursive: true });
  writeFileSync(preload, node.default);
  writeFileSync(
    join(scratch, "python/sitecustomize.py"),
    `exec(compile(${JSON.stringify(python.default)}, "<observer>", "exec"))`,
  );
  const nodeOption = `--require ${JSON.stringify(preload)}`;
  const [runners, linters] = [join(scratch, "runners"), join(scratch, "linters")];
  const { PATH = "" } = environment;
  writeRunnerShims(runners, PATH, nodeOption);
  const joined = (separator: string, ...parts: (string | undefined)[]): string => parts.filter(Boolean).join(separator);
  return {
    DOMESTIQUE_RESULTS: scratch,
    DOMESTIQUE_RUNNER: undefined,
    DOMESTIQUE_FOLLOW: follow
      .slice(0, MAX_FOLLOWED)
      .map((path) => join(top, path))
      .join("\n"),
    NODE_OPTIONS: joined(" ", nodeOption, environment.NODE_OPTIONS),
    PYTHONPATH: joined(delimiter, join(scratch, "python"), environment.PYTHONPATH),
    PATH: joined(delimiter, stepPast.length > 0 ? linters : "", runners, PATH),
    TOX_OVERRIDE: joined(";", environment.TOX_OVERRIDE, "testenv.pass_env+=PYTHONPATH,DOMESTIQUE_*"),
    ...(stepPast.length > 0 && { npm_config_script_shell: writeLinterShims(linters, PATH, stepPast, isExperiment) }),
  };
}

/** A line that one of our observers has written. */
type ObserverLine = Partial<TestResult> & { runner?: string; loaded?: string; lines?: Coverage[string] };

/** The JUnit reports that the command has written into the checkout, as Maven, Gradle and Meson do unasked. */
async function junitReports(top: string, since: number): Promise<string[]> {
  const skipped = ["node_modules", ".git", ".venv", "vendor"].flatMap((name) => ["-name", name, "-o"]).slice(0, -1);
  const { stdout } = await exec("find", [
    top,
    "(",
    ...skipped,
    ")",
    "-prune",
    "-o",
    "-name",
    "*.xml",
    "-type",
    "f",
    "-print0",
  ]);
  const written = nulSeparated(stdout).filter(
    (path) => statSync(path).mtimeMs >= since && statSync(path).size < MAX_OUTPUT_BYTES,
  );
  // Surefire's summary repeats the reports beside it.
  return written
    .filter((path) => !path.endsWith("/TESTS-TestSuites.xml"))
    .map((path) => readFileSync(path, "utf8"))
    .filter((text) => text.includes("<testcase"));
}

/** Reads what the command has left. `folder` is the package that it ran in, and `startedAt` when. */
export async function readObservation(
  { top, scratch, follow }: Observing,
  { logPath, passed, folder, startedAt }: { logPath: string; passed: boolean; folder: string; startedAt: number },
): Promise<Observation> {
  const { readGoProfile, readJest, readJunit, readLcov, readTap } = await import("./reports.ts");
  const clean = (text: string): string =>
    stripVTControlCharacters(text).replaceAll("\r\n", "\n").replaceAll(`${top}/`, "");
  const names = existsSync(scratch) ? readdirSync(scratch).sort() : [];
  const texts = (ending: string, inner = ""): string[] =>
    names.filter((name) => name.endsWith(ending)).map((name) => readIfExists(join(scratch, name, inner)) ?? "");
  const lines = texts(".jsonl").flatMap((text) =>
    text.split("\n").flatMap((line) => (parseJson(line) as ObserverLine | undefined) ?? []),
  );
  const output = clean(readTail(logPath, MAX_OUTPUT_BYTES));

  const printed = testsInOutput(output);
  const runners = [...new Set([...lines.flatMap(({ runner }) => runner ?? []), ...printed.runners])];
  let tests = [
    ...(lines.filter(({ status }) => status) as TestResult[]),
    ...texts(".jest").flatMap(readJest),
    ...texts(".tap").flatMap(readTap),
    ...printed.tests,
  ];
  if (tests.length === 0) {
    const reports = await junitReports(top, startedAt);
    tests = reports.length > 0 ? reports.flatMap(readJunit) : hasTap(output) ? readTap(output) : [];
    // A runner that was started, and whose report we lack, may well have run tests.
    if (tests.length > 0) runners.splice(0, runners.length, reports.length > 0 ? "JUnit XML" : "TAP");
    else if (names.every((name) => !name.endsWith(".jest")))
      runners.splice(0, runners.length, ...runners.filter((it) => !["jest", "vitest"].includes(it)));
  }

  const locate = (named: string): string | undefined => {
    const path = [resolve(top, folder, named), resolve(top, named)].find((it) => isWithin(it, top) && existsSync(it));
    return path && relative(top, path);
  };
  const files = new Map([...new Set(tests.map(({ file }) => file))].map((file) => [file, file && locate(file)]));
  const failedLinters = names.filter((name) => name.endsWith(".failed")).map((name) => name.replace(/\.failed$/, ""));
  const isUnexplained = !passed && testsThat("failed", tests).length === 0;
  const complaints = isUnexplained ? output : clean(texts(".failed").join("\n"));

  const coverage: Coverage = {};
  for (const { loaded, lines: ran } of lines) if (loaded) addCoverage(coverage, relative(top, loaded), ran);
  for (const [named, ran] of [...texts(".lcov", "lcov.info").map(readLcov), ...texts(".go").map(readGoProfile)].flatMap(
    Object.entries,
  )) {
    // Each tool names a file from its own starting point: a package's folder, or a module's import path.
    const path = isAbsolute(named)
      ? relative(top, named)
      : named.endsWith(".go")
        ? goFileOf(top, follow, named)
        : follow.find((it) => `/${it}`.endsWith(`/${named}`));
    if (path) addCoverage(coverage, path, ran);
  }
  return {
    runners,
    tests: tests.map(({ name, file, line, status, message }) => ({
      name: clean(name),
      file: files.get(file),
      line,
      status,
      message:
        status === "passed" || !message
          ? undefined
          : clean(message)
              .replace(/^.*\bnode:\w+.*:\d+\)?\n?/gm, "")
              .trim()
              .slice(0, MAX_MESSAGE_LENGTH),
    })),
    diagnostics: diagnosticsIn(complaints, locate).slice(0, MAX_DIAGNOSTICS),
    coverage,
    steppedPast: failedLinters.length > 0 ? { linters: failedLinters, restPassed: passed } : undefined,
    output: passed ? undefined : output.slice(-4000),
  };
}

/** Which of `paths` has this import path, by the `go.mod` above it. */
function goFileOf(top: string, paths: string[], importPath: string): string | undefined {
  return paths.find((path) =>
    ancestors(join(top, path), top).some((folder) => {
      const module = folder.endsWith(".go")
        ? undefined
        : /^module\s+"?([^\s"]+)/m.exec(readIfExists(join(folder, "go.mod")) ?? "")?.[1];
      return importPath === `${module}/${relative(folder, join(top, path))}`;
    }),
  );
}
