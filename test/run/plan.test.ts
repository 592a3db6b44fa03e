import { expect, test } from "vitest";
import { byAttempt, fail, landed, launches, noted, PASS, project, states, WRITE } from "./support.ts";

const TASKS = `### Task 1: Add the flag
Files: 1
- [ ] It parses

### Task 2: Document it
- [ ] It is in the manual
`;
const PLAN = `# Export as JSON\n\nScripts need to read the report.\n\n${TASKS}`;
const WITH_ACCEPTANCE = PLAN.replace("### Task 1", "## Acceptance\n- It prints JSON.\n\n### Task 1");

function runPlan(repo, { worker = WRITE, review = PASS, flags = [] } = {}) {
  const agents = ["--worker-command", noted(worker), "--reviewer-command", noted(review)];
  return repo.dom("run", "plan.md", "--json", ...agents, ...flags);
}

test("a committed plan runs in order, each task reviewed, and each commit ticks its own task", () => {
  const repo = project({ "plan.md": PLAN });
  const { code, stderr } = runPlan(repo, { flags: ["--max-workers", "1"] });
  expect(code, stderr).toBe(0);
  expect(launches(repo)).toEqual(["implementer-1-1", "reviewer-1-1", "implementer-2-1", "reviewer-2-1"]);
  expect(repo.notes.read("implementer-2-1")).toMatch(/It is in the manual.*Scripts need to read.*Add the flag/s);
  expect(repo.git("show", "domestique/plan~:plan.md")).toMatch(/\[x\] It parses.*\[ \] It is in/s);
  expect(repo.status()).toBe("");
  expect(states(runPlan(repo))).toEqual({ 1: "memoized", 2: "memoized" });
  repo.git("merge", "-q", "domestique/plan");
  expect(runPlan(repo).json).toMatchObject({ outcome: "finished", calls: 4 });
});

test("an uncommitted plan is ticked where it lies, and a task that the user ticked is left alone", () => {
  const text = PLAN.replace("[ ] It parses", "[x] It parses").replaceAll("\n", "\r\n");
  const repo = project().write({ "plan.md": text });
  expect(runPlan(repo).json.warnings.join()).not.toContain("plan.md");
  expect(landed(repo, "domestique/plan")).toEqual(["A 2/new.txt"]);
  expect(repo.read("plan.md")).toBe(text.replace("[ ]", "[x]"));
  repo.git("branch", "-D", "domestique/plan");
  expect(states(runPlan(repo))).toEqual({ 1: "memoized", 2: "integrated" });
});

test("the ticks of parallel tasks on neighbouring lines do not conflict", () => {
  const repo = project({ "plan.md": "- [ ] T001 [P] One\n- [ ] T002 [P] Two\n- [ ] T003 [P] Three\n" });
  expect(runPlan(repo).json).toMatchObject({ outcome: "finished", calls: 6 });
  expect(repo.git("show", "domestique/plan:plan.md")).not.toContain("[ ]");
});

test("two plans with one file name do not share a branch, or their spend", () => {
  const repo = project({ "plan.md": PLAN, "other/plan.md": "### Task 7: Tidy\n" });
  runPlan(repo);
  expect(runPlan(repo.at("other"))).toMatchObject({ code: 2, stderr: expect.stringContaining("--branch") });
  repo.git("merge", "-q", "domestique/plan");
  expect(runPlan(repo.at("other")).json).toMatchObject({ outcome: "finished", calls: 2 });
});

test("a plan needs a reviewer, unless it is told to have none", () => {
  const repo = project({ "plan.md": PLAN });
  const refused = repo.dom("run", "plan.md", "--worker-command", WRITE);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("--reviewer none") });
  expect(repo.dom("run", "plan.md", "--worker-command", WRITE, "--reviewer", "none").code).toBe(0);
});

test("acceptance is judged on the whole branch, by the reviewer's command if there is no evaluator", () => {
  const repo = project({ "plan.md": WITH_ACCEPTANCE });
  const review = `if [ $DOMESTIQUE_ROLE = reviewer ] || ls 1/new.txt 2/new.txt repair* >&2; then ${PASS}; else ${fail("a table")}; fi`;
  const { json } = runPlan(repo, { review });
  expect(json).toMatchObject({ outcome: "finished", criteria: [{ criterion: "It prints JSON.", passed: true }] });
  expect(repo.notes.read("implementer-repair-round-2-1")).toMatch(/AC-1: It prints JSON.*a table/);
});

test("the report leads with a question, and the answer reaches a worker that has the earlier files", () => {
  const repo = project({ "plan.md": `${PLAN}\n### Task 3: Tidy\nAfter: none\n` });
  const ask = "mkdir -p 1; touch 1/draft; printf 'NEEDS-DECISION: Which flag?\\n1. --json\\n2. --format\\n'";
  const worker = `if [ $DOMESTIQUE_TASK = 1 ] && ! grep -q 'Take --json' "$NOTES/implementer-1-1"; then ${ask}; else ${WRITE}; fi`;
  const first = runPlan(repo, { worker });
  expect(states(first)).toEqual({ 1: "needs_decision", 2: "pending", 3: "integrated" });
  expect(repo.read(first.json.report_path)).toMatch(
    /^# Export as JSON\n\n## Questions\n.*> 2\. --format.*domestique runs resume plan --answer '1=YOUR ANSWER'/s,
  );
  expect(repo.dom("runs", "resume", "plan", "--answer", "3=x").stderr).toContain("3 has asked nothing");
  const { code, stderr } = repo.at("a").dom("runs", "resume", "plan", "--answer", "1=Take --json");
  expect(code, stderr).toBe(0);
  expect(repo.notes.read("reviewer-1-1")).toContain("The user decided: Take --json");
  expect(landed(repo, "domestique/plan")).toContain("A 1/draft");
});

test("a task may be forbidden the folder that its plan is ticked in, and its worker still is", () => {
  const text = "### Task 1: Add\nForbidden: docs\n- [ ] It parses\n";
  const repo = project({ "docs/plan.md": text });
  const worker = byAttempt(`${WRITE}; echo more >> docs/plan.md`, "true");
  const { json } = repo.dom("run", "docs/plan.md", "--json", "--worker-command", worker, "--reviewer", "none");
  expect(json.slices[0]).toMatchObject({
    state: "integrated",
    first_attempt: { reason: "forbidden path: docs/plan.md" },
  });
  expect(repo.git("show", "domestique/plan:docs/plan.md")).toBe(text.replace("[ ]", "[x]").trim());
});

test("with no reviewer, only a task that plainly just runs checks may change nothing", () => {
  const repo = project({ "plan.md": "### Task 1: Verify acceptance criteria\n\n### Task 2: Validate the address\n" });
  const result = repo.dom("run", "plan.md", "--json", "--worker-command", "true", "--reviewer", "none");
  // The commit of task 1 holds only its tick.
  expect(states(result)).toEqual({ 1: "integrated", 2: "rejected" });
});
