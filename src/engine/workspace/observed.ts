// A command's result together with what it did, and how one compares with another.
import { rmSync } from "node:fs";
import { parse } from "shell-quote";
import type { Environment } from "../../sandbox/credentials.ts";
import type { Diagnostic, Observation, TestResult } from "../results/observation.ts";
import { minus, NOTHING_OBSERVED, nameOf, testsBeyond, testsRun, testsThat } from "../results/observation.ts";
import type { Observing } from "../results/observe.ts";
import { readObservation, startObserving } from "../results/observe.ts";
import { lintersIn } from "../results/shims.ts";
import { shortTitle } from "../text.ts";
import type { CommandResult } from "./command.ts";

export interface Observed extends CommandResult {
  observation: Observation;
  /** It passes only if it is left alone, so its exit code is all that can be had. */
  isUnobservable?: boolean;
  /** Its linters were left out, so it holds only for an experiment. */
  isPartial?: boolean;
}

/** How a command is to be run once. */
export interface Manner extends Pick<Observing, "follow" | "stepPast" | "isExperiment"> {
  command: string;
  isObserved: boolean;
  logSuffix: string;
}

const MAX_NAMED = 10;

/** `run` starts the command with these changes to its environment. */
export async function runObserved(
  manner: Manner,
  { top, scratch, environment }: { top: string; scratch: string; environment: Environment },
  run: (env: Environment) => Promise<CommandResult>,
): Promise<Observed> {
  if (!manner.isObserved) return { ...(await run({})), observation: NOTHING_OBSERVED };
  // A linter that minds a mutant says nothing of the tests, and would keep them from running.
  const stepPast = [...manner.stepPast, ...(manner.isExperiment ? lintersIn(top, manner.command) : [])];
  const observing = { ...manner, stepPast, top, scratch };
  rmSync(scratch, { recursive: true, force: true });
  // File times may be a tick behind the clock.
  const startedAt = Date.now() - 10;
  const result = await run(await startObserving(observing, { ...process.env, ...environment }));
  const [first, folder] = parse(manner.command.split("&&", 1)[0] as string);
  const observation = await readObservation(observing, {
    ...result,
    startedAt,
    folder: first === "cd" ? String(folder) : "",
  });
  rmSync(scratch, { recursive: true, force: true });
  const passed = result.passed && !observation.steppedPast;
  return {
    ...withObservation({ ...result, passed }, observation),
    isPartial: manner.isExperiment && stepPast.length > 0,
  };
}

export function withObservation(result: CommandResult, observation: Observation): Observed {
  const { runners, tests } = observation;
  const failed = testsThat("failed", tests);
  const counts = {
    passed: testsThat("passed", tests).length,
    failed: failed.length,
    skipped: testsThat("skipped", tests).length,
  };
  const firstFailed = failed.slice(0, MAX_NAMED).map((test) => shortTitle(nameOf(test), 200));
  return {
    ...result,
    observation,
    tests: runners.length > 0 ? { runner: runners.join(", "), ...counts, firstFailed } : undefined,
  };
}

/** For the log, which need not hold 50,000 tests for each check. */
export function withoutObservation({ observation: _, isPartial: __, ...result }: Observed): CommandResult {
  return result;
}

export function resultOf(command: string, results: Observed[] = []): Observed | undefined {
  return results.find((result) => result.command === command);
}

/** What fails that did not before. Both lists are empty if that is known only by the exit code. */
export interface Regression {
  tests: TestResult[];
  diagnostics: Diagnostic[];
}

/** An old failure excuses only itself. Where both results are bare exit codes, nothing can be told apart. */
export function regressionIn(result: Observed, before?: Observed): Regression | undefined {
  if (result.passed) return undefined;
  const now = result.observation;
  const then = before && !before.passed ? before.observation : undefined;
  // A test that passes now has not moved, so it cannot excuse one of its name in another file.
  const mended = minus(testsThat("passed", now.tests), testsThat("passed", then?.tests ?? []), nameOf);
  const excused = minus(testsThat("failed", then?.tests ?? []), mended, nameOf);
  const tests = testsBeyond(testsThat("failed", now.tests), excused);
  // Lines move, and messages may quote their numbers.
  const diagnostics = minus(
    now.diagnostics,
    then?.diagnostics ?? [],
    ({ file, message }) => `${file} ${message.replace(/\d+/g, "")}`,
  );
  if (!then || tests.length + diagnostics.length > 0) return { tests, diagnostics };

  const isExplained = ({ tests, diagnostics, steppedPast }: Observation): boolean =>
    testsThat("failed", tests).length > 0 || (steppedPast ? steppedPast.restPassed : diagnostics.length > 0);
  const hangsNow = result.exitCode === null && before?.exitCode !== null;
  const stopsEarlier = testsRun(then.tests).length > 0 && testsRun(now.tests).length === 0;
  return hangsNow || stopsEarlier || (isExplained(then) && !isExplained(now)) ? { tests, diagnostics } : undefined;
}
