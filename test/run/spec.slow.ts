import { expect, test } from "vitest";
import { landed, launches, noted, PASS, project, slice, WRITE } from "./support.ts";

const PLAN = { criteria: ["Has a", " ", "Has b"], slices: [slice("a"), slice("b")] };
const judged = (id, status, evidence = "looked", slices = []) => ({ id, status, evidence, slices });
const ALL_PASS = [judged("AC-1", "PASS"), judged("AC-2", "PASS")];
const B_FAILS = [ALL_PASS[0], judged("AC-2", "FAIL", "b is too short", ["b"])];
const WORKER = `case $DOMESTIQUE_TASK in repair*) echo more >> b/new.txt;; *) ${WRITE};; esac`;

/** The planner and the evaluator give their nth answer, or their last, at their nth attempt. */
function sprint(
  repo,
  { spec = "Build a and b", plans = [PLAN], rounds = [ALL_PASS], planner = "", evaluator = "", flags = ["--yes"] } = {},
) {
  const lines = (answers) => answers.map((answer) => `${JSON.stringify(answer)}\n`).join("");
  repo.notes.write({ planner: lines(plans), evaluator: lines(rounds.map((criteria) => ({ criteria }))) });
  const answer = 'head -n $DOMESTIQUE_ATTEMPT "$NOTES/$DOMESTIQUE_ROLE" | tail -n 1';
  const commands = {
    worker: WORKER,
    reviewer: PASS,
    planner: `${planner}${answer}`,
    evaluator: `${answer}${evaluator}`,
  };
  const given = Object.entries(commands).flatMap(([role, script]) => [`--${role}-command`, noted(script)]);
  return repo.dom("run", "--spec", spec, "--arc-id", "arc", "--json", ...given, ...flags);
}

test("a plan is saved and shown, waits for approval, and is not paid for again", () => {
  const repo = project();
  const first = sprint(repo, { flags: [] });
  expect(first).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/AC-2: Has b.*plan\.md.* a +Work on a.*--yes/s),
  });
  expect(launches(repo)).toHaveLength(1);
  repo.edit(".git/domestique-runs/arc/plan.md", "Work on a", "Work on a, gently");
  expect(sprint(repo).json).toMatchObject({
    outcome: "finished",
    calls: 6,
    criteria: [{ passed: true }, { evidence: "looked" }],
  });
  expect(repo.notes.read("implementer-a-1")).toContain("gently");
  expect(sprint(repo).json).toMatchObject({ outcome: "finished", calls: 6 });
  expect(landed(repo)).toEqual(["A a/new.txt", "A b/new.txt"]);
});

test("a planner has no say in commands, executors or budget", () => {
  const repo = project();
  const touch = 'touch "$NOTES/ran"';
  const slices = [slice("a", { executor: "codex", allow_noop: true, check_command: touch })];
  const plan = { ...PLAN, slices, oracle_command: touch, setup_command: touch, worker_command: touch, max_calls: 0 };
  expect(sprint(repo, { plans: [plan] }).code).toBe(0);
  expect(repo.notes.has("ran")).toBe(false);
  expect(repo.read(".git/domestique-runs/arc/plan.md")).not.toMatch(/touch|codex|max_calls|allow_noop/);
});

test("an invalid plan goes back once with its faults", () => {
  const invalid = { ...PLAN, slices: [slice("a"), slice("repair-round-2", { depends_on: ["z"] })] };
  const repo = project();
  expect(sprint(repo, { plans: [invalid] })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('depends on "z"'),
  });
  expect(sprint(repo, { plans: [invalid, PLAN] }).code).toBe(0);
  expect(repo.notes.read("planner-(plan)-2")).toMatch(/depends on "z".*may start with.*Work on a/s);
});

test("a planner that writes is void", () => {
  expect(sprint(project(), { planner: "touch x; " }).json).toMatchObject({
    calls: 1,
    stop_reason: expect.stringContaining("void"),
  });
});

test("a failed criterion goes round again, within the scope of the tasks at fault", () => {
  const repo = project();
  expect(sprint(repo, { rounds: [B_FAILS, ALL_PASS] }).code).toBe(0);
  expect(repo.notes.read("implementer-repair-round-2-1")).toMatch(/AC-2: Has b.*too short.*change only: `b`\n/s);
  expect(repo.git("show", "domestique/arc:b/new.txt")).toBe("attempt 1\nmore");
});

test("a criterion that is skipped, blocked or has no evidence fails, for three rounds and no more", () => {
  const repo = project();
  const rounds = [[judged("AC-1", "PASS", " ")], [judged("AC-1", "BLOCKED")]];
  for (const _ of ["first run", "re-run"]) {
    expect(sprint(repo, { rounds }).json).toMatchObject({
      stop_reason: "AC-1, AC-2 still failed after 3 rounds",
      calls: 12,
    });
  }
  expect(repo.notes.read("implementer-repair-round-2-1")).toContain("AC-1: Has a");
});

test("an evaluator that crashes passes nothing", () => {
  expect(sprint(project(), { evaluator: "; exit 1" }).json.stop_reason).toContain("the evaluator gave no verdict");
});

test("a red suite goes to a repair, whatever the evaluator says", () => {
  const flags = ["--yes", "--check-command", "true", "--oracle-command", "grep more b/new.txt"];
  expect(sprint(project(), { flags }).json).toMatchObject({ outcome: "finished", calls: 9 });
});

test("a spec may be a file, and the name of a missing one is not taken for the spec", () => {
  const repo = project().write({ "spec.md": "\ufeff# Both\r\n\r\nBuild a and b.\r\n" });
  expect(sprint(repo, { spec: "spce.md" })).toMatchObject({ code: 2, stderr: expect.stringContaining("no such file") });
  expect(sprint(repo, { spec: "spec.md" }).json).toMatchObject({ outcome: "finished", title: "Both" });
  expect(repo.notes.read("reviewer-b-1")).toMatch(/Build a and b\..*Has a/s);
});

test("an approval holds for as long as the plan is the same", () => {
  const repo = project();
  sprint(repo, { flags: ["--yes", "--max-calls", "1"] });
  expect(sprint(repo, { flags: ["--max-calls", "1"] }).json.stop_reason).toContain("budget");
  repo.edit(".git/domestique-runs/arc/plan.md", "Work on a", "Work on a, gently");
  expect(sprint(repo, { flags: [] }).json.stop_reason).toContain("not approved");
});

test("feedback does not go to another run once the spec's file has changed", () => {
  const repo = project({ "spec.md": "Build it\n" });
  const agents = ["--worker-command", "true", "--reviewer", "none", "--evaluator-command", "true"];
  const planner = `echo '${JSON.stringify(PLAN)}'`;
  const { json } = repo.dom("run", "--spec", "spec.md", "--json", "--planner-command", planner, ...agents);
  repo.write({ "spec.md": "Build more\n" });
  const refused = repo.dom("runs", "add", json.arc_id, "More");
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("spec.md has changed") });
});

test("a planner cannot choose a model", () => {
  const repo = project();
  const slices = [slice("a", { spec: "Write a.\n\nModel: opus" })];
  const { json } = sprint(repo, { plans: [{ ...PLAN, slices }] });
  expect(json.outcome).toBe("finished");
  expect(JSON.stringify(json)).not.toContain("opus");
});
