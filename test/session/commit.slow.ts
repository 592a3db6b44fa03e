import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { briefOf, committed, complete, PLAN, pass, planned, task } from "./support.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n";

function withHook(project, name, script) {
  project.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(project.join(`.git/hooks/${name}`), 0o755);
  return project;
}

test("the user's edits and an uncommitted install neither stop the work nor get committed", () => {
  const project = planned({ "edited.txt": "1\n", "staged.txt": "1\n", "gone.txt": "1\n" });
  project.dom("--platform", "both");
  project
    .write({ "edited.txt": "2\n", "staged.txt": "2\n", "new é.txt": "mine\n" })
    .remove("gone.txt")
    .git("add", "staged.txt");
  project.append("plan.md", "\n## Ideas\n\nNot for the commit.\n");
  const before = project.status();
  expect(briefOf(project, task(project, "next plan.md"))).toContain("`edited.txt`");
  complete(project, { "en.txt": "hello\n" });
  expect(committed(project)).toEqual(["en.txt", "plan.md"]);
  expect(project.git("show", "HEAD:plan.md")).toBe(PLAN.replace("[ ]", "[x]").trimEnd());
  expect(project.status()).toBe(before);
});

test("in a file that both changed, only the task's lines are committed, and staged ones stay staged", () => {
  const project = planned({ "shared.txt": LINES });
  project.edit("shared.txt", "1", "mine").git("add", "shared.txt");
  task(project, "next plan.md");
  complete(project.edit("shared.txt", "7", "the task's"), {});
  expect(project.git("show", "HEAD:shared.txt")).toBe("1\n2\n3\n4\n5\n6\nthe task's");
  expect(project.status()).toBe("M  shared.txt");
});

test("a version that exists only in the index outlasts a task that changes the same line", () => {
  const project = planned({ "shared.txt": LINES });
  project.edit("shared.txt", "1", "only staged").git("add", "shared.txt");
  task(project.write({ "shared.txt": LINES }), "next plan.md");
  complete(project.edit("shared.txt", "1", "the task's"), {});
  expect(project.git("show", "HEAD:shared.txt")).toContain("the task's");
  expect(project.git("show", ":shared.txt")).toContain("only staged");
});

test("where the two cannot be parted, the user chooses", () => {
  const project = planned().write({ "draft.txt": "mine\n" });
  task(project, "next plan.md");
  task(project.append("draft.txt", "the task's\n"), "review");
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("draft.txt");
  pass(project, "--whole-files");
  expect(project.status()).toBe("");
});

test("deletions, modes, links and odd names are committed as they are", () => {
  const project = planned({ gone: "1\n", "run.sh": "true\n" });
  task(project, "next plan.md");
  chmodSync(project.join("run.sh"), 0o755);
  complete(project.remove("gone").link("link", "run.sh"), { "gone/inside": "", '-é "x" *.txt': "1\r\n" });
  expect(project.status()).toBe("");
});

test("what the checks write is not the task's", () => {
  const project = planned({ ".domestique/config.yaml": "check_command: echo $$ >coverage.out\n" });
  task(project, "next plan.md");
  complete(project, { "en.txt": "hello\n", "coverage.out": "from the worker's run\n", "__pycache__/a.pyc": "" });
  expect(committed(project)).toEqual(["en.txt", "plan.md"]);
});

test("ignored source that the user had before is not taken for the task's", () => {
  const project = planned({ ".gitignore": "local.js\n", "src/a.js": "" }).write({ "src/local.js": "mine\n" });
  task(project, "next plan.md");
  complete(project, { "en.txt": "hello\n" });
  expect(committed(project)).toEqual(["en.txt", "plan.md"]);
});

test("a guest's plan is ticked and stays hidden, and the host's plans stay visible", () => {
  const project = planned();
  project.dom("--guest", "--platform", "claude");
  task(project.write({ "docs/plans/hi.local.md": PLAN }), "next");
  expect(project.git("branch", "--show-current")).toBe("domestique/hi");
  complete(project, { "en.txt": "hello\n" });
  expect(committed(project)).toEqual(["en.txt"]);
  expect(project.read("docs/plans/hi.local.md")).toContain("[x] en.txt");
  expect(project.write({ "docs/plans/host.md": "# Theirs\n" }).git("status", "-s", "-uall")).toBe(
    "?? docs/plans/host.md",
  );
  expect(project.read(".claude/commands/decompose.md")).toContain("docs/plans/<short-name>.local.md");
});

test("a checkbox task is still the one that is ticked after another is put above it", () => {
  const project = planned().write({ "todo.md": "- [ ] Greet\n" });
  task(project, "next todo.md");
  complete(project, { "en.txt": "hello\n", "todo.md": "- [ ] Urgent\n- [ ] Greet\n" });
  expect(project.read("todo.md")).toBe("- [ ] Urgent\n- [x] Greet\n");
});

test("a commit hook that refuses leaves the task open", () => {
  const project = withHook(planned(), "pre-commit", "echo 'no greetings' >&2; exit 1");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("no greetings");
  expect(project.status()).toBe("?? en.txt");
  pass(project.remove(".git/hooks/pre-commit"));
});

test("a FAIL takes back a PASS whose commit was refused", () => {
  const project = withHook(planned(), "pre-commit", "exit 1");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project, "done", { code: 1, input: "PASS" });
  const input = '{"verdict":"FAIL","findings":[{"summary":"Too curt"}]}';
  expect(task(project.remove(".git/hooks/pre-commit"), "done", { code: 6, input }).stdout).toContain("Recorded FAIL");
  expect(project.status()).toBe("?? en.txt");
});

test("killed just after its commit, it closes the task next time and makes no second one", () => {
  const project = withHook(planned(), "post-commit", "kill -KILL $(ls .git/domestique-task.lock)");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project, "done", { code: null, input: "PASS" });
  expect(task(project, "next").stdout).toContain("has passed");
  pass(project);
  expect(project.git("rev-list", "--count", "HEAD")).toBe("2");
  expect(project.status()).toBe("");
});

test("--adopt reviews work that is there already, and --no-commit leaves it uncommitted", () => {
  const project = planned().write({ "en.txt": "hello\n" });
  project.dom("--platform", "claude");
  task(project, "next plan.md --once --adopt");
  expect(task(project, "review").stdout).toContain("changes en.txt.");
  pass(project, "--no-commit");
  expect(project.git("rev-list", "--count", "HEAD")).toBe("1");
  expect(project.read("plan.md")).toContain("[x] en.txt");
});

test("what a hook formats and stages is checked and reviewed before it is committed, with the tick", () => {
  const project = withHook(
    planned(),
    "pre-commit",
    "echo Hello >en.txt; git diff --cached --name-only | xargs git add",
  );
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("A commit hook rewrote en.txt, which");
  expect(project.git("rev-list", "--count", "HEAD")).toBe("1");
  complete(project, {});
  expect(project.git("show", "HEAD:en.txt")).toBe("Hello");
  expect(project.git("show", "HEAD:plan.md")).toContain("[x] en.txt");
  expect(project.status()).toBe("");
});

test("a hook that formats and then refuses leads to a new review, and not to a stop", () => {
  const project = withHook(planned(), "pre-commit", "grep -q Hello en.txt || { echo Hello >en.txt; exit 1; }");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("A hook rewrote files");
  expect(project.read("plan.md")).toBe(PLAN);
  complete(project, {});
  expect(project.git("show", "HEAD:en.txt")).toBe("Hello");
});

test("killed before its commit, it does not take the user's next commit for the task's", () => {
  const project = withHook(planned(), "pre-commit", "kill -KILL $(ls .git/domestique-task.lock); exit 1");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project, "done", { code: null, input: "PASS" });
  project.remove(".git/hooks/pre-commit").write({ "mine.txt": "" }).git("add", "mine.txt");
  project.git("commit", "-qm", "Mine");
  expect(task(project, "done", { code: 1, input: "PASS" }).stdout).toContain("void");
  task(project, "next --resume");
  task(project, "review --except mine.txt");
  pass(project);
  expect(committed(project)).toEqual(["en.txt", "plan.md"]);
});

test("the tick is committed although the worker has made it already", () => {
  const project = planned();
  task(project, "next plan.md");
  complete(project.edit("plan.md", "[ ] en", "[x] en"), { "en.txt": "hello\n" });
  expect(committed(project)).toEqual(["en.txt", "plan.md"]);
});

test("a plan that was committed with CRLF is ticked under core.autocrlf", () => {
  const project = planned({ "plan.md": PLAN.replaceAll("\n", "\r\n") });
  project.git("config", "core.autocrlf", "input");
  task(project, "next plan.md");
  complete(project, { "en.txt": "hello\n" });
  expect(project.git("show", "HEAD:plan.md")).toContain("[x] en.txt says hello\r\n");
  expect(project.status()).toBe("");
});

test("a file that was the user's in one task can be the next task's work", () => {
  const project = planned({ "shared.txt": LINES });
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }).edit("shared.txt", "1", "mine"), "review --except shared.txt");
  pass(project);
  task(project, "next");
  complete(project.edit("shared.txt", "7", "the task's"), { "fr.txt": "bonjour\n" });
  expect(committed(project)).toEqual(["fr.txt", "plan.md", "shared.txt"]);
});

test("a file among the plans is the work of a task that names it, and of no other", () => {
  const project = planned({ "docs/plans/roadmap.md": "Soon\n" });
  task(project, "next --new", { input: "Update docs/plans/roadmap.md\n" });
  complete(project, { "docs/plans/roadmap.md": "Now\n", "docs/plans/other.md": PLAN });
  expect(committed(project)).toEqual(["docs/plans/roadmap.md"]);
});

test("a conflict in the index is refused before any work", () => {
  const project = planned();
  const entry = `100644 ${project.git("rev-parse", "HEAD:plan.md")} 2\tboth.txt\n`;
  project.run("git", ["update-index", "--index-info"], { input: entry });
  expect(task(project, "next plan.md --once", { code: 1 }).stderr).toContain("conflicts in both.txt");
});

test("a merge that the user begins during the review is not concluded by the task's commit", () => {
  const project = planned();
  const theirs = project.git("commit-tree", "-p", "HEAD", "-m", "theirs", "HEAD^{tree}");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  project.git("merge", "--no-ff", "--no-commit", theirs);
  expect(task(project, "done", { code: 1, input: "PASS" }).stderr).toContain("A merge is under way");
  expect(project.git("rev-list", "--count", "HEAD")).toBe("1");
});

test("the user's edits and modes stay out of the commit, also where a hook stages them", () => {
  const project = withHook(planned({ "shared.txt": LINES, "mine.txt": "" }), "pre-commit", "git add -A");
  withHook(project, "commit-msg", 'printf "\\nChange-Id: 1\\n" >>"$1"');
  project.edit("shared.txt", "1", "mine").write({ "mine.txt": "mine\n" });
  chmodSync(project.join("shared.txt"), 0o755);
  task(project, "next plan.md");
  const { stdout } = complete(project.edit("shared.txt", "7", "the task's"), {});
  expect(stdout).toContain("staged changes to mine.txt, shared.txt that are not the task's");
  expect(committed(project)).toEqual(["plan.md", "shared.txt"]);
  expect(project.git("show", "HEAD:shared.txt")).toBe("1\n2\n3\n4\n5\n6\nthe task's");
  expect(project.git("ls-tree", "HEAD", "shared.txt")).toMatch(/^100644/);
  expect(project.git("log", "-1", "--format=%b")).toContain("Change-Id: 1");
  expect(project.status()).toBe(" M mine.txt\n M shared.txt");
});

test("killed before its commit, it leaves alone a commit of the user's that has the task's files too", () => {
  const project = withHook(planned(), "pre-commit", "kill -KILL $(ls .git/domestique-task.lock); exit 1");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  task(project, "done", { code: null, input: "PASS" });
  const mine = project.remove(".git/hooks/pre-commit").write({ "mine.txt": "" }).commit().git("rev-parse", "HEAD");
  task(project, "done", { code: 1, input: "PASS" });
  expect(project.git("rev-parse", "HEAD")).toBe(mine);
});

test("a line that is moved after its approval is reviewed again", () => {
  const project = withHook(planned({ "en.txt": "1\n2\n" }), "pre-commit", "exit 1");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "new\n1\n2\n" }), "review");
  task(project, "done", { code: 1, input: "PASS" });
  expect(task(project.write({ "en.txt": "1\nnew\n2\n" }), "review").stdout).toContain("start a new reviewer");
});

test("a task that was left uncommitted is done only while its files are there", () => {
  const project = planned();
  task(project, "next plan.md --once");
  task(project.write({ "en.txt": "hello\n" }), "review");
  pass(project, "--no-commit");
  expect(task(project.remove("en.txt"), "next plan.md").stdout).toContain("Task 1");
});

test("going to the plan's branch overwrites no ignored file", () => {
  const project = planned();
  project.git("switch", "-qc", "domestique/plan");
  project.write({ "local.json": "theirs" }).commit().git("switch", "-q", "main");
  project.write({ ".git/info/exclude": "local.json\n", "local.json": "mine" });
  expect(task(project, "next plan.md", { code: 1 }).stderr).toContain("local.json");
  expect(project.read("local.json")).toBe("mine");
});

test("a criterion that leaves the plan while a task is in flight is named", () => {
  const project = planned({ "plan.md": "## Acceptance\n\n- It has a manual.\n\n### Task 1: Write\n" });
  task(project, "next plan.md");
  project.write({ "en.txt": "hello\n", "plan.md": "### Task 1: Write\n" });
  expect(task(project, "review").stdout).toContain('"It has a manual."');
});

test("a session is neither the latest run, nor removed by a bare `runs clean --force`", () => {
  const project = planned({ "night.md": "- [ ] Fail\n" });
  project.dom("run", "night.md", "--worker-command", "false", "--reviewer", "none");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  pass(project);
  project.git("switch", "-q", "main");
  expect(project.dom("runs", "show", "--json").json).toMatchObject({ arc_id: "night", outcome: "failed" });
  expect(project.dom("runs", "clean", "--force").stdout).toContain("Kept plan: domestique/plan is not merged");
});
