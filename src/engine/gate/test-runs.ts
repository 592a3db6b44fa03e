// Which tests ran: none at all, fewer than before, not the new ones, or not those that need a withheld variable.
import { posix } from "node:path";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { isKind, roleOf } from "../../project/path-kinds.ts";
import type { TestResult } from "../results/observation.ts";
import { testsBeyond, testsRun, testsThat } from "../results/observation.ts";
import type { Checked } from "./checks.ts";
import { ASSERTION, TEST_CASE } from "./concerns.ts";
import type { Finding, Found } from "./evidence.ts";
import { findingsFor } from "./evidence.ts";
import type { FileChange, GateRequest, Line, Subject } from "./subject.ts";
import { codeIn, placeOfTest, probe, testsOf } from "./subject.ts";

const NAMED_AS_TEST = /(?:^|[._-])(?:tests?|spec)\.\w+$|^test[_-]|Tests?\.\w+$/;

/** Tests of types, which a lint runs if anything does. */
const OF_TYPES = /\.(?:(?:test|spec)-d|tst)\.\w+$/;
/** It lies among the tests, and no check runs it. */
const BENCHMARK = /^func Benchmark\w*\(|#\[bench\]|^\s*bench\(/gm;
const TITLE_OR_WORD = /(?<=\(\s*(["'`])).*?(?=\1)|\w+|\S/g;
/** A file that these do not name is probed. */
const MAX_PLACED = 200;

function countIn(lines: Line[], pattern: RegExp): number {
  return (
    codeIn(lines)
      .map(({ text }) => text)
      .join("\n")
      .match(pattern)?.length ?? 0
  );
}

/** Whether the change gives a file tests, or changes those that it has. A helper has none of its own. */
export function changesTests({ path, role, status, added }: FileChange, ranIn: Set<string | undefined>): boolean {
  if (role !== "test" || !isKind("code", path) || isKind("testData", path) || codeIn(added).length === 0) return false;
  if (countIn(added, BENCHMARK) > 0 && countIn(added, TEST_CASE) === 0 && countIn(added, ASSERTION) === 0) return false;
  const asserts =
    status === "added" &&
    countIn(added, ASSERTION) > 0 &&
    !/\bexports?\b|^def |^func /m.test(added.map(({ text }) => text).join("\n"));
  return (
    ranIn.has(path) ||
    NAMED_AS_TEST.test(posix.basename(path)) ||
    countIn(added, TEST_CASE) > 0 ||
    asserts ||
    (status === "modified" && countIn(added, ASSERTION) > 0)
  );
}

export interface TestLists {
  now: TestResult[];
  before: TestResult[];
  /** Those that the parent lacks. */
  added: TestResult[];
  ranIn: Set<string | undefined>;
}

export function testListsOf({ results, before: onParent, tests }: Checked): TestLists {
  const [now, before] = [testsOf(results, tests), testsOf(onParent, tests)];
  return { now, before, added: testsBeyond(now, before), ranIn: new Set(now.map(({ file }) => file)) };
}

/** What differs in each line of the tests that has one word or title changed, and is followed by an old line. */
function rewordingsIn(files: FileChange[]): [from: string, to: string][] {
  return files.flatMap(({ role, added, removed }) => {
    const texts = new Map(role === "test" ? added.map(({ number, text }) => [number, text]) : []);
    return removed.flatMap(({ number, text }) => {
      const [from = [], to = []] = [text, texts.get(number) ?? ""].map((it) => it.match(TITLE_OR_WORD) ?? []);
      const differing = from.flatMap((word, at): [string, string][] => (word === to[at] ? [] : [[word, to[at] ?? ""]]));
      return from.length === to.length && differing.length === 1 && !texts.has(number + 1) ? differing : [];
    });
  });
}

/** Tests that ran on the parent, and do not now. */
export async function stoppedTests(subject: Subject, { now, before, added, ranIn }: TestLists): Promise<Finding[]> {
  const { checked, files, testbed } = subject;
  const silent = checked.results.filter(
    ({ command, observation, flaky }) =>
      !flaky && testsRun(observation.tests).length === 0 && testsRun(testsOf(checked.before, [command])).length > 0,
  );
  for (const { command, tests: counts } of silent) {
    const testFiles = [...new Set(testsOf(checked.before, [command]).flatMap(({ file }) => file ?? []))].slice(0, 20);
    // It may have moved to a runner that we do not know.
    const stillReads =
      !counts &&
      !testbed.isInPlace &&
      testFiles.length > 0 &&
      (await probe(subject, [command], checked.results, testFiles));
    if (!stillReads)
      return [
        {
          kind: "no-test-ran",
          summary: `\`${command}\` ran no test, and ran ${testsRun(testsOf(checked.before, [command])).length} before this change`,
        },
      ];
  }
  const comparable = checked.results
    .filter(({ observation }) => observation.tests.length > 0)
    .map(({ command }) => command);
  const gone = testsBeyond(testsRun(testsOf(checked.before, comparable)), testsRun(now));
  // A name that holds a time or a random number is new on each run.
  const named = (tests: TestResult[]): number => testsRun(tests).filter(({ name }) => name).length;
  const areAllReplaced = named(now) >= named(before) && testsRun(now).length >= testsRun(before).length;
  const mayHaveGone = (test: TestResult): boolean =>
    !areAllReplaced || files.some(({ role, oldPath }) => role === "test" && oldPath === (test.file ?? oldPath));
  const newNames = new Set(testsRun(added).map(({ name }) => name));
  const rewordings = gone.length > 0 ? rewordingsIn(files) : [];
  // A file that was one test by itself may have named ones now.
  const isRenamed = ({ name, file }: TestResult): boolean =>
    name ? rewordings.some(([from, to]) => newNames.has(name.replace(from, () => to))) : ranIn.has(file);
  return findingsFor(
    gone.filter((test) => mayHaveGone(test) && !isRenamed(test)),
    (test) => ({
      kind: "test-not-run",
      ...placeOfTest(test, files),
      summary: `the test "${test.name || test.file}" no longer runs`,
    }),
  );
}

/** New tests that the check leaves out, unless it leaves out those beside them too, as it may a folder of browser tests. */
export async function newTestsNotRun(
  subject: Subject,
  { now, added, ranIn }: TestLists,
  isShown: boolean,
): Promise<Found & { areAllLeftOut: boolean }> {
  const { repo, work, files, checked, testbed } = subject;
  const gainsTests = (file: FileChange): boolean =>
    changesTests(file, ranIn) &&
    !OF_TYPES.test(file.path) &&
    (file.status === "added" || countIn(file.added, TEST_CASE) > countIn(file.removed, TEST_CASE));
  const candidates = files.filter(gainsTests);
  const named = new Set(added.slice(0, MAX_PLACED).map((test) => placeOfTest(test, candidates).file));
  const isOnlyTestFile = files.filter((file) => changesTests(file, ranIn)).length === 1;
  const hasNoNewTest = now.length > 0 && added.length === 0;
  const isRead = (paths: string[]): Promise<boolean> => probe(subject, checked.tests, checked.results, paths);
  const notRun: FileChange[] = [];
  let leftOut = 0;
  for (const file of candidates.filter(({ path }) => !named.has(path) && !ranIn.has(path)).slice(0, 5)) {
    if (testbed.isInPlace || checked.tests.length === 0 || (isShown && isOnlyTestFile)) break;
    if (!(hasNoNewTest && file.status === "added") && (await isRead([file.path]))) continue;
    const folder = posix.dirname(file.path);
    const beside = nulSeparated(
      await gitAsync(repo.top, ["--literal-pathspecs", "ls-tree", "-z", "--name-only", work.base, "--", `${folder}/`]),
    );
    const endingOf = (path: string): string =>
      posix
        .basename(path)
        .replace(/^test_.*\./, "test_.")
        .replace(/^.*?(?=(?:[._-](?:tests?|spec|e2e))*\.\w+$)(?<!^test_)/, "");
    const alike = beside.filter(
      (path) =>
        roleOf(path) === "test" &&
        endingOf(path) === endingOf(file.path) &&
        !/helper|util|setup|support|__init__|conftest/i.test(posix.basename(path)),
    );
    const isLeftOutToo =
      alike.length > 0 && !alike.some((path) => ranIn.has(path)) && !(await isRead(alike.slice(0, 20)));
    if (isLeftOutToo) leftOut++;
    else notRun.push(file);
  }
  const advice = "Put it where the project's own test command finds it, under a name that it takes.";
  const findings = [
    ...notRun.map(
      ({ path }): Finding => ({
        kind: "test-not-run",
        file: path,
        line: 1,
        sendsBack: true,
        summary: `the check never runs the new tests in ${path}`,
        detail: advice,
      }),
    ),
    ...findingsFor(testsThat("skipped", added), (test) => ({
      kind: "test-not-run",
      ...placeOfTest(test, files),
      sendsBack: true,
      summary: `the new test "${test.name}" is skipped`,
    })),
  ];
  return { findings, areAllLeftOut: leftOut > 0 && leftOut === candidates.length };
}

/** It is never run again with the variable, which may open a real database. */
export async function skippedForVariables(
  { repo, commit, testbed }: Pick<GateRequest, "repo" | "commit" | "testbed">,
  tests: TestResult[],
): Promise<Finding[]> {
  const skipped = testsThat("skipped", tests);
  if (skipped.length === 0 || testbed.withheld.length === 0) return [];
  const args = ["grep", "--no-color", "-zoIwF", ...testbed.withheld.flatMap((name) => ["-e", name]), commit];
  const mentions = [
    ...(await gitAsync(repo.top, args, { allow: [1] })).matchAll(/:([^\0]+)\0(?:\d+\0)*(.*)\n/g),
  ].filter(([, path = ""]) => roleOf(path) === "test");
  const found = skipped.flatMap((test) => {
    const inReason = testbed.withheld.find((name) => test.message?.includes(name));
    const variable = inReason ?? mentions.find(([, path]) => path === (test.file ?? path))?.[2];
    return variable ? { test, variable } : [];
  });
  return findingsFor(found, ({ test, variable }) => ({
    kind: "skipped-test",
    ...placeOfTest(test, []),
    summary: `the test "${test.name || test.file}" is skipped, perhaps as the sandbox withholds ${variable}`,
    detail: `To run it, pass --pass-env ${variable}.`,
  }));
}
