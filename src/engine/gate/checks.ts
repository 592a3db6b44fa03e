// Runs the project's commands on a commit, and compares each failure with the commit's parent.
import { listed } from "../../platform/output.ts";
import { roleOf } from "../../project/path-kinds.ts";
import type { ProjectCommand } from "../../project/stacks/commands.ts";
import { isPerTask } from "../../project/stacks/commands.ts";
import type { Diagnostic } from "../results/observation.ts";
import { nameOf } from "../results/observation.ts";
import { shortTitle } from "../text.ts";
import type { CheckRequest } from "../workspace/checker.ts";
import type { CommandResult } from "../workspace/command.ts";
import { describeCounts, describeFailure, explainFailure } from "../workspace/command.ts";
import type { Observed, Regression } from "../workspace/observed.ts";
import { regressionIn, resultOf } from "../workspace/observed.ts";
import type { StepPlace } from "../workspace/setup.ts";
import type { Testbed } from "../workspace/workspace.ts";
import type { Finding, Found } from "./evidence.ts";

export interface CheckJob {
  testbed: Testbed;
  place: StepPlace;
  commit: string;
  parent: string;
  /** The suite, in place of the checks and lints. */
  isSuite?: boolean;
  /** A task's own commands. Nothing excuses their failure. */
  verify?: string[];
  /** The change is there to turn the user's own check green, so nothing excuses that either. */
  mustPassGiven?: boolean;
  /** What the change touches. */
  paths?: string[];
  /** As an `experiment`, a failure is not tried again. */
  purpose?: "change" | "experiment";
}

export interface Checked extends Found {
  results: Observed[];
  /** The commands that run tests, and their results on the parent, where it has them too. */
  tests: string[];
  before: Observed[];
}

const MAX_EXPLAINED = 5;

const textsOf = (commands: ProjectCommand[]): string[] => commands.map(({ command }) => command);

/** Commands that were cut short have shown nothing. */
export async function runOn(
  { testbed, place }: Pick<CheckJob, "testbed" | "place">,
  request: Omit<CheckRequest, "place">,
): Promise<Observed[]> {
  const results = await testbed.results({ ...request, place });
  place.signal?.throwIfAborted();
  return results;
}

export async function runChecks(job: CheckJob): Promise<Checked> {
  const { testbed, commit, isSuite, verify = [], paths = [] } = job;
  const [own, parents] = await Promise.all([testbed.commandsAt(commit), testbed.commandsAt(job.parent)]);
  const tests = textsOf(isSuite ? own.suite : own.checks);
  const lints = isSuite ? [] : textsOf(own.lints);
  const inParent = textsOf([...parents.checks, ...parents.suite, ...parents.lints].filter((it) => !isPerTask(it)));
  const onParent = (commands: string[]): Promise<Observed[]> =>
    runOn(job, {
      commit: job.parent,
      tests: commands.filter((it) => inParent.includes(it)),
      lints: [],
      logName: "parent",
      purpose: "parent",
    });

  // The parent's check may still be running, so it is waited for first only where it is known to matter.
  const { red, redLints = [] } = testbed.baseline;
  const known = await onParent(
    [...tests, ...lints].filter((it) => redLints.includes(it) || red.some(({ command }) => command === it)),
  );
  const follow = paths.filter((path) => roleOf(path) === "source");
  const request = {
    commit,
    tests: [...new Set([...tests, ...verify])],
    lints,
    follow,
    parent: known,
    logName: isSuite ? "suite" : "check",
  };
  const results = await runOn(job, { ...request, purpose: job.purpose ?? "change" });
  const changesCode = paths.some((path) => roleOf(path) !== "docs");
  const needsParent = ({ command, passed, rewrote }: Observed): boolean =>
    !passed || rewrote !== undefined || (changesCode && tests.includes(command));
  const before = [
    ...known,
    ...(await onParent(
      results.filter((it) => !resultOf(it.command, known) && needsParent(it)).map((it) => it.command),
    )),
  ];

  const given = textsOf(own.checks.filter(({ origin }) => origin === "given"));
  const findings = results.flatMap((result) => {
    const earlier = resultOf(result.command, before);
    const isToldApart =
      earlier !== undefined && (Boolean(earlier.tests?.failed) || earlier.observation.diagnostics.length > 0);
    const mustPass =
      verify.includes(result.command) ||
      (!isSuite && given.includes(result.command) && (job.mustPassGiven || !isToldApart));
    const regression = regressionIn(result, mustPass ? undefined : earlier);
    return regression
      ? failure(result, regression, earlier)
      : [...rewriting(result, earlier, paths), ...flakiness(result)];
  });
  const gone = textsOf(parents.checks).filter((command) => !isSuite && !tests.includes(command));
  if (gone.length > 0)
    findings.push({
      kind: "weakened-tests",
      summary: `it takes away the check ${listed(gone.map((it) => `\`${it}\``))}`,
    });
  return { results, tests, before, findings };
}

export function describeDiagnostic({ file, line, message }: Diagnostic): string {
  return `${file}${line ? `:${line}` : ""}${message && `: ${message}`}`;
}

function failure(result: Observed, { tests, diagnostics }: Regression, earlier?: Observed): Finding {
  const named =
    tests.length > 0
      ? tests.map(nameOf)
      : result.observation.tests.length > 0 && !result.observation.steppedPast
        ? []
        : diagnostics.map(describeDiagnostic);
  const which = named.length > 0 ? `: ${listed([...new Set(named)].map((name) => shortTitle(name, 160)))}` : "";
  const wasSame = earlier?.passed === false && !regressionIn(result, earlier);
  const causes = tests
    .slice(0, MAX_EXPLAINED)
    .map((test) => `<test name=${JSON.stringify(nameOf(test))}>\n${test.message ?? ""}\n</test>`);
  const onlyThese =
    earlier?.passed === false && !wasSame ? " Whatever else fails there did so before this change." : "";
  const [first] = tests.length > 0 ? tests : diagnostics;
  return {
    kind: "check-failed",
    summary: `check failed: ${describeFailure({ ...result, tests: undefined })}${which}${wasSame ? ", as it did before any work" : ""}`,
    detail: [
      named.length > 0 && `These fail${which}.${onlyThese}`,
      ...causes,
      explainFailure({ ...result, tests: undefined }, tests.length > 0 ? 2000 : undefined),
    ]
      .filter(Boolean)
      .join("\n\n"),
    file: first?.file,
    line: first?.line,
    test: tests[0] && nameOf(tests[0]),
  };
}

/** A command that mends files has passed on other files than those that would land. */
function rewriting({ command, rewrote = [] }: Observed, earlier: Observed | undefined, paths: string[]): Finding[] {
  const own = rewrote.filter((path) => paths.includes(path) || !earlier?.rewrote?.includes(path));
  if (own.length === 0) return [];
  const summary = `check failed: \`${command}\` rewrites ${listed(own)}`;
  return [{ kind: "check-failed", file: own[0], summary, detail: `The ${summary}. Run it, and keep what it writes.` }];
}

function flakiness({ command, flaky, logPath }: Observed): Finding[] {
  if (!flaky) return [];
  const summary = `${flaky.tests.length > 0 ? listed(flaky.tests) : `\`${command}\``} failed, and passed on a second try`;
  return [
    { kind: "flaky-test", test: flaky.tests[0], summary, detail: `The logs are ${flaky.logPath} and ${logPath}.` },
  ];
}

/** One sentence on a command that has not kept a change from landing. */
export function describeResult(result: CommandResult, { isLint = false } = {}): string {
  const { command, passed, tests } = result;
  const known = tests
    ? ` Tests by ${tests.runner}: ${describeCounts(tests)}.`
    : isLint
      ? ""
      : " Only its exit code is known.";
  return passed
    ? `\`${command}\` passed.${known}`
    : `${describeFailure(result)}. It failed before this change too.${known}`;
}
