// A session and a run hold the same rules, so each scenario goes through both.
import { describe, expect, test } from "vitest";
import { byAttempt, fail, launches, PASS, withNotes } from "../run/support.ts";
import { BRANCH, BUILD, built, DRIVERS, onBranch, once, userEdits, withPlan } from "./drivers.ts";

const PLAN = "# P\n\n### Task 1: One\n\nMake one.\n\n- [ ] works\n\n### Task 2: Two\n\nMake two.\n\n- [ ] works\n";
const BOXES = "- [ ] One\n- [ ] Two\n";
const WITH_CRITERIA = PLAN.replace("### Task 1", "## Acceptance\n\n- It is polished.\n\n### Task 1");
const workers = (repo) => launches(repo).filter((name) => name.startsWith("implementer"));

describe.each(DRIVERS)("in %s", (driver, drive) => {
  test("each task is checked, reviewed and committed with its tick, and `runs` has the record", () => {
    const repo = withPlan(PLAN);
    const { code, output } = drive(repo);
    expect(code, output).toBe(0);
    expect(output).toContain("Finished");
    expect(launches(repo)).toEqual(["implementer-1-1", "reviewer-1-1", "implementer-2-1", "reviewer-2-1"]);
    expect(built(repo)).toEqual(["One", "Two"]);
    expect(onBranch(repo, "plan.md")).toBe(PLAN.replaceAll("[ ]", "[x]"));
    expect(repo.dom("runs").stdout).toMatch(/plan +finished +2\/2/);
    expect(repo.read(".git/domestique-runs/plan/report.md")).toMatch(/\| 2: Two \| landed \| \w{7} \| +\| PASS/);
  });

  describe("attempts", () => {
    const ALWAYS_BREAKS = `${BUILD}; touch broken`;

    test("a failed check and a failed review use up the same two", () => {
      const repo = withPlan(PLAN);
      const { code } = drive(repo, { worker: byAttempt(ALWAYS_BREAKS, "rm broken"), review: fail("no") });
      expect(code).toBe(1);
      expect(launches(repo)).toEqual(["implementer-1-1", "implementer-1-2", "reviewer-1-2"]);
      expect(repo.dom("runs", "show", "--json").json.slices[0].state).toBe("rejected");
    });

    test("max_attempts gives more", () => {
      const repo = withPlan(PLAN, { config: "check_command: test ! -e broken\nmax_attempts: 4\n" });
      expect(drive(repo, { worker: ALWAYS_BREAKS }).code).toBe(1);
      expect(workers(repo)).toHaveLength(4);
    });
  });

  test("a check that was red at the start is excused until it first passes, and no longer", () => {
    const plan = `${BOXES}- [ ] Three\n- [ ] Four\n`;
    const repo = withPlan(plan, { config: "", files: { Makefile: "test:\n\t@test ! -e broken\n", broken: "" } });
    repo.program("make", "test ! -e broken");
    const worker = `${BUILD}; case $DOMESTIQUE_TASK in 2) rm broken;; 3) touch broken;; esac`;
    expect(drive(repo, { worker }).code).toBe(1);
    expect(built(repo)).toEqual(["One", "Two"]);
    expect(repo.notes.read("reviewer-1-1")).toContain("It failed before this change too");
  });

  describe("acceptance criteria", () => {
    const judgedBy = (script) => `if [ $DOMESTIQUE_ROLE = evaluator ]; then ${script}; else ${PASS}; fi`;

    test("are judged at the end, and what fails is repaired", () => {
      const repo = withPlan(WITH_CRITERIA);
      const { code, output } = drive(repo, {
        review: judgedBy(`if [ -e Meet.txt ]; then ${PASS}; else ${fail("dull")}; fi`),
      });
      expect(code, output).toBe(0);
      expect(repo.notes.read("implementer-repair-round-2-1")).toMatch(/AC-1: It is polished.*dull/);
      expect(built(repo)).toEqual(["One", "Two", "Fix what the acceptance criteria found"]);
    });

    test("that never hold end the plan after three rounds", () => {
      const { code, output } = drive(withPlan(WITH_CRITERIA), { review: judgedBy(fail("dull")) });
      expect(code).toBe(1);
      expect(output).toContain("AC-1 still failed after 3 rounds");
    });
  });

  describe.each([
    ["tracked", true],
    ["untracked", false],
  ])("the user edits a plan that is %s", (_, tracked) => {
    const titles = (repo) => built(repo).filter((title) => !title.includes("ticks"));

    test("a box put at the top while a task is in flight is built, and no other is built twice", () => {
      const repo = withPlan(BOXES, { tracked });
      const { code, output } = drive(repo, { worker: `${BUILD}; ${once(userEdits("1s/^/- [ ] Zero\\n/"))}` });
      expect(code, output).toBe(0);
      // A session has one checkout, which holds the task in flight. A run can keep that waiting.
      expect(titles(repo)).toEqual(driver === "a run" ? ["Zero", "One", "Two"] : ["One", "Zero", "Two"]);
    });

    test("a later task's new text is what its worker gets, and one that is appended is built", () => {
      const repo = withPlan(PLAN, { tracked });
      const edit = userEdits("s/Make two/Make a pair/; $s/$/\\n\\n### Task 3: Three/");
      const { code, output } = drive(repo, { worker: `${BUILD}; ${once(edit)}` });
      expect(code, output).toBe(0);
      expect(repo.notes.read("implementer-2-1")).toContain("Make a pair");
      expect(titles(repo)).toEqual(["One", "Two", "Three"]);
    });

    test("the task in flight is not reviewed on its old text, and goes on from its files", () => {
      const repo = withPlan(PLAN, { tracked });
      expect(drive(repo, { worker: `${BUILD}; ${once(userEdits("s/Make one/Make a unit/"))}` }).code).toBe(0);
      expect(
        launches(repo)
          .map((name) => name.slice(0, -2))
          .slice(0, 3),
      ).toEqual(["implementer-1", "implementer-1", "reviewer-1"]);
      expect(onBranch(repo, "One.txt")).toBe("built\nbuilt\n");
    });

    test("a task that is taken out is not built", () => {
      const repo = withPlan(BOXES, { tracked });
      expect(drive(repo, { worker: `${BUILD}; ${userEdits("/Two/d")}` }).code).toBe(0);
      expect(titles(repo)).toEqual(["One"]);
    });
  });

  describe("between two times", () => {
    function afterFirstTime(plan = PLAN) {
      const repo = withPlan(plan, { tracked: false });
      expect(drive(repo).code).toBe(0);
      repo.notes.remove("launches");
      return repo;
    }

    test("new numbers, a new order and other white space cost nothing", () => {
      const repo = afterFirstTime();
      repo.write({
        "plan.md":
          "# P\r\n### Task 7: Two\r\nMake   two.\r\n* [ ] works\r\n### Task 8: One\r\nMake\r\none.\r\n- [x] works",
      });
      expect(drive(repo).code).toBe(0);
      expect(launches(repo)).toEqual([]);
    });

    test("only a new task is built, also beside one with the same words", () => {
      const repo = afterFirstTime("- [ ] One\n- [ ] Test\n");
      repo.write({ "plan.md": `- [ ] Zero\n- [ ] Test\n${repo.read("plan.md")}` });
      expect(drive(repo).code).toBe(0);
      expect(workers(repo)).toEqual(["implementer-1-1", "implementer-2-1"]);
      expect(repo.read("plan.md")).not.toContain("[ ]");
    });

    test("a landed task that is reworded goes on from its work, and may need no change", () => {
      const repo = afterFirstTime().edit("plan.md", "Make one", "Make just one");
      const { code, output } = drive(repo, { worker: "test -e One.txt" });
      expect(code, output).toBe(0);
      expect(launches(repo)).toEqual(["implementer-1-1", "reviewer-1-1"]);
      expect(repo.notes.read("implementer-1-1")).toMatch(/Make just one.*may be in place/s);
    });

    test("a task that was reverted is not done, until it is reworded and built again", () => {
      const repo = afterFirstTime();
      repo.git("switch", "-q", BRANCH);
      repo.git("revert", "--no-edit", "HEAD^");
      repo.git("switch", "-q", "main");
      const { code, output } = drive(repo);
      expect(code).toBe(1);
      expect(output).toMatch(/1: it was reverted by \w{7}/);
      expect(launches(repo)).toEqual([]);
      expect(drive(repo.edit("plan.md", "Make one", "Make one, well")).code).toBe(0);
      expect(onBranch(repo, "One.txt")).toBe("built\n");
    });

    test("our ticks do not outlast the branch", () => {
      const repo = afterFirstTime();
      repo.git("branch", "-D", BRANCH);
      expect(drive(repo).code).toBe(0);
      expect(built(repo)).toEqual(["One", "Two"]);
    });

    test.each([
      [
        "a squash",
        `git merge --squash ${BRANCH} && git commit -m all && echo more >> One.txt && git commit -am more && git branch -D ${BRANCH}`,
      ],
      ["a rebase", `git commit --allow-empty -m later && git rebase main ${BRANCH} && git switch main`],
    ])("they do outlast %s", (_, script) => {
      const repo = afterFirstTime();
      expect(repo.run("sh", ["-c", script]).code).toBe(0);
      expect(drive(repo).code).toBe(0);
      expect(launches(repo)).toEqual([]);
    });
  });

  describe("ticks in a tracked plan", () => {
    const TICKS_ALL = "sed 's/\\[ \\]/[x]/' plan.md > ticked; mv ticked plan.md";

    test("an agent's count for nothing", () => {
      const repo = withPlan(PLAN);
      const worker = `${TICKS_ALL}; test $DOMESTIQUE_TASK = 2 || { ${BUILD}; }`;
      const { code, output } = drive(repo, { worker });
      expect(code).toBe(1);
      expect(output).toContain("empty change");
      expect(onBranch(repo, "plan.md")).toBe(PLAN.replace("[ ]", "[x]"));
    });

    test("a fresh clone goes on from the remote's branch", () => {
      const repo = withPlan(BOXES);
      expect(drive(repo, { worker: `test $DOMESTIQUE_TASK = 2 || { ${BUILD}; }` }).code).toBe(1);
      repo.git("switch", "-q", "main");
      repo.git("clone", "-q", ".", "../clone");
      const clone = withNotes(repo.at("../clone"));
      clone.notes.remove("launches");
      expect(drive(clone).code).toBe(0);
      expect(workers(clone)).toEqual(["implementer-2-1"]);
      expect(clone.run("git", ["push", "-q", "origin", BRANCH]).code).toBe(0);
    });

    test.each(DRIVERS)("what %s did in another clone stays done when the plan gains a task", (_, earlier) => {
      const repo = withPlan(BOXES);
      earlier(repo);
      repo.git("clone", "-q", ".", "../clone");
      const clone = withNotes(repo.at("../clone")).append("plan.md", "- [ ] Three\n").commit();
      clone.notes.remove("launches");
      expect(drive(clone).code).toBe(0);
      expect(workers(clone)).toEqual(["implementer-3-1"]);
      expect(onBranch(clone, "plan.md")).not.toContain("[ ]");
    });

    test("one that the user commits on the plan's branch holds, also through a merge", () => {
      const repo = withPlan(BOXES);
      repo.git("switch", "-qc", BRANCH);
      repo.edit("plan.md", "[ ] Two", "[x] Two").commit().git("switch", "-q", "main");
      repo.append("plan.md", "- [ ] Three\n").commit();
      expect(drive(repo).code).toBe(0);
      expect(workers(repo)).toEqual(["implementer-1-1", "implementer-3-1"]);
      expect(onBranch(repo, "plan.md")).not.toContain("[ ]");
    });
  });

  test("an open box that is in no task is named", () => {
    const { code, output } = drive(withPlan(`${PLAN}\n## Rollout\n\n- [ ] Tell support\n`));
    expect(code).toBe(0);
    expect(output).toMatch(/in no task.*line 17: .*Tell support/s);
  });

  test("a brief lists the tasks still to come, and a user who signs off has that in each commit", () => {
    const repo = withPlan(PLAN);
    repo.git("config", "format.signOff", "true");
    expect(drive(repo).code).toBe(0);
    expect(repo.notes.read("implementer-1-1")).toMatch(/still to come:\s+- Two/);
    expect(repo.git("log", "-1", "--format=%(trailers:key=Signed-off-by)", BRANCH)).toMatch(/^Signed-off-by: .*>$/);
  });

  test.each([
    ["a file that git ignores", "touch made.ignored", "made.ignored"],
    ["an untracked file of the user's", "true", "mine.txt"],
  ])("a change that needs %s does not land", (_, script, needed) => {
    const files = { ".gitignore": "*.ignored\n" };
    const config = `check_command: test ! -e One.txt || cat ${needed}\n`;
    const repo = withPlan(BOXES, { files, config }).write({ "mine.txt": "mine\n" });
    const { code, output } = drive(repo, { worker: `${BUILD}; ${script}` });
    expect(code).toBe(1);
    expect(output).toContain(needed);
    expect(launches(repo)).toEqual(["implementer-1-1", "implementer-1-2"]);
  });

  test("uncommitted work that an agent wipes is reported, with the commands that restore it", () => {
    const repo = withPlan(BOXES).append("a/one.txt", "staged\n");
    repo.git("add", "a");
    repo.write({ "a/one.txt": "one\nmine\n", "new/draft.txt": "draft\n" });
    const { code, output } = drive(repo, {
      worker: `git -C "$REPO" read-tree --reset -u HEAD; git -C "$REPO" clean -fdq; ${BUILD}`,
    });
    expect(code).toBe(1);
    expect(output).toMatch(/overwritten or deleted.*a\/one.txt/);
    repo.run("sh", ["-c", output.match(/^ *(?:mkdir|cp|git -C) .*/gm).join("\n")]);
    expect([repo.read("a/one.txt"), repo.read("new/draft.txt")]).toEqual(["one\nmine\n", "draft\n"]);
    expect(repo.git("show", ":a/one.txt")).toBe("one\nstaged");
  });

  test("a box that the user ticked is done", () => {
    const repo = withPlan(BOXES.replace("[ ]", "[x]"));
    expect(drive(repo).code).toBe(0);
    expect(built(repo)).toEqual(["Two"]);
  });

  test("a file that the user's rules deny to agents is in no reviewer's brief, under any name", () => {
    const settings = JSON.stringify({ permissions: { deny: ["Read(./private/**)"] } });
    const repo = withPlan("- [ ] One\n", {
      files: { ".claude/settings.json": settings, "private/old": "1\n2\nOLD-MARK\n4\n" },
    });
    const worker = `${BUILD}; echo NEW-MARK > private/new; mv private/old moved; echo 5 >> moved`;
    expect(drive(repo, { worker }).code).toBe(0);
    expect(repo.notes.read("reviewer-1-1")).toMatch(/private\/new \(added, \+1 -0; withheld.*\+built/s);
    expect(repo.notes.read("reviewer-1-1")).not.toContain("MARK");
  });
});

test.each([DRIVERS, DRIVERS.toReversed()])("what %j began, the other driver finishes", ([, first], [, second]) => {
  const repo = withPlan("- [ ] One\n", { tracked: false });
  expect(first(repo).code).toBe(0);
  expect(second(repo.append("plan.md", "- [ ] Two\n")).code).toBe(0);
  expect(built(repo)).toEqual(["One", "Two"]);
  expect(workers(repo)).toHaveLength(2);
});

test.each(DRIVERS)("in %s, our tick does not stand for a task that was rewritten, title and all", (_, drive) => {
  const repo = withPlan(BOXES, { tracked: false });
  drive(repo);
  repo.write({ "plan.md": repo.read("plan.md").replace("Two", "Three") });
  expect(drive(repo).code).toBe(0);
  expect(built(repo)).toEqual(["One", "Two", "Three"]);
});
