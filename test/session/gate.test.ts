import { expect, test } from "vitest";
import { folder, repo } from "../support/sandbox.ts";
import { briefOf, committed, complete, PLAN, pass, planned, task } from "./support.ts";

const REJECTION = "NEEDS-WORK\nFindings:\n- en.txt:1: it lacks `touch pwned` and a comma\n";

test("a plan is done in three calls a task, with one commit each on its own branch", () => {
  const project = planned();
  const main = project.git("rev-parse", "main");

  const brief = briefOf(project, task(project, "next plan.md"));
  expect(brief).toContain("en.txt says hello");
  expect(brief).toContain("Say hello in two languages.");
  project.write({ "en.txt": "hello\n" });
  expect(briefOf(project, task(project, "review"))).toContain("+hello");
  expect(pass(project).stdout).toContain("Next: run `domestique task next`.");
  expect(committed(project)).toEqual(["en.txt", "plan.md"]);
  expect(project.git("log", "-1", "--format=%B")).toMatch(
    /^greet in English\n\nWrite en.txt.\n\nPart of "Greetings".$/i,
  );

  expect(task(project, "next").stdout).toContain("Task 2: Greet in French");
  complete(project, { "fr.txt": "bonjour\n" });
  expect(briefOf(project, task(project, "next"))).toContain("AC-1: Both greetings exist.");
  expect(pass(project).stdout).toContain("Finished");
  expect(project.read("plan.md")).toBe(PLAN.replaceAll("[ ]", "[x]"));
  expect(project.git("branch", "--show-current")).toBe("domestique/plan");
  expect(project.git("rev-parse", "main")).toBe(main);
  expect(project.status()).toBe("");
});

test("nothing is committed without a review and a clear verdict", () => {
  const project = planned();
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("No task is in flight");
  task(project, "next plan.md");
  project.write({ "en.txt": "hello\n" });
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("no review");
  task(project, "review");
  for (const input of ["", "Looks fine to me", "PASS, once the test is added"])
    task(project, "done", { code: 2, input });
  expect(project.git("rev-list", "--count", "HEAD")).toBe("1");
  task(project, "done", { input: '{"evidence":"Read it","findings":[],"risks":[],"verdict":"PASS"}' });
});

test.each([
  ["an edit", (project) => project.write({ "en.txt": "hi\n" })],
  ["a new file", (project) => project.write({ "note.txt": "" })],
  ["staging", (project) => project.git("add", "en.txt")],
  ["a tick", (project) => project.edit("plan.md", "[ ] fr", "[x] fr")],
  ["another branch", (project) => project.git("switch", "-q", "main")],
])("%s during the review voids the verdict", (_, change) => {
  const project = planned();
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  change(project);
  expect(task(project, "done", { code: 1, input: "PASS" }).stdout).toContain("void");
  task(project, "done", { code: 1, input: "PASS" });
  expect(project.git("rev-list", "--count", "HEAD")).toBe("1");
});

test("a second review sees the findings and the fix alone, and a second failure stops the run", () => {
  const project = planned();
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n", "other.txt": "untouched by the fix\n" }), "review");
  expect(briefOf(project, task(project, "done", { code: 6, input: REJECTION }))).toContain("`touch pwned` and a comma");

  const second = briefOf(project, task(project.write({ "en.txt": "hello,\n" }), "review"));
  expect(second).toContain("`touch pwned` and a comma");
  expect(second).toContain("-hello\n+hello,");
  expect(second).not.toContain("untouched by the fix");

  expect(task(project, "done", { code: 1, input: REJECTION }).stdout).toContain(
    "used up its attempts: second review failed",
  );
  for (const command of ["next", "next plan.md", "review", "done"])
    expect(task(project, command, { code: 1, input: "PASS" }).stdout, command).toContain("Stopped");
  task(project, "next --resume");
  complete(project, { "en.txt": "Hello,\n" });
  expect(committed(project)).toEqual(["en.txt", "other.txt", "plan.md"]);
});

test("an empty change and a failing check go back to the worker, until the attempts are used up", () => {
  const project = planned().append(".domestique/config.yaml", "max_attempts: 3\n");
  task(project, "next plan.md");
  expect(task(project, "review", { code: 6 }).stdout).toContain("changed nothing");
  expect(briefOf(project, task(project.write({ broken: "" }), "review", { code: 6 }))).toContain("<output>\nchecking");
  expect(task(project, "review", { code: 1 }).stdout).toContain("Stopped");
});

test("a change outside the task's files is refused, unless it is the user's", () => {
  const project = planned({ "plan.md": PLAN.replace("Write en.txt.", "Files: en.txt") });
  task(project, "next plan.md");
  project.write({ "en.txt": "hello\n", "mine.txt": "typed meanwhile\n" });
  expect(task(project, "review", { code: 6 }).stdout).toContain("out of scope: mine.txt");
  task(project, "review --except mine.txt");
  pass(project);
  expect(project.status()).toBe("?? mine.txt");
});

test("the ceiling holds until the user asks to go on", () => {
  const project = planned();
  task(project, "next plan.md --ceiling 1");
  complete(project, { "en.txt": "hello\n" });
  expect(task(project, "next", { code: 1 }).stdout).toContain("ceiling of 1 task");
  task(project, "next plan.md", { code: 1 });
  expect(task(project, "next --resume").stdout).toContain("Task 2");
});

test("a red suite stops a run at its start and at its end", () => {
  const project = planned({ broken: "", "plan.md": PLAN.replace(/## Acceptance[^#]*/, "") });
  expect(task(project, "next plan.md", { code: 1 }).stderr).toContain("fail before any work");
  task(project, "next plan.md --allow-red --oracle-command false");
  complete(project.remove("broken"), {});
  task(project, "next");
  complete(project, { "fr.txt": "bonjour\n" });
  expect(task(project, "next", { code: 1 }).stdout).toContain(
    "Stopped: the full suite was red at the start, and still is",
  );
});

test("a worker's own commit is refused, and its tick of another task is taken back", () => {
  const project = planned();
  task(project, "next plan.md");
  project.write({ "en.txt": "hello\n" }).commit("by the worker");
  expect(task(project, "review", { code: 1 }).stderr).toContain("en.txt were committed");
  project.git("reset", "--soft", "HEAD^");
  expect(task(project.edit("plan.md", "[ ] fr", "[x] fr"), "review").stdout).toContain("are put back");
  expect(pass(project).stdout).toContain("Ready: 2");
});

test("next says where a task in flight stands, and starts no other", () => {
  const project = planned({ "other.md": "- [ ] Else\n" });
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  expect(task(project.at("sub"), "next --json").json).toMatchObject({ status: "review", task: "1" });
  expect(task(project, "next other.md", { code: 1 }).stderr).toContain("still in flight");
  task(project, "drop");
  expect(task(project, "next other.md").stdout).toContain("Else");
  expect(project.read("en.txt")).toBe("hello\n");
});

test("--once finds the only plan with work, and stays on the user's branch", () => {
  const project = repo({
    "docs/plans/old.md": "- [x] Done\n",
    "docs/plans/notes.md": "Prose\n",
    "docs/plans/new.md": PLAN,
  });
  task(project, "next --once");
  expect(complete(project, { "en.txt": "hello\n" }).stdout).toContain("report to the user, and stop");
  expect(project.git("branch", "--show-current")).toBe("main");
});

test("with several plans, or none, it asks for one", () => {
  expect(task(repo(), "next", { code: 2 }).stderr).toContain("No plan");
  const project = repo({ "docs/plans/a.md": PLAN, "docs/plans/b.md": PLAN });
  expect(task(project, "next", { code: 2 }).stderr).toContain("docs/plans/a.md, docs/plans/b.md");
  expect(task(project, "next docs/plans/a.md --task 2", { code: 1 }).stderr).toContain("not ready");
});

test("a task that is in no plan can make a repo's first commit", () => {
  const project = folder();
  project.git("init", "-q", "-b", "main");
  task(project, "next --new", { input: "Add a readme\n\nSay what this is.\n" });
  complete(project, { "README.md": "A thing\n" });
  expect(project.git("log", "--format=%B")).toBe("Add a readme\n\nSay what this is.");
  expect(project.status()).toBe("");
});

test("damaged state is reported, with the way on", () => {
  const project = planned().write({ ".git/domestique/session/state.json": "{" });
  expect(task(project, "next plan.md", { code: 1 }).stderr).toMatch(/state\.json is damaged.*--adopt/);
});

test.each(["Verify the result", "[Final] Move plan to completed"])("the task %j may change nothing", (title) => {
  const project = planned({ "plan.md": `### Task 1: ${title}\n` });
  task(project, "next plan.md");
  complete(project, {});
  expect(committed(project)).toEqual(["plan.md"]);
});

test("a void review holds the run, which then goes on with the checks", () => {
  const project = planned();
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project.write({ "en.txt": "hi\n" }), "done", { code: 1, input: "PASS" });
  expect(task(project, "review", { code: 1 }).stdout).toContain("Stopped");
  expect(task(project, "next --resume").stdout).toContain("Next: run `domestique task review`.");
});

test("--once takes up a task that a goal run left, and stops after it", () => {
  const project = planned();
  task(project, "next plan.md");
  task(project, "next --once");
  expect(complete(project, { "en.txt": "hello\n" }).stdout).toContain("report to the user, and stop");
});

test("the end of a plan gives what the report needs, also after a resume", () => {
  const project = planned();
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project, "done", { input: "PASS\nRisks:\n- No Welsh\n" });
  task(project, "next plan.md --resume");
  complete(project, { "fr.txt": "bonjour\n" });
  task(project, "next");
  const { stdout } = pass(project);
  expect(stdout).toContain("on domestique/plan, which was started from main");
  expect(stdout).toContain("- No Welsh");
});

test("a task that its worker ticked is still open once it is dropped", () => {
  const project = planned();
  task(project, "next plan.md");
  task(project.edit("plan.md", "[ ] en", "[x] en"), "drop");
  expect(project.read("plan.md")).toBe(PLAN);
});

test("a check that cannot run gets advice with no flag that this command lacks", () => {
  const { stderr } = task(planned(), "next plan.md --check-command no-such-program", { code: 1 });
  expect(stderr).toContain("Install what is missing, or give the right command with --check-command");
});

test("the last suite runs on the plan's branch, although the user has left it", () => {
  const project = planned().write({ "todo.md": "- [ ] Greet\n" });
  task(project, "next todo.md");
  complete(project, { "en.txt": "hello\n" });
  project.git("switch", "-q", "main");
  expect(task(project, "next").stdout).toMatch(/Switched to the branch domestique\/todo.*Finished/s);
});

test("a task that vanishes from the plan during another is reported", () => {
  const project = planned();
  task(project, "next plan.md");
  const shorter = PLAN.slice(0, PLAN.indexOf("### Task 2"));
  expect(task(project.write({ "en.txt": "hello\n", "plan.md": shorter }), "review").stdout).toContain(
    "lost 1 open task",
  );
});

test("what a check in the user's checkout rewrites is checked again before it is reviewed", () => {
  const check_command =
    "test -e .env && if grep -qs tidy en.txt; then false; elif test -e en.txt; then echo tidy >en.txt; fi";
  const project = planned({ ".domestique/config.yaml": JSON.stringify({ check_command }), ".gitignore": ".env\n" });
  task(project.write({ ".env": "" }), "next plan.md");
  expect(task(project.write({ "en.txt": "hello\n" }), "review", { code: 6 }).stdout).toContain("check failed");
});
