import { expect, test } from "vitest";
import { fail, landed, launches, noted, PASS, project, WRITE, withScriptedBd } from "./support.ts";

/** A bead as scripted-bd.sh stores it. "-" is none. */
function bead(title, { status = "open", type = "task", parent = "e", after = "-", assignee = "-" } = {}) {
  return `${[status, type, parent, after, assignee, title].join(" ")}\n`;
}

/** Has bd kill the engine on its nth change: the first is the claim. */
const killAtChange = (count) => ({ env: { KILL_AT: String(count) } });

const TWO = { t1: bead("First"), t2: bead("Second", { after: "t1" }) };

function withEpic(beads = TWO, files = {}) {
  const repo = withScriptedBd(project(files));
  repo.notes.at("beads").write({ e: bead("The epic", { type: "epic", parent: "-" }), ...beads });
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
    sub: bead("Part", { type: "epic" }),
    t3: bead("Third", { parent: "sub", after: "t2" }),
    t0: bead("Last", { after: "sub" }),
  });
  const { code, json, stderr } = drain(repo, { worker: `${WRITE}; echo 'FOLLOW-UP: --Tidy up'` });
  expect(code, stderr).toBe(0);
  expect(subjects(repo)).toEqual(["First", "Second", "Third", "Last"]);
  expect(statusOf(repo, "t0", "t1", "t2", "t3", "sub", "e").join()).toBe("closed,closed,closed,closed,closed,open");
  expect(repo.notes.read("changes").match(/^create/gm)).toHaveLength(1);
  expect(repo.git("rev-list", "--count", "HEAD")).toBe("1");
  expect(repo.status()).toBe("");
  const report = repo.read(json.report_path);
  expect(report).toMatch(/\*\*Finished\*\*.*`true` passed.*8 calls.*\| t1: First \| landed \| \w{7} \| +\| PASS \|/s);
  expect(report).toMatch(/- t1: Tidy up \(new\d+\)/);
  expect(stderr).toMatch(/git merge --no-ff epic\/e\n.*bd close e/s);
  expect(report).not.toContain(repo.scratch);
});

test.each([
  ["a second failed review", { review: fail("no") }, "second review failed", 4],
  ["a regression", { flags: ["--check-command", "true", "--oracle-command", "test ! -e t1"] }, "check failed", 2],
  ["a question", { worker: "echo NEEDS-DECISION: red or blue" }, "needs a decision: red or blue", 1],
  ["two crashes", { worker: "exit 1" }, "exited 1", 2],
  ["a worker that closes its own bead", { worker: "bd close t1" }, "empty change", 2],
  ["a change of permissions", { worker: "mkdir .claude; touch .claude/settings.json" }, "settings of a client", 2],
  ["a reviewer that edits", { review: `touch x; ${PASS}` }, "void", 2],
  ["a suite that is red at the start", { flags: [] }, "red before any work, so nothing was spent: `make test`", 0],
])("%s stops the run, with the bead open", (_, options, reason, calls) => {
  const repo = withEpic({ ...TWO, t2: bead("Second") }, { Makefile: "test:\n\tfalse\n" });
  const { code, json } = drain(repo, options);
  expect(json).toMatchObject({ outcome: "stopped", stop_reason: expect.stringContaining(reason), calls });
  expect(code).toBe(1);
  expect(landed(repo, "epic/e")).toEqual([]);
  expect(repo.notes.read("beads/t1")).toBe(TWO.t1);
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
  const repo = withEpic({ ...TWO, t1: bead("First", { status: "in_progress", assignee: "someone" }) });
  expect(drain(repo).json).toMatchObject({
    outcome: "blocked",
    stop_reason: expect.stringContaining("t1 (claimed, with someone)"),
  });
  expect(drain(repo, { env: { BEADS_ACTOR: "someone" } }).code).toBe(0);
});

test.each([
  ["claiming", killAtChange(1)],
  ["filing side work, with the commit made", killAtChange(2)],
  ["closing", killAtChange(3)],
])("after a kill on %s, no bead is lost, repeated or left claimed", (_, options) => {
  const repo = withEpic();
  const worker = `${WRITE}; echo FOLLOW-UP: Tidy`;
  expect(drain(repo, { worker, ...options }).code).toBe(null);
  expect(drain(repo, { worker }).code).toBe(0);
  expect(subjects(repo)).toEqual(["First", "Second"]);
  expect(statusOf(repo, "t1", "t2")).toEqual(["closed", "closed"]);
  expect(launches(repo)).toHaveLength(4);
  expect(repo.notes.read("changes").match(/^create/gm)).toHaveLength(1);
});

test("a reopened bead is worked on again, not closed on its old commit", () => {
  const repo = withEpic({ t1: TWO.t1 });
  drain(repo);
  repo.notes.write({ "beads/t1": bead("First", { status: "in_progress" }) });
  drain(repo, { worker: "bd create Other", ...killAtChange(3) });
  expect(drain(repo, { worker: "touch again" }).code).toBe(0);
  expect(subjects(repo)).toEqual(["First", "First"]);
});

test.each([
  ["another bead that a worker closes is reopened", {}, [1], "closed"],
  ["another bead that a worker closes is reopened after a kill too", killAtChange(2), [null, 1], "open"],
])("%s", (_, options, codes, first) => {
  const repo = withEpic();
  const runs = codes.map(() => drain(repo, { worker: `${WRITE}; bd close t2`, ...options }));
  expect(runs.map(({ code }) => code)).toEqual(codes);
  expect(runs.at(-1).json.stop_reason).toContain("t2 got closed");
  expect(statusOf(repo, "t1", "t2")).toEqual([first, "open"]);
});

test("a bead that a worker deletes stops the run", () => {
  const { json } = drain(withEpic(), { worker: `${WRITE}; rm "$NOTES/beads/t2"` });
  expect(json).toMatchObject({ outcome: "stopped", stop_reason: expect.stringContaining("t2 left the epic") });
});

test("a bead that its worker closed just before a kill is taken up again", () => {
  const repo = withEpic({ t1: TWO.t1 });
  expect(drain(repo, { worker: "bd close t1", ...killAtChange(2) }).code).toBe(null);
  expect(drain(repo).code).toBe(0);
  expect(subjects(repo)).toEqual(["First"]);
});

test("a bead that was handed to someone else after a kill is left to them", () => {
  const repo = withEpic({ t1: TWO.t1 });
  drain(repo, { worker: "bd create Other", ...killAtChange(2) });
  repo.notes.write({ "beads/t1": bead("First", { status: "in_progress", assignee: "someone" }) });
  expect(drain(repo).json).toMatchObject({ outcome: "blocked", calls: 1 });
});

test("work below a closed bead is done, and what is blocked, deferred or another's is left alone", () => {
  const repo = withEpic({
    shut: bead("Shut", { status: "closed" }),
    t1: bead("First", { parent: "shut" }),
    far: bead("Elsewhere", { parent: "-" }),
    t2: bead("Blocked", { status: "in_progress", after: "far" }),
    later: bead("Later", { status: "deferred", type: "epic" }),
    t3: bead("Deferred", { parent: "later" }),
    t4: bead("Theirs", { assignee: "someone" }),
  });
  const { json } = drain(repo, { worker: `${WRITE}; bd close t4` });
  expect(json.outcome).toBe("blocked");
  expect(subjects(repo)).toEqual(["First"]);
  expect(statusOf(repo, "t4")).toEqual(["closed"]);
});

test.each([
  ["", [{}]],
  [", even after a kill", [killAtChange(2).env, {}]],
])("an epic that fails its acceptance criteria is not left closed%s", (_, runs) => {
  const repo = withEpic({ t1: TWO.t1 });
  const flags = ["--evaluator-command", fail("It is slow")];
  const worker = "mkdir -p $DOMESTIQUE_TASK; touch $DOMESTIQUE_TASK/x";
  const { json } = runs
    .map((env) => drain(repo, { worker, flags, env: { AUTO_CLOSE: "t1", ACCEPTANCE: "It is fast", ...env } }))
    .at(-1);
  expect(json).toMatchObject({ outcome: "failed", criteria: [{ criterion: "It is fast", passed: false }] });
  expect(statusOf(repo, "t1", "e")).toEqual(["closed", "open"]);
});

test("with --keep-going, a stuck bead is released and those that do not wait for it land", () => {
  const repo = withEpic({ ...TWO, t3: bead("Third") });
  const worker = `if [ $DOMESTIQUE_TASK = t1 ]; then echo NEEDS-DECISION: red or blue; else ${WRITE}; fi`;
  expect(drain(repo, { worker, flags: ["--keep-going"] }).json.stop_reason).toBe("task t1 did not land");
  expect(statusOf(repo, "t1", "t2", "t3")).toEqual(["open", "open", "closed"]);
});

test("with --max-workers, ready beads run side by side", () => {
  const repo = withEpic({ ...TWO, t3: bead("Third") });
  const meet = 'until [ $(wc -l < "$NOTES/launches") -ge 2 ]; do sleep 0.02; done';
  const { code, stderr } = drain(repo, {
    worker: `${meet}; ${WRITE}`,
    flags: ["--max-workers", "2", "--timeout-sec", "30"],
  });
  expect(code, stderr).toBe(0);
  expect(launches(repo).slice(0, 2).sort()).toEqual(["implementer-t1-1", "implementer-t3-1"]);
  expect(statusOf(repo, "t1", "t2", "t3")).toEqual(["closed", "closed", "closed"]);
});

test("side work that cannot be filed does not keep a bead open", () => {
  const review = `echo '{"verdict":"PASS","risks":["Rename it"]}'`;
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
  const beads = {
    e: bead("The epic", { status: "closed", type: "epic", parent: "-" }),
    t1: bead("First", { assignee: "me" }),
  };
  const repo = withEpic(beads);
  expect(drain(repo, { worker: "true", env: { BEADS_ACTOR: "me" } }).json.calls).toBe(2);
  expect(statusOf(repo, "e")).toEqual(["closed"]);
  expect(repo.notes.read("beads/t1")).toBe(beads.t1);
});

test("a task whose children did its work is reviewed, and closed with no commit", () => {
  const repo = withEpic({ t0: bead("Whole"), t1: bead("Part", { parent: "t0" }) });
  expect(drain(repo, { worker: "touch done" }).json).toMatchObject({ outcome: "finished", calls: 4 });
  expect(subjects(repo)).toEqual(["Part"]);
});

test("a default branch is refused, whatever its name", () => {
  const repo = withEpic();
  repo.git("branch", "epic/e");
  repo.git("update-ref", "refs/remotes/origin/epic/e", "HEAD");
  repo.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/epic/e");
  expect(drain(repo)).toMatchObject({ code: 1, stderr: expect.stringContaining("default branch") });
});
