// report.html as text. test/clients/page.test.ts opens it in a browser.
import { expect, test } from "vitest";
import { RunFolder, RunLog } from "../../src/engine/records/log.ts";
import { findRepository } from "../../src/git/repository.ts";
import { TESTED } from "../gate/support.ts";
import { leftByOldVersion } from "../run/old-versions.ts";
import { afterLanding, fail, job, PASS, project, run, slice, waitFor } from "../run/support.ts";
import { GITHUB_TOKEN } from "../secrets/dummies.ts";
import { complete, pass, planned, task } from "../session/support.ts";
import { BINARY } from "../support/sandbox.ts";
import {
  CLAMP,
  eventfulRun,
  HOSTILE,
  hostileRun,
  pageOf,
  pagePath,
  sectionOf,
  TEST_CLAMP,
  textOf,
  untestedIn,
} from "./support.ts";

const ANYWHERE = { files_in_scope: undefined };

/** Writes the page afresh, with a browser that does nothing. */
function reopened(repo, name = "arc") {
  const { code, output } = repo.run(BINARY, ["runs", "show", name, "--open"], { env: { BROWSER: "true" } });
  expect(code, output).toBe(0);
  return pageOf(repo, name);
}

test("it leads with what needs an eye, then gives each task with its diff, evidence, verdict and cost", () => {
  const page = pageOf(eventfulRun());
  expect(sectionOf(page, "needs-your-eye")).toMatch(
    /Round up or down\?.*runs resume arc --answer 'b=YOUR ANSWER'.*src\/a.js:\d: no test runs/,
  );
  expect(sectionOf(page, "caught-and-sent-back")).toContain("the new tests pass without the change");
  expect(untestedIn(page)).toContain("4 throw new RangeError();");
  expect(untestedIn(page).join()).not.toContain("Math.min");
  const tasks = sectionOf(page, "tasks");
  expect(tasks).toMatch(/On the old code, these tests fail.*PASS I read it all.*3 calls.*runs redo arc a "NOTE"/);
  expect(tasks).toMatch(/has a question.*kept as refs\/domestique\/arc\/b-\w+ b.txt added \+1 1 draft/);
  expect(tasks).toContain("it depends on b, which did not land");
  expect(page).toMatch(/aria-label="working [^"]*checking [^"]*working [^"]*reviewing [^"]*landing/);
});

test("text stays text, and secrets are masked", () => {
  const page = pageOf(hostileRun(GITHUB_TOKEN));
  expect(page).not.toMatch(/<script|<img|ghp_/);
  for (const lead of ["Worker's account", "PASS", "Follow-ups", "Questions"])
    expect(textOf(page)).toContain(`${lead} ${HOSTILE}`);
  expect(textOf(page)).toContain(`"><img src=x>.js added +1 1 ${HOSTILE} [withheld]`);
});

test("a command to copy is masked too", () => {
  const repo = project({ [`a/${GITHUB_TOKEN}.txt`]: "" });
  run(repo, { worker: "seq 20000 | tee a/ghp_*" });
  expect(pageOf(repo)).toMatch(/class="command">git show .*\[withheld\]/);
  expect(pageOf(repo)).not.toContain(GITHUB_TOKEN);
});

test("renames, binaries, modes, line endings, credentials and long files", () => {
  const repo = project({
    "old é.txt": "same\n".repeat(9),
    "dos.txt": "one\r\nthe second line\r\n",
    "mixed.txt": "same\r\n",
    "run.sh": "true\n",
    ".npmrc": "auth=hunter2\n",
  });
  const worker = `mv 'old é.txt' 'new é.txt'; printf 'a\\0b' > logo.png; chmod +x run.sh; rm a/one.txt; echo x=1 >> .npmrc
    printf 'one\\r\\nthe other line\\r\\n' > dos.txt; echo same > mixed.txt; seq 2500 > long.txt; printf -- '-- a\\342\\200\\256b' > b/two.txt`;
  expect(run(repo, { worker, slices: [slice("a", { files_in_scope: ["**", ".npmrc"] })] }).code).toBe(0);
  const page = pageOf(repo);
  const text = textOf(page);
  for (const heading of ["new é.txt renamed from old é.txt", "logo.png added, binary", "a/one.txt deleted −1"])
    expect(text).toContain(heading);
  expect(text).toContain("run.sh mode 100644 → 100755");
  expect(page).toMatch(/the <del>second<\/del> line\n.*the <ins>other<\/ins> line</);
  expect(text).toContain("1 same␍ 1 same ");
  expect(text).toContain("1 -- a⟨U+202E⟩b No newline at end of file");
  expect(text).toMatch(/long.txt added \+2500 Too long for this page. To see it: git show \w+ -- long.txt/);
  expect(text).toContain(".npmrc +1 Withheld");
  expect(text).not.toContain("hunter2");
});

test("the marks stay on their lines when another task or a rebase moves them", () => {
  const repo = project({ ...TESTED, "src/a.js": `// 1\n// 2\n// 3\n// 4\n${TESTED["src/a.js"]}` });
  const addFirstLine = "{ echo '// first'; cat src/a.js; } > new; mv new src/a.js";
  const afterOtherIsChecked = 'until [ -e "$NOTES/reviewer-a-1" ]; do sleep 0.02; done';
  run(repo, {
    worker: `if [ $DOMESTIQUE_TASK = a ]; then ${CLAMP}; ${TEST_CLAMP}; else ${afterOtherIsChecked}; ${addFirstLine}; fi`,
    review: `[ $DOMESTIQUE_TASK = b ] || ${afterLanding("b")}; ${PASS}`,
    slices: [slice("a", ANYWHERE), slice("b", ANYWHERE)],
  });
  expect(untestedIn(pageOf(repo))).toContain("9 throw new RangeError();");

  repo.edit("src/a.js", "// 3", "// 2.5\n// 3").commit().git("rebase", "-q", "main", "domestique/arc");
  repo.git("switch", "-q", "main");
  run(repo, { review: PASS, slices: [slice("a", ANYWHERE), slice("b", ANYWHERE)] });
  expect(untestedIn(pageOf(repo))).toEqual(["10 throw new RangeError();"]);
});

test("a rejected task shows its kept work, until git no longer has it", () => {
  const repo = project();
  run(repo, {
    review: `[ $DOMESTIQUE_TASK = a ] && ${PASS} || ${fail("Too short")}`,
    slices: [slice("a"), slice("b")],
  });
  expect(sectionOf(pageOf(repo), "needs-your-eye")).toMatch(/rejected .*Too short Task b/);
  expect(sectionOf(pageOf(repo), "tasks")).toMatch(/FAIL Too short.*kept as \S+ b\/new.txt added \+1 1 attempt 2/);

  const input = repo.git("for-each-ref", "--format=delete %(refname)", "refs/domestique", "refs/heads/domestique");
  repo.run("git", ["update-ref", "--stdin"], { input: `${input}\n` });
  repo.git("prune");
  expect(sectionOf(reopened(repo), "tasks").match(/Git no longer has it/g)).toHaveLength(2);
});

test("--open shows a run that is under way, and one that was killed", async () => {
  const repo = project().program("browser", 'echo "$1" > "$NOTES/opening"; mv "$NOTES/opening" "$NOTES/opened"');
  const worker = 'touch "$NOTES/started"; while [ -e "$NOTES/started" ]; do sleep 0.05; done';
  const { child, done } = repo.start(BINARY, job(repo, { worker }));
  await waitFor(() => repo.notes.has("started"));
  expect(textOf(reopened(repo))).toMatch(/Running\..*Work on a running/);

  child.kill("SIGKILL");
  repo.notes.remove("started");
  await done;
  repo.run(BINARY, ["runs", "show", "arc", "a", "--open"], { env: { BROWSER: "browser" } });
  expect(textOf(pageOf(repo))).toMatch(/Stopped: killed. To go on: domestique runs resume arc.*cut short/);
  await waitFor(() => repo.notes.has("opened"));
  expect(repo.notes.read("opened")).toBe(`file://${pagePath(repo)}#task-a\n`);
});

test.each([
  ["job", "v1", "arc", /Commit \w+ a\/new.txt added.*kept as \S+ c\/new.txt added/],
  ["run", "v2", "plan", /Commit \w+ \S+ added/],
])("the %s that %s recorded has a page", (name, release, runName, diffs) => {
  expect(sectionOf(reopened(leftByOldVersion(name, release), runName), "tasks")).toMatch(diffs);
});

test("a session writes one too, and its way to redo a task works", () => {
  const repo = planned();
  task(repo, "next plan.md --once");
  complete(repo, { "en.txt": "hello\n" });
  const text = textOf(pageOf(repo, "plan"));
  expect(text).toMatch(/Greet in English landed.*en.txt added \+1 1 hello/);
  expect(text).not.toMatch(/0 calls|runs redo/);

  repo.edit("plan.md", "Write en.txt.", "Write en.txt. Use a capital.");
  expect(task(repo, /domestique task (next plan.md .*?--once)/.exec(text)[1]).stdout).toContain("Task 1: Greet");
  task(repo.write({ "en.txt": "Hello\n" }), "review");
  pass(repo);
  expect(sectionOf(pageOf(repo, "plan"), "tasks")).toMatch(/Commit .* 1 hello .*Commit .* 1 hello 1 Hello/);

  task(repo, "next plan.md --once");
  task(repo.write({ "fr.txt": "bonjour\n" }), "review");
  pass(repo, "--no-commit");
  expect(textOf(pageOf(repo, "plan"))).toMatch(/done, not committed.*fr.txt added \+1 1 bonjour/);
});

test("a suite that failed is among what needs an eye", () => {
  const repo = project();
  run(repo, { oracle_command: "test ! -e a/new.txt" });
  expect(sectionOf(pageOf(repo), "needs-your-eye")).toMatch(/suite failed.*test ! -e a\/new.txt/);
});

test("past ten, what needs an eye is folded, and none of it is lost", async () => {
  const repo = project();
  run(repo);
  const log = await RunLog.open(new RunFolder(findRepository(repo.path), "arc"));
  log.startWriting();
  for (let number = 1; number <= 12; number++) log.warn(`Warning ${number}.`);
  expect(sectionOf(reopened(repo), "needs-your-eye")).toMatch(/Warning 1\..* \d more .*Warning 12\./);
});

test("a page that cannot be written costs a warning, and not the run", () => {
  const repo = project();
  const { code, stderr } = run(repo, { worker: `mkdir -p "${pagePath(repo)}/in-the-way"; echo 1 > a/new.txt` });
  expect(code).toBe(0);
  expect(stderr).toContain("report.html was not written");
});

test("it has a person's notes, a dropped task, and the spend by role and model, as report.md has", () => {
  const repo = project();
  run(repo, {
    worker: "mkdir -p $DOMESTIQUE_TASK; echo more >> $DOMESTIQUE_TASK/new.txt",
    slices: [slice("a"), slice("b")],
  });
  repo.dom("runs", "redo", "arc", "a", "Say <more>");
  repo.dom("runs", "drop", "arc", "b");
  const page = pageOf(repo);
  expect(sectionOf(page, "decisions")).toMatch(/Task a .*with the note: Say <more>.*Task b .*the user dropped it/);
  expect(sectionOf(page, "tasks")).toMatch(/Your notes Say <more>.*Work on b dropped .*runs redo arc b "NOTE"/);
  expect(sectionOf(page, "tasks")).not.toContain("b/new.txt");
  expect(sectionOf(page, "spend")).toMatch(/implementer 3 .*command 3 \S+ 2 of 2/);
  expect(repo.dom("runs", "redo", "arc", "b", "After all").code).toBe(0);
  expect(sectionOf(pageOf(repo), "tasks")).toContain("b/new.txt");
});

test("it links to the pull request, and to no address that is not the web's", async () => {
  const repo = project();
  run(repo);
  const log = await RunLog.open(new RunFolder(findRepository(repo.path), "arc"));
  log.startWriting();
  const pageWith = (url) => {
    log.record({ type: "delivered", pullRequest: { number: 7, url, isOurs: true } });
    repo.run(BINARY, ["runs", "show", "--open"], { env: { BROWSER: "true" } });
    return pageOf(repo);
  };
  expect(pageWith("https://example.com/shop/pull/7")).toContain('<a href="https://example.com/shop/pull/7"');
  expect(pageWith("javascript:void 0")).toContain("<dt>Pull request</dt><dd>#7</dd>");
});
