import { describe, expect, test } from "vitest";
import { job, landed, launches, PASS, project, run, slice, states, WRITE, waitFor } from "./support.ts";

const LOG = ".git/domestique-runs/arc/events.jsonl";
const BOTH = [slice("a"), slice("b")];

function afterOneTask() {
  const repo = project();
  run(repo);
  return repo;
}

test.each([
  ["a last line that is torn", (text) => `${text}{"sum":"0a1b2c3d","time":17`],
  ["CRLF and no final newline", (text) => text.trimEnd().replaceAll("\n", "\r\n")],
])("a log with %s goes on, and stays readable", (_, change) => {
  const repo = afterOneTask();
  repo.write({ [LOG]: change(repo.read(LOG)) });
  expect(states(run(repo, { slices: BOTH }))).toEqual({ a: "memoized", b: "integrated" });
  expect(repo.dom("runs").stdout).toMatch(/arc +finished +2\/2 +2 calls/);
});

test.each([
  ["a line that is cut short", (text) => text.replace(/"type":"started".*/, ""), /damaged at line \d+/],
  ["a line that is gone", (text) => text.replace(/.*"type":"launched".*\n/, ""), /damaged at line \d+/],
  ["a value that was changed", (text) => text.replace('"finished"', '"failed"'), /damaged at line \d+/],
  ["nothing in it", () => "", /missing or empty/],
])("a log with %s is an error, and nothing is spent", (_, change, message) => {
  const repo = afterOneTask();
  repo.write({ [LOG]: change(repo.read(LOG)) });
  expect(run(repo, { slices: BOTH }).stderr).toMatch(message);
  expect(repo.dom("runs")).toMatchObject({ code: 1, stderr: expect.stringContaining("events.jsonl") });
  expect(launches(repo)).toHaveLength(1);
});

test("the run of a newer version is refused, and its log is left alone", () => {
  const repo = afterOneTask().edit(".git/domestique-runs/arc/run.json", /\d+/, (format) => Number(format) + 1);
  const log = repo.read(LOG);
  expect(run(repo, { slices: BOTH }).stderr).toContain("the run of a newer domestique");
  expect(repo.read(LOG)).toBe(log);
});

test("a log with text that is not ASCII is whole after a second run", () => {
  const repo = project();
  const first = slice("a", { spec: "Añade 日本語" });
  run(repo, { slices: [first] });
  run(repo, { slices: [first, slice("b")] });
  expect(repo.dom("runs").stdout).toMatch(/arc +finished +2\/2 +2 calls/);
});

test("with its records moved away, a run goes on from what its branch shows", () => {
  const repo = afterOneTask().remove(".git/domestique-runs/arc");
  expect(states(run(repo, { slices: BOTH }))).toEqual({ a: "memoized", b: "integrated" });
});

test("the manifest and the report are computed from the log", () => {
  const repo = afterOneTask();
  const saved = JSON.parse(repo.read(".git/domestique-runs/arc/manifest.json"));
  repo.remove(".git/domestique-runs/arc/manifest.json").remove(".git/domestique-runs/arc/report.md");
  expect(repo.dom("runs", "show", "--json").json).toEqual(saved);
});

describe("after a kill", () => {
  test("at any event from a task's commit on, it has landed once and is not paid for again", () => {
    const repo = project();
    run(repo, { review: PASS });
    const lines = repo.read(LOG).split(/(?<=\n)/);
    const landing = lines.findIndex((line) => line.includes('"type":"landed"'));
    for (let kept = landing; kept < lines.length; kept++) {
      const { json } = run(repo.write({ [LOG]: lines.slice(0, kept).join("") }), { review: PASS });
      expect(json, `with ${kept} events`).toMatchObject({ outcome: "finished", calls: 2 });
    }
    expect(repo.git("rev-list", "--count", "main..domestique/arc")).toBe("1");
  });

  test("at any earlier event, it lands once, and with a review", () => {
    const repo = project();
    run(repo, { review: PASS });
    const lines = repo.read(LOG).split(/(?<=\n)/);
    const [first, last] = ["started", "landed"].map((type) =>
      lines.findIndex((line) => line.includes(`"type":"${type}"`)),
    );
    for (let kept = first; kept <= last; kept++) {
      repo.git("branch", "-D", "domestique/arc");
      expect(
        run(repo.write({ [LOG]: lines.slice(0, kept).join("") }), { review: PASS }).code,
        `with ${kept} events`,
      ).toBe(0);
      expect(repo.git("log", "--format=%b", "main..domestique/arc")).toMatch(/^Domestique-Task: \S+ a \w+ reviewed$/);
    }
  });
});

test("a task that is taken out of the plan is cancelled, with its files kept, while the others go on", async () => {
  const repo = project().write({ "plan.md": "- [ ] T1 [P] One\n- [ ] T2 [P] Two\n" });
  const hang = 'touch half; touch "$NOTES/hanging"; sleep 300';
  const worker = `if [ $DOMESTIQUE_TASK = T1 ]; then ${hang}; else until [ -e "$NOTES/go" ]; do sleep 0.02; done; ${WRITE}; fi`;
  const started = repo.start("domestique", ["run", "plan.md", "--worker-command", worker, "--reviewer", "none"]);
  await waitFor(() => repo.notes.has("hanging"));
  repo.edit("plan.md", "- [ ] T1 [P] One\n", "").notes.write({ go: "" });
  expect((await started.done).code).toBe(0);
  expect(landed(repo, "domestique/plan")).toEqual(["A T2/new.txt"]);
  expect(repo.git("show", "--format=", "--name-only", "refs/domestique/plan/T1-work")).toBe("half");
});

test("an approval survives a rebase that leaves the patch the same, and no other", () => {
  const reviewsOfB = (a) => {
    const repo = project({ "list.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n" });
    const wait = (condition) => `until ${condition}; do sleep 0.02; done`;
    const worker = `if [ $DOMESTIQUE_TASK = a ]; then ${wait('grep -q reviewer-b "$NOTES/launches"')}; ${a}; else echo b >> list.txt; fi`;
    const review = `[ $DOMESTIQUE_TASK = a ] || ${wait('git -C "$REPO" rev-parse -q --verify domestique/arc >&2')}; ${PASS}`;
    const slices = ["a", "b"].map((id) => slice(id, { files_in_scope: undefined }));
    expect(repo.dom(...job(repo, { worker, review, slices })).code).toBe(0);
    return launches(repo).filter((name) => name.startsWith("reviewer-b")).length;
  };
  expect(reviewsOfB("(echo 0; cat list.txt) > new; mv new list.txt")).toBe(1);
  expect(reviewsOfB("mv list.txt moved.txt")).toBe(2);
});
