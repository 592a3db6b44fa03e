// What a run does while the user goes on working: on its base, its plan and its branch.
import { expect, test } from "vitest";
import { BRANCH, BUILD, built, DRIVERS, onBranch, once, userEdits, withPlan } from "../contract/drivers.ts";
import { isRunning, launches, project, run, slice, WRITE } from "./support.ts";

const [, [, drive]] = DRIVERS;
const BOXES = "- [ ] One\n- [ ] Two\n";
/** Runs git as the user, whom the run's own settings do not hold back. */
const user = (args) => `env -u GIT_CONFIG_PARAMETERS GIT_COMMITTER_EMAIL=user@example.com git -C "$REPO" ${args}`;
const merges = (repo) => repo.run("git", ["merge", "--no-ff", "--no-edit", BRANCH]);

test("our ticks do not conflict with a task that the user appends and commits", () => {
  const repo = withPlan(BOXES);
  expect(drive(repo).code).toBe(0);
  const { code, output } = drive(repo.append("plan.md", "- [ ] Three\n").commit("more"));
  expect(code, output).toBe(0);
  expect(merges(repo).code).toBe(0);
  expect(repo.read("plan.md")).toBe("- [x] One\n- [x] Two\n- [x] Three\n");
});

test("nor with an edit that is not committed", () => {
  const repo = withPlan(BOXES);
  const worker = `${BUILD}; test $DOMESTIQUE_TASK = 1 || ${once(userEdits("$s/$/\\n- [ ] Three/"))}`;
  expect(drive(repo, { worker }).code).toBe(0);
  expect(merges(repo).code).toBe(0);
  expect(repo.read("plan.md")).toBe("- [x] One\n- [x] Two\n- [x] Three\n");
});

test("our tick for a task that was reverted is taken back", () => {
  const repo = withPlan(BOXES, { tracked: false });
  drive(repo);
  repo.run("sh", ["-c", `git switch -q ${BRANCH} && git revert --no-edit HEAD && git switch -q main`]);
  expect(drive(repo).code).toBe(1);
  expect(repo.read("plan.md")).toBe("- [x] One\n- [ ] Two\n");
});

test("a task whose revert was itself reverted is done", () => {
  const repo = withPlan("- [ ] One\n", { tracked: false });
  drive(repo);
  const revert = "git revert --no-edit HEAD";
  repo.run("sh", ["-c", `git switch -q ${BRANCH} && ${revert} && ${revert} && git switch -q main`]);
  const { code, output } = drive(repo);
  expect([code, launches(repo).length], output).toEqual([0, 2]);
});

test.each(["reset -q --hard HEAD^", "commit -q --amend --allow-empty -am mended"])(
  "a commit that the base loses by `git %s` stays out",
  (args) => {
    const repo = withPlan(BOXES).write({ "leak.txt": "oops\n" }).commit("leak");
    const { code, output } = drive(repo, { worker: `${BUILD}; ${once(`rm "$REPO/leak.txt"; ${user(args)}`)}` });
    expect(code, output).toBe(0);
    expect(built(repo)).toEqual(["One", "Two"]);
    expect(repo.git("log", "--format=%s", BRANCH, "--", "leak.txt")).toBe("");
    expect(onBranch(repo, "plan.md")).toBe(BOXES.replaceAll("[ ]", "[x]"));
    expect(drive(repo).code).toBe(0);
    expect(launches(repo)).toHaveLength(4);
  },
);

test("a task's commit that the user has amended is not rewritten for that", () => {
  const repo = withPlan(BOXES).write({ "leak.txt": "oops\n" }).commit("leak");
  drive(repo);
  repo.git("switch", "-q", BRANCH);
  repo.write({ "Two.txt": "mine\n" }).git("commit", "-qa", "--amend", "--no-edit");
  const mine = repo.git("rev-parse", BRANCH);
  repo.git("switch", "-q", "main");
  repo.git("reset", "-q", "--hard", "HEAD^");
  expect(drive(repo).output).toContain("git rebase --onto");
  expect(repo.git("rev-parse", BRANCH)).toBe(mine);
});

test("a branch that was pushed is not rewritten for that, and the run says how to do it", () => {
  const repo = withPlan(BOXES).write({ "leak.txt": "oops\n" }).commit("leak");
  drive(repo);
  repo.git("update-ref", `refs/remotes/origin/${BRANCH}`, BRANCH);
  repo.git("reset", "-q", "--hard", "HEAD^");
  const { code, output } = drive(repo);
  expect(code).toBe(1);
  expect(repo.run("sh", ["-c", `${/git rebase --onto [^`]+/.exec(output)[0]} && git switch -q main`]).code).toBe(0);
  expect(drive(repo).code).toBe(0);
  expect(launches(repo)).toHaveLength(4);
});

test.each([
  ["for a moment", `test $DOMESTIQUE_TASK != 3 || ${user("switch -q main")}`],
  ["until the end", "true"],
])("the user may check the branch out %s", (_, goesBack) => {
  const repo = withPlan(`${BOXES}- [ ] Three\n`);
  const worker = `${BUILD}; test $DOMESTIQUE_TASK != 2 || ${user(`switch -q ${BRANCH}`)}; ${goesBack}`;
  const { code, output } = drive(repo, { worker });
  expect(code, output).toBe(0);
  expect(built(repo)).toEqual(["One", "Two", "Three"]);
  expect(repo.git("status", "--short")).toBe("");
});

test("commits that would overwrite the user's files there wait for the next run", () => {
  const repo = withPlan(BOXES);
  const looks = `${user(`switch -q ${BRANCH}`)}; echo mine > "$REPO/Two.txt"`;
  expect(drive(repo, { worker: `${BUILD}; test $DOMESTIQUE_TASK = 1 || { ${looks}; }` }).output).toContain(
    "cannot move there",
  );
  expect(repo.read("Two.txt")).toBe("mine\n");
  repo.git("switch", "-q", "main");
  expect(drive(repo).code).toBe(0);
  expect(built(repo)).toEqual(["One", "Two"]);
  expect(launches(repo)).toHaveLength(4);
});

test("a run is cleaned once its branch is squashed in", () => {
  const repo = withPlan(BOXES);
  drive(repo);
  repo.git("merge", "--squash", BRANCH);
  repo.commit("all").write({ "One.txt": "rewritten\n" }).commit("later");
  expect(repo.dom("runs", "clean").stdout).toContain("Removed plan, and its branch");
});

test("a plan with nothing to do names no branch", () => {
  expect(drive(withPlan("- [x] One\n")).output).toContain("Nothing was committed: 1 of 1 task done");
});

test("what a worker detaches ends with it", () => {
  const repo = project();
  const daemon = `require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" })`;
  run(repo, {
    worker: `${WRITE}; node -e 'const it = ${daemon}; it.unref(); console.log(String(it.pid))' > "$NOTES/pid"`,
  });
  expect(isRunning(repo, repo.notes.read("pid"))).toBe(false);
});

test("max_codex_calls counts workers alone, and what they built is still reviewed", () => {
  const repo = project();
  const slices = ["a", "b", "c"].map((id) => slice(id));
  const { json } = run(repo, { slices, review: "sleep 0.3; echo PASS", max_codex_calls: 2 });
  expect(json).toMatchObject({ outcome: "stopped", calls: 4 });
  expect(json.integration.merged).toHaveLength(2);
});

test("a job whose worker is a client is reviewed", () => {
  const repo = project().write({
    "../job.json": JSON.stringify({ arc_id: "j", executor: "claude", slices: [slice("a")] }),
  });
  expect(repo.dom("run", "../job.json", "--dry-run").stdout).toContain("Reviewer: claude");
});

test.each([
  ["tasks.json", '{"master":{"tasks":[{"id":1,"title":"a"}]}}', "Task Master"],
  ["prd.json", '{"project":"a","userStories":[]}', "user stories"],
  ["a", undefined, "a folder"],
  ["add a login page", undefined, "a sentence"],
])("%s is no plan, and the error says what it is", (name, text, what) => {
  const { code, stderr } = project(text ? { [name]: text } : {}).dom("run", name);
  expect(code).toBe(2);
  expect(stderr).toMatch(new RegExp(`${what}.*--spec`, "s"));
});
