// How often and in what manner commands are run on a tree, until their results can be trusted.
import type { TestResult } from "../results/observation.ts";
import { NOTHING_OBSERVED, nameOf, testsThat } from "../results/observation.ts";
import { LINTERS } from "../results/shims.ts";
import { couldNotRun } from "./command.ts";
import type { Manner, Observed } from "./observed.ts";
import { regressionIn, resultOf, withObservation } from "./observed.ts";

export interface Trial {
  commands: string[];
  /**
   * A `change` is to be judged. A `start` or a `parent` is what changes are compared with, and only the latter may be
   * known from earlier. An `experiment` is a tree that we have put together, to see what the tests make of it.
   */
  purpose: "change" | "start" | "parent" | "experiment";
  /** The results on the tree that this one was made from. */
  parent?: Observed[];
  /** The files whose coverage is wanted. */
  follow?: string[];
  unobserved?: string[];
}

/** Runs each command once. A retry has the machine to itself. */
export type RunOnce = (manners: Manner[], isRetry: boolean) => Promise<Observed[]>;

/** Runs one command again, in another manner. */
type Retry = (changes: Partial<Manner>) => Promise<Observed>;

export async function runTrial(
  { commands, purpose, parent, follow = [], unobserved = [] }: Trial,
  run: RunOnce,
  signal?: AbortSignal,
): Promise<Observed[]> {
  if (commands.length === 0) return [];
  const mannerOf = (command: string): Manner => ({
    command,
    follow,
    isObserved: !unobserved.includes(command) && !resultOf(command, parent)?.isUnobservable,
    stepPast: resultOf(command, parent)?.observation.steppedPast?.linters ?? [],
    isExperiment: purpose === "experiment",
    logSuffix: "",
  });
  const results: Observed[] = [];
  for (const first of await run(commands.map(mannerOf), false)) {
    const before = resultOf(first.command, parent);
    let retries = 0;
    const retry: Retry = async (changes) =>
      (
        await run([{ ...mannerOf(first.command), follow: [], logSuffix: `-try-${++retries + 1}`, ...changes }], true)
      )[0] as Observed;
    const isSettled = purpose === "experiment" || signal?.aborted || couldNotRun(first) || !regressionIn(first, before);
    results.push(
      isSettled ? first : await (purpose === "change" ? retryChange(first, before, retry) : retryStart(first, retry)),
    );
  }
  return results;
}

function asFlaky(first: Observed, second: Observed, tests: TestResult[]): Observed {
  const flaky = { logPath: first.logPath, tests: tests.slice(0, 10).map(nameOf) };
  if (second.observation !== NOTHING_OBSERVED) return { ...second, flaky };
  const passed = first.observation.tests.map(
    (test): TestResult => (test.status === "failed" ? { ...test, status: "passed" } : test),
  );
  // One that ended early has not run all that it should.
  const observation = tests.length > 0 ? { ...first.observation, tests: passed, diagnostics: [] } : NOTHING_OBSERVED;
  return withObservation({ ...second, flaky }, observation);
}

/**
 * A failure may be a flake, and a second run costs less than a model's attempt at a fix. It is not observed, so that
 * observing can never fail a change, unless old failures have to be told from new ones.
 */
async function retryChange(first: Observed, before: Observed | undefined, retry: Retry): Promise<Observed> {
  const isBesideOld = before?.passed === false;
  const second = await retry(isBesideOld ? {} : { isObserved: false });
  if (!regressionIn(second, before)) return asFlaky(first, second, regressionIn(first, before)?.tests ?? []);
  return first.exitCode === null && second.exitCode !== null ? second : first;
}

async function retryStart(first: Observed, retry: Retry): Promise<Observed> {
  // A second time-out would take as long again.
  if (first.exitCode === null) return first;
  const failed = testsThat("failed", first.observation.tests);
  // A linter may have kept the rest of the command from running, as in `eslint . && jest`.
  const stepped = failed.length === 0 ? await retry({ stepPast: LINTERS }) : undefined;
  if (stepped?.observation.steppedPast) return stepped;
  if (stepped?.passed) return asFlaky(first, stepped, failed);
  const plain = await retry({ isObserved: false });
  if (!plain.passed) return first;
  const again = await retry({});
  return again.passed ? asFlaky(first, again, failed) : { ...plain, isUnobservable: true };
}
