import { expect, test } from "vitest";
import { job, landed, launches, project, run, WRITE, waitFor } from "./support.ts";

const HOLD = `touch a/half; echo thinking aloud; until [ -e "$NOTES/go" ]; do sleep 0.02; done; ${WRITE}`;

test("a run with no terminal outlives a hang-up", async () => {
  const repo = project();
  const started = repo.start("domestique", job(repo, { worker: HOLD }));
  await waitFor(() => launches(repo).length);
  started.child.kill("SIGHUP");
  repo.notes.write({ go: "" });
  expect((await started.done).code).toBe(0);
});

test("a detached job from standard input can be stopped, resumed by name and followed", async () => {
  const repo = project();
  const input = repo.read(job(repo, { worker: `${HOLD}; echo ${"$"}{DOMESTIQUE_DETACHED:-clean} > a/env` })[1]);
  expect(repo.run("domestique", ["run", "-", "--detach"], { input }).stdout).toContain("running in the background");
  await waitFor(() => repo.dom("runs", "show").stdout.includes("thinking aloud"));
  expect(repo.dom("runs", "resume", "--detach").stderr).toContain("already running");
  expect(repo.dom("runs", "stop", "arc").stdout).toContain("Stopped arc");
  expect(repo.dom("runs").stdout).toMatch(/arc +stopped/);

  expect(repo.dom("run", "arc", "--detach").code).toBe(0);
  const follower = repo.start("domestique", ["runs", "show", "--follow"]);
  await waitFor(() => /\[a 1\.1-implementer-output\] thinking aloud/.test(follower.printed.stdout));
  repo.notes.write({ go: "" });
  expect((await follower.done).stdout).toMatch(/a: landed.*\*\*Finished/s);
  expect(landed(repo)).toEqual(["A a/env", "A a/half", "A a/new.txt"]);
  expect(repo.git("show", "domestique/arc:a/env")).toBe("clean");
});

test("--detach still shows why a run cannot start", () => {
  const repo = project();
  const refused = repo.dom(...job(repo, { worker_command: "no-such-agent" }), "--detach");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("no-such-agent") });
});

test("--detach waits for the setup, and shows its failure", () => {
  const repo = project();
  const refused = repo.dom(...job(repo, { setup_command: "sleep 0.3; echo no such package; exit 1" }), "--detach");
  expect(refused.stderr).toMatch(/did not start.*no such package/s);
  expect(refused.code).not.toBe(0);
});

test("on_finish is told how the run ended, gets the report, and cannot change the exit code", () => {
  const repo = project();
  const on_finish =
    '{ echo "$DOMESTIQUE_RUN $DOMESTIQUE_OUTCOME $DOMESTIQUE_EXIT_CODE"; cat; } > "$NOTES/told"; exit 3';
  expect(run(repo, { on_finish, worker: "true" }).code).toBe(1);
  expect(repo.notes.read("told")).toMatch(/^arc failed 1\n# Work on a.*empty change/s);
  expect(run(repo, { on_finish })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("on_finish command exited 3"),
  });
});

test("a stale lock whose pid is in use again blocks nothing", () => {
  const repo = project().write({ [`.git/domestique-runs/.arc.lock/${process.pid}`]: "" });
  expect(run(repo).code).toBe(0);
});
