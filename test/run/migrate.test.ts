import { expect, test } from "vitest";
import { briefOf, committed, pass, task } from "../session/support.ts";
import { leftByOldVersion } from "./old-versions.ts";
import { landed, launches, noted, PASS, run, slice, states, WRITE, withScriptedBd } from "./support.ts";

test("a killed job goes on where it was, and nothing finished is paid for again", () => {
  const repo = leftByOldVersion("job");
  expect(repo.dom("runs").stdout).toMatch(/arc +stopped +1\/4 +8 calls/);
  expect(repo.dom("runs", "--json").stdout).not.toMatch(/codex_calls|codex_status|worktree|agent_id|retry_of/);
  expect(repo.dom("runs", "resume", "arc").stderr).toContain("Run the command that started it");

  const result = run(repo, { review: PASS, max_workers: 1, slices: [..."abcd"].map((id) => slice(id)) });
  expect(states(result)).toEqual({ a: "memoized", b: "integrated", c: "integrated", d: "integrated" });
  expect(launches(repo)).toEqual(["reviewer-c-2", "implementer-d-1", "reviewer-d-1"]);
  expect(repo.notes.read("reviewer-c-2")).toContain("Add a line");
  expect(repo.git("show", "domestique/arc:c/new.txt")).toBe("by 1.0.0\nby 1.0.0");
  expect(result.json.calls).toBe(11);
});

test("a spec keeps its plan, its landed tasks and its first round", () => {
  const repo = leftByOldVersion("spec");
  const passes = ["AC-1", "AC-2"].map((id) => ({ id, status: "PASS", evidence: "ok" }));
  const roles = {
    worker: "echo more >> b/new.txt",
    planner: "false",
    evaluator: `echo '${JSON.stringify({ criteria: passes })}'`,
  };
  const flags = Object.entries(roles).flatMap(([role, script]) => [`--${role}-command`, noted(script)]);
  const { code, stderr } = repo.dom(
    "run",
    "--spec",
    "Build a and b",
    "--arc-id",
    "arc",
    "--reviewer",
    "none",
    ...flags,
  );
  expect(code, stderr).toBe(0);
  expect(launches(repo)).toEqual(["implementer-repair-round-2-1", "evaluator-(evaluation)-2"]);
  expect(repo.read(".git/domestique-runs/arc/plan.md")).toMatch(
    /Text files.*Has b.*Task b: .*Forbidden: `b\/old`.*After: a/s,
  );
});

test("an epic's claimed bead is reviewed and closed, with the work that it had", () => {
  const repo = withScriptedBd(leftByOldVersion("epic"));
  const { code, stderr } = repo.dom(
    "run",
    "--epic",
    "e",
    "--worker-command",
    noted(WRITE),
    "--reviewer-command",
    noted(PASS),
  );
  expect(code, stderr).toBe(0);
  expect(launches(repo)).toEqual(["reviewer-t2-1"]);
  expect(landed(repo, "epic/e")).toEqual(["A t1/new.txt", "A t2/new.txt"]);
  expect(repo.notes.read("beads/t2")).toMatch(/^closed/);
});

test("a killed run of 2.0.0 goes on with its question, its work and its review, though the plan was renumbered", () => {
  const repo = leftByOldVersion("run", "v2");
  const before = repo.at(".git/domestique-runs").tree();
  expect(repo.dom("runs", "show").stdout).toMatch(/asks:\s+> Which\?.*1 of 4 tasks done.*7 calls/s);
  expect(repo.at(".git/domestique-runs").tree(), "reading changes nothing").toEqual(before);

  repo.write({ "plan.md": `- [x] Zero\n${repo.read("plan.md")}` });
  const agents = ["--worker-command", noted("touch new-$DOMESTIQUE_TASK"), "--reviewer-command", noted(PASS)];
  const { code, stderr, json } = repo.dom("runs", "resume", "plan", "--answer", "3=Both", "--json", ...agents);
  expect(code, stderr).toBe(0);
  expect(launches(repo)).toEqual([
    "implementer-3-1",
    "reviewer-3-1",
    "reviewer-4-2",
    "implementer-5-1",
    "reviewer-5-1",
  ]);
  expect(repo.notes.read("implementer-3-1")).toContain("The user decided: Both");
  expect(repo.notes.read("reviewer-4-2")).toContain("Add a line");
  expect(repo.git("show", "domestique/plan:2.txt")).toBe("by 2.0.0");
  expect(repo.git("show", "domestique/plan:3.txt")).toBe("by 2.0.0\nby 2.0.0");
  expect(json.calls).toBe(12);
  expect(repo.at(".git/domestique-runs").find(/(?:record|progress)\.json$/)).toEqual([]);
});

test("a session of 2.0.0 goes on with its task in flight", () => {
  const repo = leftByOldVersion("session", "v2");
  expect(task(repo, "next").stdout).toContain("Task 2 is in flight");
  const review = task(repo, "review");
  expect(review.stdout).toContain("Passed: `test ! -e broken`");
  expect(briefOf(repo, review)).toMatch(/Add a line.*\n draft\n\+fixed/s);
  pass(repo);
  expect(committed(repo)).toEqual(["plan.md", "two.txt"]);
  expect(task(repo, "next").stdout).toMatch(/Finished.*started from main.*No Welsh/s);
  expect(repo.status()).toBe("?? mine.txt");
});
