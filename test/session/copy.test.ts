// A session checks the tree that it commits, and keeps the user's work.
import { expect, test } from "vitest";
import { briefOf, complete, pass, planned, task } from "./support.ts";

const checking = (command, files) => planned({ ".domestique/config.yaml": `check_command: ${command}\n`, ...files });

test("the check runs in a copy, with the user's own environment", () => {
  const project = checking('test "$API_TOKEN" = mine && test ! -e scratch.txt').write({ "scratch.txt": "" });
  project.env.API_TOKEN = "mine";
  expect(task(project, "next plan.md").stdout).not.toContain("in place");
  complete(project, { "en.txt": "hello\n" });
});

test.each(["", " --adopt"])(
  "a start that passes only in place is checked there, and `next%s` or `review` says so",
  (flag) => {
    const project = checking("test -e .env", { ".gitignore": ".env\n" }).write({ ".env": "A=1\n" });
    const { stdout } = task(project, `next plan.md${flag}`);
    expect(stdout + task(project.write({ "en.txt": "hello\n" }), "review").stdout).toContain("The checks run in place");
    pass(project);
  },
);

test("the next task does not check again the tree that the last one passed on", () => {
  const project = checking('printf . >> "$COUNT"');
  project.env.COUNT = project.join("../count");
  task(project, "next plan.md --once");
  task(project.write({ "en.txt": "hello\n" }), "review");
  pass(project);
  task(project, "next plan.md --once");
  expect(project.read("../count")).toBe("..");
});

test("a pass is not taken on trust once PATH leads to other tools", () => {
  const project = planned({ ".domestique/config.yaml": "check_command: tool\n" }).program("tool", "true");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  project.program("tool", "test ! -e en.txt").env.PATH += ":/usr/sbin";
  expect(task(project, "review", { code: 6 }).stdout).toContain("`tool` exited 1");
});

test("a package that only node_modules has is named", () => {
  const project = checking("node main.js", { "main.js": "", ".gitignore": "node_modules\n" });
  task(project, "next plan.md");
  project.write({ "main.js": 'require("pad");\n', "node_modules/pad/index.js": "" });
  expect(briefOf(project, task(project, "review", { code: 6 }))).toContain("lacks pad (in node_modules");
});

test("a task is checked with earlier ones that were left uncommitted, and is not committed without them", () => {
  const project = checking("test ! -e fr.txt || test -e en.txt");
  task(project, "next plan.md");
  task(project.write({ "en.txt": "hello\n" }), "review");
  pass(project, "--no-commit");
  task(project, "next");
  task(project.write({ "fr.txt": "bonjour\n" }), "review");
  expect(task(project, "done", { input: "PASS", code: 1 }).stderr).toContain("commit those first");
  pass(project, "--no-commit");
});

test.each(["git checkout -q -- .", "git stash -q", "rm .env", "git clean -fdq"])(
  "after `%s` the task stops, and goes on when the user says so",
  (command) => {
    const project = planned({ "mine.txt": "1\n", ".gitignore": ".env\n" });
    project.write({ "mine.txt": "1\n2\n", ".env": "KEY=1\n", "notes/idea.txt": "idea\n" });
    const before = project.tree();
    task(project, "next plan.md");
    project.run("sh", ["-c", command]);
    const { stdout } = task(project, "review", { code: 1 });
    project.run("sh", ["-c", stdout.match(/^ {2}\w.*/gm).join("\n")]);
    expect(project.tree()).toEqual(before);
    task(project, "next --resume");
    complete(project, { "en.txt": "hello\n" });
    expect(project.dom("runs", "clean").stdout).not.toContain("holds a copy");
  },
);

test("an untracked plan that an agent deletes is restored too", () => {
  const project = planned().write({ "other.md": "- [ ] Greet\n" });
  task(project, "next other.md");
  project.git("clean", "-fdq");
  project.run("sh", ["-c", /^ {2}cp .*/m.exec(task(project, "review", { code: 1 }).stderr)[0]]);
  complete(project, { "en.txt": "hello\n" });
});
