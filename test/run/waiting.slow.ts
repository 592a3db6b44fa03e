import { expect, test } from "vitest";
import { parseDeadline } from "../../src/engine/drivers/run/deadline.ts";
import { job, landed, launches, project, run, slice, states, WRITE, waitFor } from "./support.ts";

const failed = (message) => `echo '${JSON.stringify({ type: "result", is_error: true, result: message })}'; exit 1`;
const said = (result, more) => `echo '${JSON.stringify({ type: "result", subtype: "success", result, ...more })}'`;
const DONE = said("DONE");
const NOTE = 'echo "$DOMESTIQUE_ROLE-$DOMESTIQUE_TASK-$DOMESTIQUE_ATTEMPT" >> "$NOTES/launches"; cat > "$NOTES/brief"';
const launchCount = '$(wc -l < "$NOTES/launches")';
const KEYS = { executor: "claude", reviewer: "none", sandbox: "off", backoff_sec: 0.01 };

function withClient(script, repo = project()) {
  return repo.program("claude", `case $1 in auth | --version) exit;; esac; ${NOTE}; ${script}`);
}

test.each([
  "API Error: 429 rate_limit_error",
  "API Error: 529 Overloaded",
  "Unable to connect to API (ECONNREFUSED)",
  "You have hit your limit, try again in 0.05s",
])("%j is waited out, uses up no attempt or budget, and the files are kept", (message) => {
  const repo = withClient(`echo part >> a/new.txt; if [ ${launchCount} -le 3 ]; then ${failed(message)}; fi; ${DONE}`);
  const { json, stderr } = run(repo, { ...KEYS, max_calls: 1, slices: [slice("a", { no_retry: true })] });
  expect(json).toMatchObject({ outcome: "finished", calls: 1, slices: [{ attempts: 1 }] });
  expect(stderr).toMatch(/Waiting 0:0\d, until/);
  expect(repo.notes.read("brief")).toContain("Go on from the work in this folder");
  expect(repo.git("show", "domestique/arc:a/new.txt")).toBe("part\npart\npart\npart");
});

test("a reviewer's outage is waited out, and the work is not done again", () => {
  const verdict = said("", { structured_output: { verdict: "PASS" } });
  const repo = withClient(`if [ ${launchCount} -le 4 ]; then ${failed("API Error: 529")}; fi; ${verdict}`);
  expect(run(repo, { ...KEYS, executor: "command", reviewer: "claude" }).json).toMatchObject({
    outcome: "finished",
    calls: 2,
  });
});

test.each([
  ["the limit on waiting", {}, "more than 6:00:00"],
  ["the deadline", { until: "8h" }, "pass the deadline"],
])("a reset beyond %s exits 7 at once, holds back every task, and the same command goes on", (_, limits, reason) => {
  const repo = withClient(`echo half > a/half; ${failed("Usage limit reached, try again in 2 days")}`);
  const keys = { ...KEYS, ...limits, max_workers: 1, slices: [slice("a"), slice("b")] };
  const { code, json } = run(repo, keys);
  expect(code).toBe(7);
  expect(json).toMatchObject({ outcome: "stopped", calls: 0, stop_reason: expect.stringContaining(reason) });
  expect(launches(repo)).toHaveLength(1);
  expect(repo.git("show", `${json.slices[0].branch}:a/half`)).toBe("half");
  expect(run(withClient(`${WRITE}; ${DONE}`, repo), keys).code).toBe(0);
  expect(landed(repo)).toEqual(["A a/half", "A a/new.txt", "A b/new.txt"]);
});

test("an outage that outlasts max_wait_sec exits 7, after pauses that double", () => {
  const repo = withClient(failed("API Error: 529"));
  expect(run(repo, { ...KEYS, max_wait_sec: 0.1 }).code).toBe(7);
  expect(launches(repo)).toHaveLength(4);
});

test("a bad login stops at once, uses up no attempt, and keeps the files", () => {
  const repo = withClient(`touch a/half; ${failed("API Error: 401 invalid x-api-key")}`);
  const keys = { ...KEYS, max_workers: 1, slices: [slice("a"), slice("b")] };
  const first = run(repo, keys);
  expect(first.code).toBe(1);
  expect(first.json).toMatchObject({ calls: 1, stop_reason: expect.stringContaining("login error") });
  expect(run(withClient(`${WRITE}; ${DONE}`, repo), keys).json.slices).toMatchObject([
    { attempts: 1 },
    { attempts: 1 },
  ]);
  expect(landed(repo)).toContain("A a/half");
});

test("the cost cap exits 7, and going on does not pay again for a task that is parked", () => {
  const usage = { total_cost_usd: 0.6, usage: { input_tokens: 1, output_tokens: 1 } };
  const repo = withClient(
    `if [ $DOMESTIQUE_TASK = a ]; then ${said("NEEDS-DECISION: Which?", usage)}; else ${WRITE}; ${said("DONE", usage)}; fi`,
  );
  const args = [
    ...job(repo, { ...KEYS, max_workers: 1, slices: [..."abc"].map((id) => slice(id)) }),
    "--max-cost",
    "1",
  ];
  const first = repo.dom(...args);
  expect(first.code).toBe(7);
  expect(states(first)).toEqual({ a: "needs_decision", b: "integrated", c: "pending" });
  expect(states(repo.dom(...args))).toEqual({ a: "needs_decision", b: "memoized", c: "integrated" });
  expect(launches(repo)).toHaveLength(3);
});

test("a cost cap that could not count the client is refused as the only limit", () => {
  const repo = project().program("codex", "true");
  const dryRun = (keys) => repo.dom(...job(repo, { executor: "codex", max_cost: 5, ...keys }), "--dry-run");
  expect(dryRun()).toMatchObject({ code: 2, stderr: expect.stringContaining("Add --max-calls or --until") });
  expect(dryRun({ until: "8h" })).toMatchObject({ code: 0, stderr: expect.stringContaining("reports no cost") });
});

test("the deadline ends a worker with exit 7, and the next goes on from its files", () => {
  const repo = project();
  const worker = "if [ -e a/half ]; then touch a/rest; else touch a/half; sleep 300; fi";
  let result = null;
  // On a busy machine, a short deadline may come before the worker starts.
  for (let seconds = 1; !result?.json.slices[0].branch; seconds *= 2)
    result = run(repo, { worker, until: `${seconds}s` });
  expect(result.code).toBe(7);
  expect(run(repo, { worker }).code).toBe(0);
  expect(landed(repo)).toEqual(["A a/half", "A a/rest"]);
});

test("a worker that crashes twice is parked, and the next run goes on from its files", () => {
  const repo = project();
  expect(states(run(repo, { worker: "echo part >> a/half; exit 1" }))).toEqual({ a: "worker_failed" });
  expect(run(repo).code).toBe(0);
  expect(repo.git("show", "domestique/arc:a/half")).toBe("part\npart");
});

test.runIf(process.platform === "linux")(
  "a terminal shows what a worker does and a countdown, and `runs show` its transcript",
  async () => {
    const content = [{ type: "tool_use", name: "Bash", input: { command: "npm test" } }];
    const call = `echo '${JSON.stringify({ type: "assistant", message: { content } })}'`;
    const repo = withClient(
      `${call}; until [ -e "$NOTES/go" ]; do sleep 0.02; done; ${failed("Usage limit reached, try again in 2 hours")}`,
    );
    const [, file] = job(repo, KEYS);
    const { printed, done } = repo.start("script", ["-qec", `domestique run ${file}`, "/dev/null"]);
    await waitFor(() => /a: Work on a +running +\d:\d\d +1 call +working: Bash npm test/.test(printed.stdout));
    repo.notes.write({ go: "" });
    await waitFor(() => /Waiting 1:59:\d\d\. claude: usage limit/.test(printed.stdout));
    repo.dom("runs", "stop");
    await done;
    const shown = repo.dom("runs", "show", "arc", "a").stdout;
    expect(shown).toContain("Bash npm test");
    expect(shown).not.toContain('"type"');
  },
);

const EVENING = new Date(2027, 0, 10, 22, 30).getTime();

test.each([
  ["8h", new Date(2027, 0, 11, 6, 30)],
  ["1h 30min", new Date(2027, 0, 11, 0, 0)],
  ["07:00", new Date(2027, 0, 11, 7, 0)],
  ["23:15", new Date(2027, 0, 10, 23, 15)],
  ["12AM", new Date(2027, 0, 11, 0, 0)],
])("at 22:30, --until %s is %s", (until, time) => {
  expect(new Date(parseDeadline(until, EVENING))).toEqual(time);
});

test.each(["8", "25:00", "0h", "soon", "8h later"])("--until %s is refused", (until) => {
  expect(() => parseDeadline(until, EVENING)).toThrow("is neither");
});
