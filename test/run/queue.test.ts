import fc from "fast-check";
import { expect, test } from "vitest";
import { MergeQueue } from "../../src/engine/drivers/run/merge-queue.ts";
import {
  afterLanding,
  byAttempt,
  fail,
  landed,
  launches,
  PASS,
  project,
  run,
  slice,
  states,
  WRITE,
} from "./support.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const anywhere = (id, fields) => ({ slice_id: id, spec: `Work on ${id}`, ...fields });
const PAIR = [anywhere("a"), anywhere("b")];
/** Both start from one commit, and a lands first. */
const inTurn = (a, b) =>
  `if [ $DOMESTIQUE_TASK = a ]; then until grep -q implementer-b "$NOTES/launches"; do sleep 0.02; done; ${a}; else ${afterLanding("a")}; ${b}; fi`;
const replace = (from, to) => `sed 's/^${from}$/${to}/' list.txt > new; mv new list.txt`;

test("tasks with no scope change one file side by side, and each lands as soon as it is ready", () => {
  const repo = project({ "list.txt": LINES });
  const { json } = run(repo, { slices: PAIR, worker: inTurn(replace(1, "a"), replace(9, "b")) });
  expect(json).toMatchObject({ outcome: "finished", calls: 2 });
  expect(repo.git("show", "domestique/arc:list.txt")).toBe("a\n2\n3\n4\n5\n6\n7\n8\nb");
});

test("a change follows a file that another task has moved", () => {
  const repo = project({ "list.txt": LINES });
  expect(run(repo, { slices: PAIR, worker: inTurn("mv list.txt moved.txt", replace(9, "b")) }).json.calls).toBe(2);
  expect(repo.git("show", "domestique/arc:moved.txt")).toMatch(/b$/);
});

test("a conflict goes back to a worker, with both sides in the file, and is reviewed after that", () => {
  const repo = project({ "list.txt": LINES });
  const resolve = `cp list.txt "$NOTES/seen"; grep -v '^[<=>]' "$NOTES/seen" > list.txt`;
  const worker = inTurn(replace(5, "a"), byAttempt(replace(5, "b"), resolve));
  expect(run(repo, { slices: PAIR, worker, review: PASS }).code).toBe(0);
  expect(repo.notes.read("seen")).toContain("<<<<<<< branch\na\n=======\nb\n>>>>>>> incoming");
  expect(repo.notes.read("implementer-b-2")).toMatch(/Work on a.*in conflict:\s+- list.txt/s);
  expect(launches(repo).filter((name) => name.startsWith("reviewer-b"))).toEqual(["reviewer-b-2"]);
  expect(repo.git("show", "domestique/arc:list.txt")).toContain("4\na\nb\n6");
});

test("work that was approved, and then changed to resolve a conflict, is reviewed again", () => {
  const repo = project({ "list.txt": LINES });
  const a = `until grep -q reviewer-b "$NOTES/launches"; do sleep 0.02; done; ${replace(5, "a")}`;
  const worker = `if [ $DOMESTIQUE_TASK = a ]; then ${a}; else ${byAttempt(replace(5, "b"), "echo both > list.txt")}; fi`;
  const review = `[ $DOMESTIQUE_TASK = a ] || ${afterLanding("a")}; ${PASS}`;
  expect(run(repo, { slices: PAIR, worker, review }).code).toBe(0);
  expect(launches(repo).filter((name) => name.startsWith("reviewer-b"))).toEqual(["reviewer-b-1", "reviewer-b-2"]);
});

test.each([
  ["one deletes what the other edits", "rm list.txt", replace(1, "b")],
  ["one's file is the other's folder", "echo a > x", "mkdir x; echo b > x/y"],
  ["both change a binary file", "printf 'a\\0' > list.txt", "printf 'b\\0' > list.txt"],
])("it is a conflict when %s", (_, a, b) => {
  const repo = project({ "list.txt": LINES });
  const { json } = run(repo, { slices: [anywhere("a"), anywhere("b", { no_retry: true })], worker: inTurn(a, b) });
  expect(json.slices[1]).toMatchObject({
    state: "rejected",
    reason: expect.stringContaining("conflicts with the branch"),
  });
});

test("conflict markers never land, and six tasks that all append to one file each land once", () => {
  const repo = project({ "list.txt": "" });
  const { code, stderr } = run(repo, {
    slices: [..."abcdef"].map((id) => anywhere(id)),
    worker: "echo $DOMESTIQUE_TASK >> list.txt",
  });
  expect(code, stderr).toBe(0);
  expect(repo.git("show", "domestique/arc:list.txt").split("\n").sort()).toEqual([..."abcdef"]);
});

test("a pair that is green alone and red together goes back to a worker, and every commit is green", () => {
  const repo = project();
  const check_command = "! ls a.txt b.txt || { echo they clash; false; }";
  const worker = inTurn("touch a.txt", byAttempt("touch b.txt", "mv b.txt c.txt"));
  expect(run(repo, { slices: PAIR, worker, check_command }).code).toBe(0);
  expect(repo.notes.read("implementer-b-2")).toMatch(/together they fail.*they clash/s);
  expect(repo.git("log", "--format=", "--name-only", "main..domestique/arc")).toBe("c.txt\na.txt");
});

test("a stuck task is parked, and all that does not depend on it goes on", () => {
  const slices = [slice("a"), slice("b", { depends_on: ["a"] }), slice("c", { depends_on: ["b"] }), slice("d")];
  const keys = { slices, max_workers: 1, worker: `[ $DOMESTIQUE_TASK = a ] || { ${WRITE}; }` };
  const result = run(project(), keys);
  expect(states(result)).toEqual({ a: "rejected", b: "pending", c: "pending", d: "integrated" });
  expect(result.json.slices[2].reason).toBe("it depends on b, which did not land");
  expect(result.stderr).not.toMatch(/git merge|git push|gh pr/);
  expect(states(run(project(), { ...keys, keep_going: false })).d).toBe("pending");
});

test("a task that landed unreviewed is reviewed once there is a reviewer, and fixed if it fails", () => {
  const repo = project();
  run(repo);
  const review = `if [ -e a/more ]; then ${PASS}; else ${fail("add more")}; fi`;
  for (const _ of ["the review", "a run after it"]) expect(run(repo, { worker: "touch a/more", review }).code).toBe(0);
  expect(launches(repo)).toEqual(["implementer-a-1", "reviewer-a-1", "implementer-a-1", "reviewer-a-1"]);
  expect(repo.notes.read("implementer-a-1")).toContain("add more");
  expect(landed(repo)).toEqual(["A a/more", "A a/new.txt"]);
});

test("a task that landed unreviewed is not done while its reviewer gives no verdict", () => {
  const repo = project();
  run(repo);
  expect(run(repo, { review: "false" }).json.outcome).toBe("failed");
});

test("of the tasks that landed unchecked, only the one that broke a new check goes back to a worker", () => {
  const repo = project();
  const keys = { slices: [slice("a"), slice("b"), slice("c")], max_workers: 1 };
  run(repo, keys);
  const result = run(repo, { ...keys, check_command: "test ! -e b/new.txt", worker: "mv b/new.txt b/good.txt" });
  expect(states(result)).toEqual({ a: "memoized", b: "integrated", c: "memoized" });
  expect(result.code).toBe(0);
});

test("a new check that is about one task is run for each task that has landed", () => {
  const repo = project();
  run(repo);
  expect(run(repo, { check_command: "test -e $DOMESTIQUE_TASK/ok", worker: "touch a/ok" }).code).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt", "A a/ok"]);
});

test("whatever the timing, the checks and the reviews, a commit lands only on what it was checked on", async () => {
  const fates = fc.array(fc.constantFrom("lands", "fails its check", "fails its review"), { maxLength: 8 });
  const property = fc.asyncProperty(fc.scheduler(), fates, async (timing, fateOf) => {
    const branch = { tip: "" };
    const queue = new MergeQueue(branch);
    const { signal } = new AbortController();
    const later = (value) => timing.schedule(Promise.resolve(value));
    async function take(id) {
      const place = queue.join((onto) => later({ onto, commit: onto + id }));
      for (;;) {
        const { candidate, outdated } = await place.startCheck(signal);
        const passed = await later([...candidate.commit].every((it) => fateOf[it] !== "fails its check"));
        await place.afterChecksAhead(outdated).catch(() => {});
        if (outdated.aborted) continue;
        place.endCheck(passed ? "passed" : "failed");
        if (!passed || (await later(fateOf[id] !== "lands"))) return place.leave();
        await place.reachFront(60_000, signal);
        if (outdated.aborted) continue;
        expect(candidate.onto).toBe(branch.tip);
        branch.tip = await later(candidate.commit);
        return place.leave(true);
      }
    }
    await timing.waitFor(Promise.all(fateOf.map((_, id) => later().then(() => take(id)))));
    expect([...branch.tip].map(Number).sort()).toEqual(fateOf.flatMap((fate, id) => (fate === "lands" ? id : [])));
  });
  await fc.assert(property, { seed: 7, numRuns: 200 });
});

test("a task that waits while a merge or a drop moves the branch is checked on the new tip", async () => {
  const branch = { tip: "old" };
  const queue = new MergeQueue(branch);
  const { signal } = new AbortController();
  const place = queue.join(async (onto) => ({ onto }));
  place.endCheck("passed");
  await queue.alone(async () => {
    await place.startCheck(signal);
    branch.tip = "new";
  }, signal);
  expect((await place.startCheck(signal)).candidate.onto).toBe("new");
});
