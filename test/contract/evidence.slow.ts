// What a session and a run each make of the gate's evidence.
import { describe, expect, test } from "vitest";
import { TESTED, testOf } from "../gate/support.ts";
import { byAttempt, launches } from "../run/support.ts";
import { BRANCH, built, DRIVERS, withPlan } from "./drivers.ts";

const CLAMP = "echo 'exports.add = (a, b) => Math.min(a + b, 9);' > src/a.js";
const addTest = (check) => `echo '${testOf("clamps", check).trim()}' >> test/a.test.js`;
const HOLLOW = `${CLAMP}; ${addTest("m.add(9, 1)")}`;
const tested = (plan, files = {}) => withPlan(plan, { files: { ...TESTED, ...files } });
const messageOf = (repo) => repo.git("log", "-1", "--format=%B", BRANCH);

describe.each(DRIVERS)("in %s", (_, drive) => {
  test("a hollow test goes back once, before any review, and that uses no attempt", () => {
    const repo = tested("- [ ] Clamp\n", {
      ".domestique/config.yaml": "check_command: node --test\nmax_attempts: 1\n",
    });
    const { code, output } = drive(repo, { worker: byAttempt(HOLLOW, addTest("assert.equal(m.add(9, 1), 9)")) });
    expect(code, output).toBe(0);
    expect(launches(repo)).toEqual(["implementer-1-1", "implementer-1-2", "reviewer-1-2"]);
    expect(repo.notes.read("implementer-1-2")).toContain("the new tests pass without the change");
    expect(repo.notes.read("reviewer-1-2")).toMatch(
      /node:test: 3 passed.*On the old code, these tests fail.*clamps.*<task>/s,
    );
  });

  test("after that it needs consent, which the commit records for `verify`", () => {
    const repo = tested("- [ ] Clamp\n");
    expect(drive(repo, { worker: byAttempt(HOLLOW, "true") }).code).toBe(0);
    expect(repo.notes.read("reviewer-1-2")).toMatch(/Pass the change only if.*pass without the change/s);
    expect(messageOf(repo)).toContain("\nKind: refactor");
    repo.git("switch", "-q", BRANCH);
    expect(repo.dom("verify").code).toBe(0);
  });

  test("a refactor's tests may pass on the old code", () => {
    const repo = tested("### Task 1: Clamp\n\nKind: refactor\n");
    expect(drive(repo, { worker: HOLLOW }).code).toBe(0);
    expect(launches(repo)).toEqual(["implementer-1-1", "reviewer-1-1"]);
  });

  test("from a red start a harmless task lands, and a breaking one is refused by name", () => {
    const repo = tested("- [ ] Harmless\n- [ ] Breaking\n", { "test/old.test.js": "throw new Error();\n" });
    const worker = `if [ $DOMESTIQUE_TASK = 1 ]; then ${CLAMP}; else echo 'exports.add = () => 0;' > src/a.js; fi`;
    expect(drive(repo, { worker }).output).toContain("exited 1: test/a.test.js: adds");
    expect(built(repo)).toEqual(["Harmless"]);
  });

  test("source that no check reads lands, and is in the headline until a later task tests it", () => {
    const repo = tested("- [ ] Web\n");
    const { code, output } = drive(repo, { worker: "mkdir web; echo 'exports.a = 1;' | tee web/a.js > web/b.js" });
    expect(code).toBe(0);
    expect(output).toContain("Finished, but web/ is unchecked");
    expect(repo.notes.read("reviewer-1-1")).toContain("no check reads web/a.js");
    expect(repo.dom("runs", "show", "--json").json.unchecked).toEqual(["web/a.js", "web/b.js"]);
    const later = drive(repo.append("plan.md", "- [ ] Test\n").commit(), {
      worker: `echo 'require("../web/a.js");' > test/web.test.js`,
    });
    expect(later.output).toContain("Finished, but web/b.js is unchecked");
  });

  test("a package that a task adds is checked", () => {
    const repo = withPlan("- [ ] Web\n", { config: "" }).program("make", "sh test.sh");
    const worker = "printf 'test:\\n\\tsh test.sh\\n' > Makefile; echo 'exit 3' > test.sh";
    expect(drive(repo, { worker }).output).toContain("`make test` exited 3");
    expect(launches(repo)).not.toContain("reviewer-1-1");
  });

  test("new source that git ignores is not left out in silence", () => {
    const repo = tested("- [ ] Parse\n", { ".gitignore": "lib/\n" });
    const { code, output } = drive(repo, { worker: `${CLAMP}; mkdir lib src/lib; touch lib/a.js src/lib/a.js` });
    expect(code).toBe(1);
    expect(output).toContain("new source that git ignores: src/lib/a.js");
  });

  test("`Verify:` lines are run by code, and one that passed before settles nothing", () => {
    const criteria = "## Acceptance\n\n- It is made.\n  Verify: `test -e made`\n- It is old. Verify: `test -e src`\n";
    const repo = tested(`# P\n\n${criteria}\n### Task 1: Make\n\nVerify: \`grep -q yes made\`\n`);
    expect(drive(repo, { worker: byAttempt("echo no > made", "echo yes > made") }).code).toBe(0);
    expect(repo.notes.read("implementer-1-2")).toContain("`grep -q yes made` exited 1");
    expect(repo.notes.read(launches(repo).at(-1))).toMatch(/^(?!.*AC-1: It).*AC-2: It/s);
    expect(repo.dom("runs", "show", "--json").json.criteria).toMatchObject([
      { passed: true, evidence: "`test -e made` exits 0." },
      { passed: true, evidence: expect.stringContaining("proves nothing") },
    ]);
  });

  test("a red start does not excuse a check that the task names under `Verify:`", () => {
    const repo = tested("### Task 1: Mend\n\nVerify: `node --test`\n", { "test/old.test.js": "throw new Error();\n" });
    drive(repo, { worker: byAttempt("touch notes.txt", "echo > test/old.test.js") });
    expect(launches(repo)).toEqual(["implementer-1-1", "implementer-1-2", "reviewer-1-2"]);
  });

  test("a flaky test is named, and both of its logs are kept", () => {
    const flaky = `const fs = require("fs"), mark = process.env.NOTES + "/failed";\nif (fs.existsSync("new") && !fs.existsSync(mark)) { fs.writeFileSync(mark, ""); throw 1; }\n`;
    const repo = tested("- [ ] Add\n", { "test/flaky.test.js": flaky }).write({
      ".git/domestique/config.yaml": "sandbox: off\n",
    });
    expect(drive(repo, { worker: "touch new" }).code).toBe(0);
    expect(repo.notes.read("reviewer-1-1")).toContain("test/flaky.test.js failed, and passed on a second try");
    const [{ detail }] = repo.dom("runs", "show", "--json").json.slices[0].evidence.findings;
    expect(detail.match(/\/\S+\.log/g).map((log) => /^not ok/m.test(repo.read(log)))).toEqual([true, false]);
  });

  test("source stays unchecked after an edit of its task that needs no change", () => {
    const repo = tested("### Task 1: Add\n\nAdd teh page.\n");
    const worker = "mkdir -p web; echo '(((' > web/page.js";
    drive(repo, { worker });
    repo.write({ "plan.md": "### Task 1: Add\n\nAdd the page.\n" }).commit();
    expect(drive(repo, { worker }).output).toContain("web/ is unchecked");
  });

  test("a suite that rewrites a tracked file has not passed", () => {
    const config = "check_command: 'true'\noracle_command: ls | wc -l | tr -d ' ' > count\n";
    const repo = withPlan("- [ ] Add\n", { config, files: { count: "4\n" } });
    const { code, output } = drive(repo);
    expect([code, output]).toEqual([1, expect.stringContaining("rewrites count")]);
  });

  test("scratch files are left out, with a word", () => {
    const repo = tested("- [ ] Add\n");
    expect(drive(repo, { worker: "touch new new.orig" }).output).toContain("left out: new.orig");
  });
});
