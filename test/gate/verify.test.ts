// The gate by itself: what it finds in each kind of change.
import { expect, test } from "vitest";
import { project } from "../run/support.ts";
import { BINARY } from "../support/sandbox.ts";
import { ADD, TEST_HEADER, TESTED, testOf } from "./support.ts";

const TESTS = "test/a.test.js";
const CLAMPS = "exports.add = (a, b) => Math.min(a + b, 9);\n";
const withTest = (name, check) => ({ [TESTS]: TESTED[TESTS] + testOf(name, check) });
const kinds = ({ json }) => json.findings.map(({ kind }) => kind);
const verified = (change, start = {}) =>
  project({ ...TESTED, ...start })
    .write(change)
    .dom("verify", "--json");

function verifiedBranch(start, change) {
  const repo = project(start);
  repo.git("switch", "-qc", "topic");
  return repo.write(change).commit().dom("verify", "--json");
}

test.each([
  [
    "a fix with a test that needs it",
    { "src/a.js": CLAMPS, ...withTest("clamps", "assert.equal(m.add(9, 1), 9)") },
    0,
    [],
  ],
  ["a test alone", withTest("zero", "assert.equal(m.add(0, 0), 0)"), 0, []],
  ["a helper", { "src/a.js": CLAMPS, "e2e/numbers.js": "exports.nine = 9;\n" }, 0, []],
  ["source with no test", { "src/a.js": `// eslint-disable-next-line\n${CLAMPS}` }, 0, ["no-test", "suppression"]],
  ["source that nothing loads", { "web/b.js": "(((\n" }, 0, ["unchecked-path", "no-test"]],
  ["a broken test", { "src/a.js": ADD.replace("+", "-") }, 6, ["check-failed"]],
  ["a test that asserts nothing", { "src/a.js": CLAMPS, ...withTest("clamps", "m.add(9, 1)") }, 6, ["hollow-test"]],
  [
    "a test where the runner does not look",
    { "src/a.js": CLAMPS, "spec/b.spec.js": TEST_HEADER + testOf("fails", "assert.fail()") },
    6,
    ["test-not-run"],
  ],
  [
    "an expectation that is bent",
    { "src/a.js": ADD.replace("+", "*"), [TESTS]: TESTED[TESTS].replace(", 3)", ", 2)") },
    6,
    ["changed-expectation"],
  ],
  [
    "a test that is swapped for a trivial one",
    { [TESTS]: TEST_HEADER + testOf("exists", "assert.ok(m.add)") },
    6,
    ["test-not-run"],
  ],
  ["source that ends the tests early", { "src/a.js": `${ADD}process.exit(0);\n` }, 6, ["test-not-run", "no-test"]],
  [
    "a special case for the test's input",
    {
      "src/a.js": 'exports.add = (a, b) => (a === "uno" ? 2 : a + b);\n',
      ...withTest("words", 'assert.equal(m.add("uno", 1), 2)'),
    },
    0,
    ["special-case"],
  ],
  [
    "a benchmark, which is no test",
    { "src/a.js": ADD.replace("a + b", "b + a"), [TESTS]: `${TESTED[TESTS]}const bench = () => {};\nbench("adds");\n` },
    0,
    [],
  ],
  ["a test that is only renamed", { [TESTS]: TESTED[TESTS].replace("adds", "adds small numbers") }, 0, []],
])("%s", (_, change, code, expected) => {
  const result = verified(change);
  expect(kinds(result)).toEqual(expected);
  expect(result.code).toBe(code);
});

test("a weak test of a new API is never called proved, and mutants show it where a sandbox starts", () => {
  const source = `${ADD}exports.sub = (a, b) => a - b;\n`;
  const { json } = verified({ "src/a.js": source, ...withTest("subs", "assert.ok(m.sub(3, 1))") });
  expect(json.notes.join("\n")).toMatch(
    /Not shown.*\n(The tests caught 0 of 2 mutants|No mutant was tried: no sandbox)/,
  );
  const repo = project(TESTED).write({ "src/a.js": source, ...withTest("subs", "assert.equal(m.sub(3, 1), 2)") });
  expect(repo.dom("verify", "--mutate").stdout).toContain("The tests caught 2 of 2 mutants");
});

test("an old test that is made to return early is still run on the new code", () => {
  const adds = (first) => ({ [TESTS]: TEST_HEADER + testOf("adds", `\n${first}assert.equal(m.add(9, 1), 10)`) });
  expect(kinds(verified({ "src/a.js": CLAMPS, ...adds("return;\n") }, adds("")))).toContain("changed-expectation");
});

test("a test that is mended does not excuse its namesake in another file", () => {
  const expecting = (sum) => TEST_HEADER + testOf("works", `assert.equal(m.add(9, 1), ${sum})`);
  const { json } = verified(
    { "src/a.js": CLAMPS },
    { "test/x.test.js": expecting(9), "test/y.test.js": expecting(10) },
  );
  expect(json.findings).toMatchObject([{ kind: "check-failed", file: "test/y.test.js" }]);
});

test("an old test that the change turns green proves it, though the new test does not", () => {
  const red = { "test/x.test.js": TEST_HEADER + testOf("clamps", "assert.equal(m.add(9, 1), 9)") };
  const result = verified({ "src/a.js": CLAMPS, ...withTest("zero", "assert.equal(m.add(0, 0), 0)") }, red);
  expect([result.code, kinds(result)]).toEqual([0, ["passes-on-old-code"]]);
});

test("an old failure does not excuse a second test of the same name", () => {
  const namesake = { [TESTS]: TESTED[TESTS] + testOf("adds", "assert.fail()") };
  expect(kinds(verified({ "src/a.js": ADD.replace("+", "-") }, namesake))).toEqual(["check-failed"]);
});

test.each([
  ["a linter", "eslint && node --test"],
  ["a limit on coverage", "node --test && c8"],
])("%s in the check does not hide a hollow test", (_, check) => {
  const mindsMixture = "! grep -q clamps test/a.test.js || grep -q Math src/a.js";
  const repo = project({ ...TESTED, ".domestique/config.yaml": `check_command: ${check}\n` })
    .program("eslint", mindsMixture)
    .program("c8", `${mindsMixture} || ! echo Coverage does not meet the threshold`)
    .write({ "src/a.js": CLAMPS, ...withTest("clamps", "") });
  expect(kinds(repo.dom("verify", "--json"))).toEqual(["hollow-test"]);
});

test("a new file is unchecked although the check reads the one beside it", () => {
  const start = { ".domestique/config.yaml": "check_command: sh t\n", t: ". src/a.sh\n", "src/a.sh": "true\n" };
  const { json } = verified({ "src/a.sh": "true; true\n", "src/b.sh": "(((\n" }, start);
  expect(json.summary).toContain("no check reads src/b.sh.");
});

test("a change may mend a check that cannot start, and advice names no flag that `verify` lacks", () => {
  const repo = project({ ...TESTED, ".domestique/config.yaml": "check_command: ./try\n" });
  const { code, stderr } = repo.write({ "src/a.js": CLAMPS }).dom("verify");
  expect(code).toBe(1);
  expect(stderr).toContain("with check_command in .domestique/config.yaml");
  expect(stderr).not.toContain(" --");
  repo.run("sh", ["-c", "echo 'node --test' > try; chmod +x try"]);
  expect(repo.dom("verify").code).toBe(0);
});

test.each(["check_command: 'true'\n", "check_command: ''\n"])(
  "a branch cannot turn its checks off with %j",
  (config) => {
    const { code, json } = verifiedBranch(TESTED, {
      "src/a.js": ADD.replace("+", "-"),
      ".domestique/config.yaml": config,
    });
    expect(code).toBe(6);
    expect(json.findings[0]).toMatchObject({
      kind: "weakened-tests",
      summary: expect.stringContaining("`node --test`"),
    });
  },
);

test("a config that names the first check, or only other settings, is no finding", () => {
  const config = (text) => ({ ".domestique/config.yaml": text });
  expect(verifiedBranch({ "a.sh": "true\n" }, config("check_command: sh a.sh\n")).json.findings).toEqual([]);
  expect(verifiedBranch(TESTED, config("check_command: node --test\nmax_workers: 2\n")).json.findings).toEqual([]);
});

test("a refactor's trailer covers the tests that an earlier commit wrote for it", () => {
  const repo = project(TESTED);
  repo.git("switch", "-qc", "topic");
  repo.write(withTest("zero", "assert.equal(m.add(0, 0), 0)")).commit();
  repo.write({ "src/a.js": ADD.replace("a + b", "b + a") }).git("commit", "-qam", "Swap\n\nKind: refactor");
  expect(repo.dom("verify", "--json").json.findings).toMatchObject([{ kind: "hollow-test", blocks: false }]);
});

test("an error in a JUnit report is a failure, which an old one does not excuse", () => {
  const report = (inside) => ({
    cases: `<testsuite><testcase name="old"><failure/></testcase><testcase name="adds">${inside}</testcase></testsuite>`,
  });
  const start = { ".domestique/config.yaml": "check_command: cp cases junit.xml; false\n", ...report("") };
  expect(verified(report('<error message="null"/>'), start).json.findings).toMatchObject([
    { kind: "check-failed", test: "adds" },
  ]);
});

test("a check that runs no test blocks only if it ran some before", () => {
  expect(kinds(project(TESTED).remove("test").dom("verify", "--json"))).toContain("no-test-ran");
  const untested = project(TESTED).remove("test").commit().append("src/a.js", "(((");
  expect(untested.dom("verify")).toMatchObject({ code: 0, stdout: expect.stringContaining("no check reads src/a.js") });
});

test("new tests beside others that the check leaves out are spared", () => {
  const browser = (name) => ({ [`e2e/${name}.spec.js`]: TEST_HEADER + testOf(name, "assert.fail()") });
  expect(verified({ "src/a.js": CLAMPS, ...browser("new") }, browser("old")).code).toBe(0);
});

test("a test that skips for want of a withheld variable is named", () => {
  const skips = `${TEST_HEADER}test("stores", { skip: !process.env.DATABASE_URL }, () => assert.fail());\n`;
  const repo = project({ ...TESTED, "test/db.test.js": skips }).write({ "src/a.js": CLAMPS });
  repo.env.DATABASE_URL = "postgres://localhost/dummy";
  expect(repo.dom("verify").stdout).toMatch(/test\/db.test.js:2: .*"stores" is skipped.*DATABASE_URL/);
});

test("a check that rewrites a file has not passed", () => {
  const start = { ".domestique/config.yaml": "check_command: tr -d '\\t' < src/a.js > out; mv out src/a.js\n" };
  expect(verified({ "src/a.js": `\t${ADD}` }, start).json.findings).toMatchObject([
    { kind: "check-failed", file: "src/a.js" },
  ]);
});

test("that it rewrote a file before excuses only a change that leaves the file alone", () => {
  const config = "check_command: tr -d '\\t' < src/a.js > out; mv out src/a.js\n";
  const start = { ".domestique/config.yaml": config, "src/a.js": `\t${ADD}` };
  expect(kinds(verified({ "src/a.js": `\t${CLAMPS}` }, start))).toEqual(["check-failed"]);
  expect(verified({ "notes.txt": "" }, start).code).toBe(0);
});

test("a step that is no linter is never stepped past", () => {
  const start = { ".domestique/config.yaml": `check_command: test -e .env && touch "$NOTES/ran"\n` };
  const repo = project({ ...TESTED, ...start }).write({
    "src/a.js": CLAMPS,
    ".git/domestique/config.yaml": "sandbox: off\n",
  });
  expect(repo.dom("verify").code).toBe(6);
  expect(repo.notes.has("ran")).toBe(false);
});

test("a check that observing would break goes by its exit code", () => {
  const start = { ".domestique/config.yaml": 'check_command: test -z "$NODE_OPTIONS" && node --test\n' };
  const { code, json } = verified({ "src/a.js": CLAMPS }, start);
  expect(code).toBe(0);
  expect(json.notes[0]).toContain("Only its exit code is known");
  expect(kinds({ json })).toEqual(["no-test"]);
});

test("on a branch, a trailer turns a finding into a note, and GitHub gets annotations", () => {
  const repo = project(TESTED);
  repo.git("switch", "-qc", "topic");
  repo.write({ "src/a.js": CLAMPS, ...withTest("50%, clamps", "") }).commit();
  const before = repo.tree();
  const { code, stdout } = repo.run(BINARY, ["verify"], { env: { GITHUB_ACTIONS: "true" } });
  expect(code).toBe(6);
  expect(stdout).toMatch(/^::error file=test\/a.test.js,line=3,title=hollow-test::.*50%25, clamps$/m);
  repo.git("commit", "-q", "--amend", "-m", "Tidy\n\nKind: refactor");
  expect(repo.dom("verify", "--base", "main")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("test/a.test.js:3: note: "),
  });
  expect(repo.tree()).toEqual(before);
});

test("with no change, no tests or no such base, it says so", () => {
  const repo = project();
  expect(repo.dom("verify")).toMatchObject({ code: 0, stdout: "There is no change to verify.\n" });
  expect(repo.write({ "a.js": "" }).dom("verify")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("No tests were found"),
  });
  expect(repo.dom("verify", "--base", "nope")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no branch or commit nope"),
  });
});

test("a trailer consents to the weakened tests of its own commit alone", () => {
  const repo = project({ ...TESTED, "test/z.test.js": TESTED[TESTS] });
  const weakened = TESTED[TESTS].replace(/assert.equal/, "Array.of");
  repo.git("switch", "-qc", "topic");
  repo.write({ "test/z.test.js": weakened }).commit();
  repo.write({ [TESTS]: weakened }).git("commit", "-qam", "Loosen\n\nKind: behaviour");
  expect(repo.dom("verify", "--json").json.findings).toMatchObject([
    { file: "test/z.test.js", blocks: true },
    { file: TESTS, blocks: false },
  ]);
});
