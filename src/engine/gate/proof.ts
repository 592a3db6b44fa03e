// Runs the tests against another version of the code, to see what they really test.
import { posix } from "node:path";
import { listed } from "../../platform/output.ts";
import { roleOf } from "../../project/path-kinds.ts";
import { isPerTask } from "../../project/stacks/commands.ts";
import { decode } from "../../text/bytes.ts";
import { changesBetween, commitOf } from "../git/commits.ts";
import type { TestResult } from "../results/observation.ts";
import { minus, nameOf, testsBeyond, testsRun, testsThat } from "../results/observation.ts";
import { shortTitle } from "../text.ts";
import type { Observed } from "../workspace/observed.ts";
import { resultOf } from "../workspace/observed.ts";
import type { Found } from "./evidence.ts";
import { findingsFor } from "./evidence.ts";
import type { Experiment, FileChange, GateRequest, GateTask, Line, Subject } from "./subject.ts";
import { codeIn, experiment, filesAt, placeOfTest, testsOf, withTexts } from "./subject.ts";
import type { TestLists } from "./test-runs.ts";
import { changesTests } from "./test-runs.ts";

/** How runners, compilers and mocks say that something does not exist yet. */
const IS_MISSING =
  /is not (?:a function|a constructor|defined|iterable)|Cannot read propert|(?:Cannot|Can't|could not) (?:find|resolve)|Failed to (?:load|resolve)|does not provide an export|MODULE_NOT_FOUND|\b(?:Import|ModuleNotFound|Attribute|Name|NoMethod|Syntax)Error\b|unexpected keyword|positional arguments? but|\bundefined(?:: | method| function)|UndefinedFunction|(?:Class .*|:|command) not found|(?:build|setup) failed|could not compile|COMPILATION ERROR|error TS\d+|undefined reference|must be a method|does not exist in the provided|non-existent (?:own )?property/i;
const CANNOT_LOAD = /SyntaxError|(?:build|setup|Transform) failed|error TS\d+|could not compile/;
/** An added line that can keep an old test from testing. */
const DISARMS = /^\s*(?:if .*)?return\b|\b(?:skip|mock|patch|stub)/i;
/** Rust keeps unit tests at the end of the file that they test. */
const INLINE_TESTS = /^#\[cfg\(test\)\][\s\S]*/m;

/** Only a type checker can fail one of these. */
const TYPE_ASSERTION = /\b(?:expect(?:Type|Assignable|NotAssignable|Error)\w*|assertType|assert_type)\b/;

type Diff = GateRequest & Pick<Subject, "files">;

function rustSourcesIn(files: FileChange[]): string[] {
  return files.flatMap(({ role, path }) => (role === "source" && path.endsWith(".rs") ? path : []));
}

/** The code of one commit with the tests of another. */
async function withTestsOf({ repo, files }: Diff, code: string, tests: string): Promise<string> {
  const changes = (await changesBetween(repo, code, tests)).filter(({ path }) => roleOf(decode(path)) === "test");
  const sources = await filesAt(repo, tests, rustSourcesIn(files));
  return withTexts(repo, await commitOf(repo, code, changes), [...sources.keys()], (text, path) => {
    const taken = INLINE_TESTS.exec(sources.get(path)?.text ?? "")?.[0];
    return taken ? text.replace(INLINE_TESTS, "") + taken : text;
  });
}

/** The change's files, where one that holds both code and tests counts as two. */
export async function withInlineTestsApart({ repo, commit, files }: Diff): Promise<FileChange[]> {
  const sources = await filesAt(repo, commit, rustSourcesIn(files));
  return files.flatMap((file): FileChange[] => {
    const text = sources.get(file.path)?.text ?? "";
    const at = text.search(INLINE_TESTS);
    if (at < 0) return [file];
    const start = text.slice(0, at).split("\n").length;
    const part = (isTests: boolean): FileChange => ({
      ...file,
      added: file.added.filter(({ number }) => number >= start === isTests),
      removed: file.removed.filter(({ number }) => number > start === isTests),
    });
    const tests: FileChange = { ...part(true), role: "test", status: "modified" };
    return tests.added.length + tests.removed.length > 0 ? [part(false), tests] : [file];
  });
}

/** A change of white space can be a fix, so only comments do not count. */
export function changesCode(files: FileChange[]): boolean {
  return files.some(
    ({ role, added, removed, isUnread }) =>
      role === "source" && (isUnread || codeIn([...added, ...removed]).length > 0),
  );
}

/** Whether an old test could be unhappy with the change, and has been edited so that it is not. */
function altersOldTests(files: FileChange[]): boolean {
  const isAltered = ({ role, status, added, removed, isUnread }: FileChange): boolean =>
    role === "test" &&
    status !== "added" &&
    (isUnread || removed.some(({ text }) => text.trim()) || added.some(({ text }) => DISARMS.test(text)));
  // A template or a table of data decides what the code does too.
  return files.some(isAltered) && (changesCode(files) || files.some(({ role }) => role === "other"));
}

/** Leaves out the tests that are the same in both commits, since only a flake can have failed one of those. */
function amongChanged(tests: TestResult[], files: FileChange[], { ranIn }: TestLists): TestResult[] {
  const changed = new Set(files.flatMap(({ role, path, oldPath }) => (role === "test" ? [path, oldPath] : [])));
  const changesHelper = [...changed].some((path) => !ranIn.has(path));
  return tests.filter(({ file }) => changesHelper || !file || changed.has(file));
}

/** Starts the runs that the diff alone calls for. Their results are kept, so the proof need not wait for them. */
export async function startProof(diff: Diff): Promise<void> {
  const { task, work, files, testbed } = diff;
  const run = async (code: string, tests: string, logName: string): Promise<unknown> => {
    const commands = (await testbed.commandsAt(code)).checks.filter((it) => !isPerTask(it)).map((it) => it.command);
    return experiment(diff, { commit: await withTestsOf(diff, code, tests), tests: commands, logName }, []);
  };
  if (!isExempt(task) && changesCode(files) && files.some((file) => changesTests(file, new Set())))
    await run(work.base, work.commit, "old-code");
  if (altersOldTests(files)) await run(work.commit, work.base, "old-tests");
}

/** Text from outside may call its change a refactor, but it takes a reviewer to agree. */
function isExempt({ isRefactor, isUntrusted }: GateTask): boolean {
  return isRefactor === true && !isUntrusted;
}

interface OnOldCode extends Found {
  /** They fail there, if only for want of an API. So they do run, and they do reach the change. */
  needChange?: boolean;
}

/** The old code has the old dependencies too, or a fix that is made by upgrading one would look hollow. */
export async function newTestsOnOldCode(subject: Subject, lists: TestLists): Promise<OnOldCode> {
  const { task, work, files, checked, testbed } = subject;
  const changed = files.filter((file) => changesTests(file, lists.ranIn));
  const hasNewTests = changed.length > 0 || (lists.added.length > 0 && files.some(({ role }) => role === "test"));
  if (!hasNewTests || !changesCode(files) || checked.tests.length === 0)
    return { onOldCode: "not tried", findings: [] };
  if (isExempt(task))
    return {
      onOldCode: "not tried",
      findings: [],
      notes: ["It is a refactor, so its tests need not fail on the old code."],
    };
  const tests = checked.tests.filter((command) => resultOf(command, checked.before));
  const notShown = (why: string): Found => ({
    onOldCode: "not shown",
    findings: [],
    notes: [`Not shown that the new tests need this change: ${why}.`],
  });
  const unknownToParent = tests.length < checked.tests.length;
  if (tests.length === 0) return notShown("the old code has no check to run them with");
  if (testbed.isInPlace) return { ...notShown("the checks run only in place"), onOldCode: "not tried" };

  subject.onStep?.("the new tests on the old code");
  const commit = await withTestsOf(subject, work.base, work.commit);
  const { results, failed, isWorse } = await experiment(
    subject,
    { commit, tests, logName: "old-code" },
    checked.before,
  );
  // A test that failed before, and passes now, needs the change too.
  const stillFailing = minus(testsThat("failed", testsOf(results, tests)), failed, nameOf);
  const mended = testsBeyond(stillFailing, testsThat("failed", lists.now));
  const failing = [...amongChanged(failed, files, lists), ...mended];
  const real = failing.filter(({ message = "" }) => !IS_MISSING.test(message));
  const byExitCode = results.some(
    (it) => !it.passed && !it.tests && !IS_MISSING.test(it.observation.output ?? "") && !failsToBuild(it),
  );
  if (real.length > 0 || (isWorse && byExitCode && failed.length === 0)) {
    const passing = testsThat("passed", testsOf(results, tests));
    const needless = minus(lists.added, testsBeyond(lists.added, passing), nameOf);
    return {
      onOldCode: "fail",
      needChange: true,
      notes: [
        real.length > 0
          ? `On the old code, these tests fail: ${listed(real.map(nameOf))}.`
          : "On the old code, the check fails with the new tests.",
      ],
      findings: findingsFor(needless, (test) => ({
        kind: "passes-on-old-code",
        ...placeOfTest(test, files),
        summary: `the new test "${test.name || test.file}" passes on the old code too`,
      })),
    };
  }
  if (failing.length > 0 || (isWorse && failed.length === 0))
    return { ...notShown("the old code lacks what they call, or cannot build them"), needChange: true };
  if (changed.some(({ added }) => added.some(({ text }) => TYPE_ASSERTION.test(text))))
    return notShown("some are tests of types, which running cannot fail");
  const areAllTried = !unknownToParent && results.every(({ passed, tests: counts }) => passed || counts?.failed);
  if (!areAllTried) return notShown("the old code cannot run them all");

  const first = testsRun(lists.added)[0];
  const where = first
    ? placeOfTest(first, files)
    : { file: changed[0]?.path, line: codeIn(changed[0]?.added ?? [])[0]?.number };
  const names = first ? `: ${listed(testsRun(lists.added).map(nameOf))}` : "";
  const detail =
    "Add a test that fails without your change. If the task changes no behaviour, leave the tests as they are, and say so.";
  return {
    onOldCode: "pass",
    findings: [
      {
        kind: "hollow-test",
        ...where,
        sendsBack: !task.isRefactor,
        summary: `the new tests pass without the change${names}`,
        detail,
      },
    ],
  };
}

/** The lines that an expectation was changed in, as a small diff. */
function changedExpectation(
  files: FileChange[],
  test: TestResult | undefined,
): { file?: string; line?: number; diff: string } {
  const edited = files.filter(({ role, removed }) => role === "test" && removed.length > 0);
  // Its own file, the snapshots that are named after that, or a file that its failure names.
  const own = edited.filter(
    ({ oldPath }) =>
      (test?.file && oldPath.includes(posix.basename(test.file))) || test?.message?.includes(posix.basename(oldPath)),
  );
  const file = own.find(({ oldPath }) => oldPath === test?.file) ?? own[0] ?? edited[0];
  const inStack = test?.message?.split(`${posix.basename(file?.oldPath ?? "")}:`)[1];
  const failedAt = Number.parseInt(inStack ?? "", 10) || (file?.oldPath === test?.file && test?.line) || 0;
  const distance = ({ number, oldNumber = number }: Line): number => Math.abs(oldNumber - failedAt);
  const [nearest] = (file?.removed ?? []).toSorted((a, b) => distance(a) - distance(b));
  const around = (lines: Line[] = [], sign: string): string[] =>
    lines
      .filter(({ number }) => nearest && number >= nearest.number && number < nearest.number + 8)
      .slice(0, 8)
      .map(({ text }) => `${sign} ${shortTitle(text, 200)}`);
  return {
    file: file?.path,
    line: nearest?.number,
    diff: [...around(file?.removed, "was:"), ...around(file?.added, "now:")].join("\n"),
  };
}

/** Running cannot tell an expectation that was bent to fit a bug from one that was meant to change. A reviewer must. */
export async function oldTestsOnNewCode(subject: Subject, lists: TestLists): Promise<Found> {
  const { work, files, checked, testbed } = subject;
  if (!altersOldTests(files) || checked.tests.length === 0 || testbed.isInPlace) return { findings: [] };

  subject.onStep?.("the old tests on the new code");
  const commit = await withTestsOf(subject, work.commit, work.base);
  const redBefore = checked.before.filter(({ passed }) => !passed);
  const usual = checked.results.map((result) => resultOf(result.command, redBefore) ?? result);
  const tried = await experiment(subject, { commit, tests: checked.tests, logName: "old-tests" }, usual);
  const { results } = tried;
  const failed = amongChanged(tried.failed, files, lists);
  if (!tried.isWorse || (failed.length === 0 && tried.failed.length > 0))
    return { findings: [], notes: ["The old tests pass on the new code."] };
  const output = results.find(({ passed }) => !passed)?.observation.output?.slice(-600);
  return {
    findings: findingsFor(failed.length > 0 ? failed : [undefined], (test) => {
      const { diff, ...where } = changedExpectation(files, test);
      const cause = (test?.message ?? output ?? "")
        .replace(/^\s*at .*\n?/gm, "")
        .trim()
        .slice(0, 600);
      const summary = `the old ${test ? `test "${test.name || test.file}" fails` : "tests fail"} on the new code`;
      return {
        kind: "changed-expectation",
        ...where,
        test: test && nameOf(test),
        summary,
        detail: [diff, cause].filter(Boolean).join("\n"),
      };
    }),
  };
}

/** A test runner that we do not know names files too, but not with the word that compilers use. */
function failsToBuild({ passed, observation: { output = "", diagnostics, steppedPast } }: Observed): boolean {
  const hasErrors = diagnostics.some(({ message }) => /\berror\b/i.test(message));
  return !passed && (hasErrors || steppedPast !== undefined || CANNOT_LOAD.test(output));
}

export function isBuildError({ results, failed }: Experiment): boolean {
  if (results.some(({ exitCode }) => exitCode === null)) return false;
  return failed.length > 0 ? failed.every(({ message = "" }) => CANNOT_LOAD.test(message)) : results.some(failsToBuild);
}
