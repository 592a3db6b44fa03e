import { join } from "node:path";
import { expect, test } from "vitest";
import { fail, landed, launches, noted, PASS, project, WRITE } from "./support.ts";

const TWO = { t1: "open task e - - First", t2: "open task e t1 - Second" };

function withEpic(beads = TWO, files = {}) {
  const repo = project(files).program(
    "bd",
    `exec sh ${JSON.stringify(join(import.meta.dirname, "scripted-bd.sh"))} "$@"`,
  );
  const all = Object.entries({ e: "open epic - - - The epic", ...beads });
  repo.notes.at("beads").write(Object.fromEntries(all.map(([id, line]) => [id, `${line}\n`])));
  return repo;
}

function drain(repo, { worker = WRITE, review = PASS, flags = ["--check-command", "true"], env } = {}) {
  const commands = ["--executor", "command", "--worker-command", noted(worker), "--reviewer-command", noted(review)];
  return repo.run("domestique", ["run", "--epic", "e", "--json", ...commands, ...flags], { env });
}

const statusOf = (repo, ...ids) => ids.map((id) => repo.notes.read(`beads/${id}`).split(" ")[0]);
const subjects = (repo) => repo.git("log", "--reverse", "--format=%s", "main..epic/e").split("\n");

test("an epic is drained in order, nested beads too, and its side work is filed", () => {
  const repo = withEpic({
    ...TWO,
    sub: "open epic e - - Part",
    t3: "open task sub t2 - Third",
    t0: "open task e sub - Last",
  });
  const { code, json, stderr } = drain(repo, { worker: `${WRITE}; echo 'FOLLOW-UP: --Tidy up'` });
  expect(code, stderr).toBe(0);
  expect(subjects(repo)).toEqual(["t1: First", "t2: Second", "t3: Third", "t0: Last"]);
  expect(statusOf(repo, "t0", "t1", "t2", "t3", "sub", "e").join()).toBe("closed,closed,closed,closed,closed,open");
  expect(repo.notes.read("changes").match(/^create/gm)).toHaveLength(1);
  expect([repo.git("branch", "--show-current"), repo.git("rev-list", "--count", "main"), repo.status()]).toEqual([
    "main",
    "1",
    "",
  ]);
  const report = repo.read(json.report_path);
  expect(report).toMatch(/\*\*Finished\*\*.*`true` passed.*8 calls.*\| t1: First \| integrated \| \w{7} \| PASS \|/s);
  expect(report).toMatch(/- t1: Tidy up \(new\d+\).*git merge --no-ff epic\/e\ngit push -u origin epic\/e/s);
  expect(report).not.toContain(repo.scratch);
});

test.each([
  ["a second failed review", { review: fail("no") }, "second review failed", 4],
  ["a regression", { flags: ["--check-command", "true", "--oracle-command", "test ! -e t1"] }, "regression", 2],
  ["a question", { worker: "echo NEEDS-DECISION: red or blue" }, "needs a decision: red or blue", 1],
  ["two infrastructure errors", { worker: "exit 1" }, "infrastructure error", 2],
  ["a worker that closes its own bead", { worker: "bd close t1" }, "empty change", 2],
  ["a change of permissions", { worker: "mkdir .claude; touch .claude/settings.json" }, "forbidden path", 2],
  ["a reviewer that edits", { review: `touch x; ${PASS}` }, "void", 2],
  ["a suite that is red at the start", { flags: [] }, "red before any work, so nothing was spent: `make test`", 0],
])("%s stops the run, with the bead open", (_, options, reason, calls) => {
  const repo = withEpic({ ...TWO, t2: "open task e - - Second" }, { Makefile: "test:\n\tfalse\n" });
  const { code, json } = drain(repo, options);
  expect(json).toMatchObject({ outcome: "stopped", stop_reason: expect.stringContaining(reason), calls });
  expect([code, landed(repo, "epic/e"), repo.notes.read("beads/t1")]).toEqual([1, [], `${TWO.t1}\n`]);
});

test("the ceiling stops a run, and the next goes on", () => {
  const repo = withEpic();
  const flags = ["--ceiling", "1"];
  expect(drain(repo, { flags }).json.stop_reason).toContain("ceiling of 1");
  expect(drain(repo, { flags }).json).toMatchObject({
    outcome: "finished",
    slices: [{ slice_id: "t1" }, { slice_id: "t2" }],
  });
});

test("another person's claim blocks the epic, and one's own is taken up", () => {
  const repo = withEpic({ ...TWO, t1: "in_progress task e - someone First" });
  expect(drain(repo).json).toMatchObject({
    outcome: "blocked",
    stop_reason: expect.stringContaining("t1 (in_progress, with someone)"),
  });
  expect(drain(repo, { env: { BEADS_ACTOR: "someone" } }).code).toBe(0);
});

test.each([
  ["claiming", { env: { KILL_AT: "1" } }],
  ["filing side work, with the commit made", { env: { KILL_AT: "2" } }],
  ["closing", { env: { KILL_AT: "3" } }],
])("after a kill on %s, no bead is lost, repeated or left claimed", (_, options) => {
  const repo = withEpic();
  const worker = `${WRITE}; echo FOLLOW-UP: Tidy`;
  expect(drain(repo, { worker, ...options }).code).toBe(null);
  expect(drain(repo, { worker }).code).toBe(0);
  expect([subjects(repo), statusOf(repo, "t1", "t2")]).toEqual([
    ["t1: First", "t2: Second"],
    ["closed", "closed"],
  ]);
  expect([launches(repo).length, repo.notes.read("changes").match(/^create/gm).length]).toEqual([4, 1]);
});

test("a reopened bead is worked on again, not closed on its old commit", () => {
  const repo = withEpic({ t1: TWO.t1 });
  drain(repo);
  repo.notes.write({ "beads/t1": "in_progress task e - - First\n" });
  drain(repo, { worker: "bd create Other", env: { KILL_AT: "3" } });
  expect(drain(repo, { worker: "touch again" }).code).toBe(0);
  expect(subjects(repo)).toEqual(["t1: First", "t1: First"]);
});

test.each([
  ["another bead that a worker closes is reopened", {}, [1], "closed"],
  ["so it is after a kill", { env: { KILL_AT: "2" } }, [null, 1], "open"],
])("%s", (_, options, codes, first) => {
  const repo = withEpic();
  const runs = codes.map(() => drain(repo, { worker: `${WRITE}; bd close t2`, ...options }));
  expect(runs.map(({ code }) => code)).toEqual(codes);
  expect([runs.at(-1).json.stop_reason, statusOf(repo, "t1", "t2")]).toEqual([
    expect.stringContaining("t2 got closed"),
    [first, "open"],
  ]);
});

test("a bead that a worker deletes stops the run", () => {
  const { json } = drain(withEpic(), { worker: `${WRITE}; rm "$NOTES/beads/t2"` });
  expect(json).toMatchObject({ outcome: "stopped", stop_reason: expect.stringContaining("t2 left the epic") });
});

test("a bead that its worker closed just before a kill is taken up again", () => {
  const repo = withEpic({ t1: TWO.t1 });
  expect(drain(repo, { worker: "bd close t1", env: { KILL_AT: "2" } }).code).toBe(null);
  expect([drain(repo).code, subjects(repo)]).toEqual([0, ["t1: First"]]);
});

test("a bead that was handed to someone else after a kill is left to them", () => {
  const repo = withEpic({ t1: TWO.t1 });
  drain(repo, { worker: "bd create Other", env: { KILL_AT: "2" } });
  repo.notes.write({ "beads/t1": "in_progress task e - someone First\n" });
  expect(drain(repo).json).toMatchObject({ outcome: "blocked", calls: 1 });
});

test("work below a closed bead is done, and what is blocked, deferred or another's is left alone", () => {
  const repo = withEpic({
    shut: "closed task e - - Shut",
    t1: "open task shut - - First",
    far: "open task - - - Elsewhere",
    t2: "in_progress task e far - Blocked",
    later: "deferred epic e - - Later",
    t3: "open task later - - Deferred",
    t4: "open task e - someone Theirs",
  });
  const { json } = drain(repo, { worker: `${WRITE}; bd close t4` });
  expect([json.outcome, subjects(repo), statusOf(repo, "t4")]).toEqual(["blocked", ["t1: First"], ["closed"]]);
});

test.each([
  ["", [{}]],
  [", even after a kill", [{ KILL_AT: "2" }, {}]],
])("an epic whose last suite is red is not left closed%s", (_, runs) => {
  const repo = withEpic({ t1: TWO.t1 });
  const flags = ["--check-command", '! grep ^closed "$NOTES/beads/t1"'];
  const { json } = runs.map((env) => drain(repo, { flags, env: { AUTO_CLOSE: "t1", ...env } })).at(-1);
  expect(json).toMatchObject({ outcome: "stopped", stop_reason: expect.stringContaining("full suite is red") });
  expect(statusOf(repo, "t1", "e")).toEqual(["closed", "open"]);
});

test("side work that cannot be filed does not keep a bead open", () => {
  const review = `echo '{"verdict":"PASS","findings":[{"summary":"Rename it"}]}'`;
  expect(drain(withEpic({ t1: TWO.t1 }), { review, env: { REFUSE_CREATE: "1" } }).json).toMatchObject({
    outcome: "finished",
    warnings: [expect.stringContaining("not all filed")],
  });
});

test("a bead that someone else claims first is not taken from them", () => {
  const repo = withEpic({ t1: TWO.t1 });
  drain(repo, { env: { RIVAL: "someone" } });
  expect(drain(repo).json).toMatchObject({ outcome: "blocked", calls: 0 });
});

test("a stop gives a bead back to its assignee, and leaves an epic that was closed already", () => {
  const beads = { e: "closed epic - - - The epic", t1: "open task e - me First" };
  const repo = withEpic(beads);
  expect(drain(repo, { worker: "true", env: { BEADS_ACTOR: "me" } }).json.calls).toBe(2);
  expect([statusOf(repo, "e"), repo.notes.read("beads/t1")]).toEqual([["closed"], `${beads.t1}\n`]);
});

test("a task whose children did its work is reviewed, and closed with no commit", () => {
  const repo = withEpic({ t0: "open task e - - Whole", t1: "open task t0 - - Part" });
  expect(drain(repo, { worker: "touch done" }).json).toMatchObject({ outcome: "finished", calls: 4 });
  expect(subjects(repo)).toEqual(["t1: Part"]);
});

test("a default branch is refused, whatever its name", () => {
  const repo = withEpic();
  repo.git("branch", "epic/e");
  repo.git("update-ref", "refs/remotes/origin/epic/e", "HEAD");
  repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/epic/e");
  expect(drain(repo)).toMatchObject({ code: 1, stderr: expect.stringContaining("default branch") });
});
