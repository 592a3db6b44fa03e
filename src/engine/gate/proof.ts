// Runs the tests against another version of the code, to see what they really test.
import { posix } from "node:path";
import { listed } from "../../platform/output.ts";
import { roleOf } from "../../project/path-kinds.ts";
import type { Bytes } from "../../text/bytes.ts";
import { decode } from "../../text/bytes.ts";
import { changesBetween, commitOf, fileAt } from "../git/commits.ts";
import type { TestResult } from "../results/observation.ts";
import { minus, nameOf, testsBeyond, testsRun, testsThat } from "../results/observation.ts";
import { shortTitle } from "../text.ts";
import type { Observed } from "../workspace/observed.ts";
import { resultOf } from "../workspace/observed.ts";
import type { Found } from "./evidence.ts";
import { findingsFor } from "./evidence.ts";
import type { Experiment, FileChange, Line, Subject } from "./subject.ts";
import { codeIn, experiment, placeOfTest, testsOf, withTexts } from "./subject.ts";
import type { TestLists } from "./test-runs.ts";
import { changesTests } from "./test-runs.ts";

/** How runners and compilers say that something does not exist yet. */
const IS_MISSING =
  /is not (?:a function|a constructor|defined|iterable)|Cannot read propert|(?:Cannot|Can't|could not) (?:find|resolve)|Failed to (?:load|resolve)|does not provide an export|MODULE_NOT_FOUND|\b(?:Import|ModuleNotFound|Attribute|Name|NoMethod|Syntax)Error\b|unexpected keyword|positional arguments? but|\bundefined: |(?:build|setup) failed|could not compile|COMPILATION ERROR|error TS\d+|undefined reference/i;
/** An added line that can keep an old test from testing. */
const DISARMS = /^\s*(?:if .*)?return\b|\b(?:skip|mock|patch|stub)/i;
/** Rust keeps unit tests at the end of the file that they test. */
const INLINE_TESTS = /^#\[cfg\(test\)\][\s\S]*/m;

/** The code of one commit with the tests of another. `paths` are the test files to take. */
async function withTestsOf({ repo, files }: Subject, code: string, tests: string, paths: string[]): Promise<string> {
  const wanted = new Set(paths);
  const commit = await commitOf(
    repo,
    code,
    (await changesBetween(repo, code, tests)).filter(({ path }) => wanted.has(decode(path))),
  );
  const inline = new Map<string, (text: Bytes) => Bytes>();
  for (const { path } of files.filter((it) => it.role === "source" && it.path.endsWith(".rs"))) {
    const taken = INLINE_TESTS.exec((await fileAt(repo, tests, path))?.text ?? "")?.[0];
    if (taken) inline.set(path, (text) => text.replace(INLINE_TESTS, "") + taken);
  }
  return withTexts(repo, commit, inline);
}

/** The lines of a file's change that are in its tests. */
async function inlineTestLines(
  { repo, commit }: Subject,
  file: FileChange,
): Promise<Pick<FileChange, "added" | "removed">> {
  const text =
    file.role === "source" && file.path.endsWith(".rs") ? ((await fileAt(repo, commit, file.path))?.text ?? "") : "";
  const at = text.search(INLINE_TESTS);
  const start = at < 0 ? Number.POSITIVE_INFINITY : text.slice(0, at).split("\n").length;
  return {
    added: file.added.filter(({ number }) => number >= start),
    removed: file.removed.filter(({ number }) => number > start),
  };
}

/** The change's files, where one that holds both code and tests counts as two. */
export async function withInlineTestsApart(subject: Subject): Promise<FileChange[]> {
  const parts = await Promise.all(
    subject.files.map(async (file): Promise<FileChange[]> => {
      const { added, removed } = await inlineTestLines(subject, file);
      if (added.length + removed.length === 0) return [file];
      const code = {
        ...file,
        added: file.added.filter((it) => !added.includes(it)),
        removed: file.removed.filter((it) => !removed.includes(it)),
      };
      return [code, { ...file, role: "test", status: "modified", added, removed }];
    }),
  );
  return parts.flat();
}

/** A change of white space can be a fix, so only comments do not count. */
export function changesCode(files: FileChange[]): boolean {
  return files.some(
    ({ role, added, removed, isUnread }) =>
      role === "source" && (isUnread || codeIn([...added, ...removed]).length > 0),
  );
}

function testFilesOf(files: FileChange[]): string[] {
  return files.flatMap(({ path, oldPath }) => [path, oldPath]).filter((path) => roleOf(path) === "test");
}

/** The old code has the old dependencies too, or a fix that is made by upgrading one would look hollow. */
export async function newTestsOnOldCode(subject: Subject, lists: TestLists): Promise<Found> {
  const { task, work, files, checked, testbed } = subject;
  const changed = files.filter((file) => changesTests(file, lists.ranIn));
  const hasNewTests = changed.length > 0 || (lists.added.length > 0 && files.some(({ role }) => role === "test"));
  if (!hasNewTests || !changesCode(files) || checked.tests.length === 0)
    return { onOldCode: "not tried", findings: [] };
  if (task.isRefactor)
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
  const commit = await withTestsOf(subject, work.base, work.commit, testFilesOf(files));
  const { results, failed, isWorse } = await experiment(
    subject,
    { commit, tests, logName: "old-code" },
    checked.before,
  );
  // A test that failed before, and passes now, needs the change too.
  const mended = testsBeyond(testsThat("failed", testsOf(results, tests)), testsThat("failed", lists.now));
  const real = [...new Set([...failed, ...mended])].filter(({ message = "" }) => !IS_MISSING.test(message));
  const byExitCode = results.some(
    ({ passed, tests: counts, observation: { output = "", diagnostics } }) =>
      !passed && !counts && !IS_MISSING.test(output) && diagnostics.length === 0,
  );
  if (real.length > 0 || (isWorse && byExitCode && failed.length === 0)) {
    const passing = testsThat("passed", testsOf(results, tests));
    const needless = minus(lists.added, testsBeyond(lists.added, passing), nameOf);
    return {
      onOldCode: "fail",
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
  if (isWorse || mended.length > 0) return notShown("the old code lacks what they call, or cannot build them");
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
        sendsBack: true,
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
  const own = edited.filter(
    ({ oldPath }) => oldPath === test?.file || test?.message?.includes(posix.basename(oldPath)),
  );
  const [file] = own.length > 0 ? own : edited;
  const distance = ({ number }: Line): number =>
    own.length > 0 && test?.line ? (number >= test.line ? number - test.line : 1e6) : number;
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
export async function oldTestsOnNewCode(subject: Subject): Promise<Found> {
  const { work, files, checked, testbed } = subject;
  const isAltered = ({ role, status, added, removed, isUnread }: FileChange): boolean =>
    role === "test" &&
    status !== "added" &&
    (isUnread || removed.some(({ text }) => text.trim()) || added.some(({ text }) => DISARMS.test(text)));
  const altered = files.filter(isAltered);
  if (altered.length === 0 || !changesCode(files) || checked.tests.length === 0 || testbed.isInPlace)
    return { findings: [] };

  subject.onStep?.("the old tests on the new code");
  const commit = await withTestsOf(subject, work.commit, work.base, testFilesOf(files));
  const usual = checked.results.map((result) =>
    resultOf(result.command, checked.before)?.passed === false
      ? (resultOf(result.command, checked.before) as Observed)
      : result,
  );
  const { failed, isWorse, results } = await experiment(
    subject,
    { commit, tests: checked.tests, logName: "old-tests" },
    usual,
  );
  if (!isWorse) return { findings: [], notes: ["The old tests pass on the new code."] };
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

export function isBuildError({ results, failed }: Experiment): boolean {
  const timedOut = results.some(({ exitCode }) => exitCode === null);
  const isOfLoading = ({ message = "" }: TestResult): boolean =>
    /SyntaxError|(?:build|setup) failed|error TS\d+|Transform failed/.test(message);
  if (failed.length > 0 || timedOut) return !timedOut && failed.every(isOfLoading);
  return results.some(
    ({ passed, observation: { output = "", diagnostics } }) =>
      !passed && (diagnostics.length > 0 || /SyntaxError|could not compile/.test(output)),
  );
}
