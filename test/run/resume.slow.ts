import { expect, test } from "vitest";
import { isRunning, job, landed, launches, PASS, project, run, slice, states, WRITE, waitFor } from "./support.ts";

const THREE = ["a", "b", "c"].map((id) => slice(id));
/** `timeout` moves to a process group of its own. */
const SLEEP = `${process.platform === "linux" ? "timeout 300 " : ""}sleep 300`;
const HANG = `${SLEEP} & echo $! > "$NOTES/child.tmp"; mv "$NOTES/child.tmp" "$NOTES/child"; wait`;
const hangOnce = (task) => `if [ $DOMESTIQUE_TASK = ${task} -a ! -e "$NOTES/child" ]; then ${HANG}; fi`;

test("the budget holds across retries and re-runs", () => {
  const repo = project();
  const keys = { worker: `[ $DOMESTIQUE_ATTEMPT = 1 ] || { ${WRITE}; }`, slices: THREE, max_workers: 1 };
  const { json } = run(repo, { ...keys, max_codex_calls: 3 });
  expect(json).toMatchObject({ outcome: "stopped", stop_reason: expect.stringContaining("budget of 3") });
  expect(states(run(repo, { ...keys, max_calls: 3 }))).toEqual({ a: "memoized", b: "pending", c: "pending" });
  expect(launches(repo)).toHaveLength(3);
  expect(repo.dom(...job(repo, { ...keys, max_calls: 3 }), "--max-calls", "6").json).toMatchObject({
    outcome: "finished",
    calls: 6,
  });
});

test.each(["SIGINT", "SIGTERM", "SIGKILL"])(
  "%s ends the worker's children, and a re-run goes on from its files",
  async (signal) => {
    const repo = project();
    const slices = [..."abc"].map((id) => slice(id, { files_in_scope: [`${id}.txt`] }));
    const args = job(repo, { worker: `echo part >> $DOMESTIQUE_TASK.txt; ${hangOnce("b")}`, slices, max_workers: 1 });
    const first = repo.start("domestique", args);
    await waitFor(() => repo.notes.has("child"));
    first.child.kill(signal);
    expect((await first.done).code).not.toBe(0);
    await waitFor(() => !isRunning(repo, repo.notes.read("child")));
    expect(repo.dom("runs").stdout).toMatch(/arc +stopped/);
    expect(repo.dom(...args).json).toMatchObject({ outcome: "finished", calls: 4 });
    expect(launches(repo)).toEqual(["a", "b", "b", "c"].map((id) => `implementer-${id}-1`));
    expect(landed(repo)).toEqual(["A a.txt", "A b.txt", "A c.txt"]);
    expect(repo.git("show", "domestique/arc:b.txt")).toBe("part\npart");
  },
);

test("a kill during the review does not cost the work", async () => {
  const repo = project();
  const args = job(repo, { review: `${hangOnce("a")}; ${PASS}` });
  const first = repo.start("domestique", args);
  await waitFor(() => repo.notes.has("child"));
  first.child.kill("SIGKILL");
  await first.done;
  expect(repo.dom(...args).code).toBe(0);
  expect(launches(repo)).toEqual(["implementer-a-1", "reviewer-a-1", "reviewer-a-1"]);
});

test("a time-out ends a worker that ignores TERM, and an exit ends what it left running", async () => {
  const repo = project();
  const leave = `${SLEEP} & echo $! > "$NOTES/left"; ${WRITE}`;
  const worker = `if [ $DOMESTIQUE_TASK = a ]; then trap '' TERM; ${HANG}; sleep 300; else ${leave}; fi`;
  const { json } = run(repo, { worker, timeout_sec: 1, slices: [slice("a", { no_retry: true }), slice("b")] });
  expect(json.slices[0]).toMatchObject({ state: "worker_failed", status: "timed_out" });
  await waitFor(() => !["child", "left"].some((name) => isRunning(repo, repo.notes.read(name))));
});

test("endless output neither fills the disk nor hides the end", () => {
  const repo = project();
  const { json } = run(repo, { worker: `head -c 70000000 /dev/zero; echo; echo FOLLOW-UP: Tidy; ${WRITE}` });
  expect(json.slices[0]).toMatchObject({ state: "integrated", follow_ups: ["Tidy"] });
  expect(repo.read(".git/domestique-runs/arc/tasks/a/1-implementer-output.log").length).toBeLessThan(2 ** 23);
});
