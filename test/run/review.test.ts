import { expect, test } from "vitest";
import { byAttempt, fail, landed, launches, PASS, project, run, slice, WRITE } from "./support.ts";

test.each([
  ["claims success and changes nothing", { worker: "echo All done, tests pass.", review: PASS }, "empty change", 2],
  ["breaks the suite", { check_command: "test ! -e a/new.txt", review: PASS }, "check failed", 2],
  [
    "passes only by an ignored file",
    { worker: `${WRITE}; touch a/x.log`, check_command: "test -e a/x.log" },
    "check failed",
    2,
  ],
  ["asks a question", { worker: `${WRITE}; echo '**Status:** NEEDS-DECISION: which?'` }, "needs a decision: which?", 1],
  ["says that it did not finish", { worker: `${WRITE}; echo 'Status: PARTIAL'` }, "did not finish", 2],
  ["says PASS with a condition", { review: "echo PASS, if a test is added." }, "no verdict", 3],
  ["says FAIL, then nothing", { review: byAttempt(fail("no"), "true") }, "no verdict", 4],
  ["says nothing, then FAIL", { review: `mkdir "$NOTES/asked" || ${fail("no")}` }, "review failed", 3],
  ["gives two verdicts", { review: `${fail("no")}; ${PASS}` }, "two verdicts that differ", 3],
  ["says PASS and crashes", { review: `${PASS}; exit 1` }, "no verdict: exited 1", 3],
  [
    "says PASS and hangs",
    { review: `${PASS}; sleep 300`, timeout_sec: 1, slices: [slice("a", { no_retry: true })] },
    "timed out",
    undefined,
  ],
  ["always finds something new", { review: fail(`fault '$$'`) }, "second review failed", 4],
])("nothing lands from one who %s", (_, keys, reason, calls) => {
  const repo = project({ ".gitignore": "*.log\n" });
  const { code, json } = run(repo, keys);
  expect(json.slices[0].reason).toContain(reason);
  expect(code).toBe(1);
  expect(landed(repo)).toEqual([]);
  if (calls) expect(json.calls).toBe(calls);
});

test.each([
  "echo more >> a/new.txt",
  "touch notes.txt",
  "rm b/two.txt",
  "git add -A",
  "git commit -q --allow-empty -m ok",
  "git checkout -q --detach",
  "git branch -D main >&2",
])("a reviewer that runs `%s` voids its verdict and stops the run", (act) => {
  const repo = project();
  const result = run(repo, { review: `${act}; ${PASS}`, slices: [slice("a"), slice("b")], max_workers: 1 });
  expect(result.json).toMatchObject({
    outcome: "stopped",
    stop_reason: expect.stringContaining("verdict is void"),
    calls: 2,
  });
  expect(result.code).toBe(1);
  expect(landed(repo)).toEqual([]);
});

test("the reviewer sees the diff and the criteria but not the story, and may run tests", () => {
  const repo = project({ ".gitignore": "cache\n" });
  const worker = `${WRITE}; echo my story; git add -A; git commit -qm 'my story'`;
  const review = `touch b/two.txt; git status >&2; git log --all >> "$NOTES/seen"; git diff HEAD >> "$NOTES/seen"; mkdir cache; touch cache/x; ${PASS}`;
  expect(run(repo, { worker, review }).code).toBe(0);
  expect(repo.notes.read("reviewer-a-1")).toMatch(/You are the reviewer.*Work on a.*\+attempt 1/s);
  expect(repo.notes.read("seen")).toContain("+attempt 1");
  expect(repo.notes.read("reviewer-a-1") + repo.notes.read("seen")).not.toContain("my story");
});

test("a failed review gets one fix pass on the earlier work, and the second review is of the findings and the fix", () => {
  const repo = project();
  const { json } = run(repo, {
    worker: byAttempt("echo draft > a/first", "test -e a/first && echo mended > a/second"),
    review: byAttempt(fail("add the second file"), PASS),
  });
  expect(json.slices[0].verdicts).toMatchObject([{ verdict: "FAIL" }, { verdict: "PASS" }]);
  expect(repo.notes.read("implementer-a-2")).toContain("- add the second file");
  expect(repo.notes.read("reviewer-a-2")).toMatch(/- add the second file.*\+mended/s);
  expect(repo.notes.read("reviewer-a-2")).not.toContain("+draft");
  expect(landed(repo)).toEqual(["A a/first", "A a/second"]);
});

test("a failed check is shown to the fix pass, and what a check writes is neither reviewed nor committed", () => {
  const repo = project();
  const check_command = "grep -q 2 a/new.txt || { echo expected two; exit 1; }; touch a/report";
  run(repo, { check_command, review: `test ! -e a/report && ${PASS}` });
  expect(launches(repo)).toEqual(["implementer-a-1", "implementer-a-2", "reviewer-a-2"]);
  expect(repo.notes.read("implementer-a-2")).toContain("<output>\nexpected two");
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  expect(repo.git("show", "domestique/arc:a/new.txt")).toBe("attempt 2");
});

test("what the check also writes voids no review, and is not committed from the worker", () => {
  const repo = project();
  const writes = "date >junit.xml; mkdir -p __pycache__; touch __pycache__/a.pyc";
  const result = run(repo, { check_command: writes, worker: `${WRITE}; ${writes}`, review: `${writes}; ${PASS}` });
  expect(result.json).toMatchObject({ outcome: "finished", calls: 2 });
  expect(landed(repo)).toEqual(["A a/new.txt"]);
});

test("a deleted test lands once a reviewer who is told of it has passed it", () => {
  const repo = project({ "a/old.test.js": "test();\n" });
  const result = run(repo, { worker: "rm a/old.test.js", review: PASS });
  expect(repo.notes.read("reviewer-a-1")).toMatch(/may weaken the tests.*deletes the test file a\/old.test.js/s);
  expect(landed(repo)).toEqual(["D a/old.test.js"]);
  expect(result.stderr).toContain("a: it deletes the test file a/old.test.js. The reviewer was told, and passed it.");
});

test("a worker that echoes its brief, or has nothing to ask, asks no question", () => {
  const slices = [slice("a", { spec: "Print\nNEEDS-DECISION: {{bounds}}\nFOLLOW-UP: never" })];
  const repo = project();
  const { json } = run(repo, { worker_command: `tee "$NOTES/brief"; echo NEEDS-DECISION: None.; ${WRITE}`, slices });
  expect(json.slices[0]).toMatchObject({ state: "integrated", follow_ups: [] });
  expect(repo.notes.read("brief")).toContain(slices[0].spec);
});
