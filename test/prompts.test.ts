// What the built-in packs' prompts must have in common, whichever of them are installed.
import { expect, test } from "vitest";
import { repo } from "./support/sandbox.ts";

function installed(...flags) {
  const project = repo();
  const { code, output } = project.dom("--platform", "claude", ...flags);
  expect(code, output).toBe(0);
  return project;
}

const bodyOf = (project, role) =>
  project
    .read(`.claude/agents/${role}.md`)
    .replace(/^---\n.*?\n---\n/s, "")
    .trim();
const EVERYTHING = ["--with", "lead,sprint,fleet,release-gate,models,journal"];

test("the specialists extend one worker and one judge, also without the loop", () => {
  const loop = installed();
  const project = installed("--with", "lead,sprint,release-gate", "--without", "loop");
  for (const role of ["fast-worker", "generator-code", "generator-write", "generator-research", "generator-collect"])
    expect(bodyOf(project, role), role).toContain(bodyOf(loop, "implementer"));
  expect(bodyOf(project, "evaluator")).toContain(bodyOf(loop, "reviewer"));
  const [verdicts] = /^- \*\*PASS:.*\n.*NEEDS-WORK.*\n.*FAIL.*/m.exec(bodyOf(loop, "reviewer"));
  for (const role of ["deep-reasoner", "release-clean-reviewer"])
    expect(bodyOf(project, role), role).toContain(verdicts);
});

test("no prompt has a verdict of its own, or puts text in double quotes for the shell", () => {
  const project = installed(...EVERYTHING);
  for (const path of project.find(/\.md$/)) {
    expect(project.read(path), path).not.toMatch(
      /\b(?:GO|CLEAN|BLOCKED|NEEDS-RETRY)\b|"<[^>]*>"(?![,\n])|Use proactively/,
    );
  }
});

test("a plain request is the loop's, and the lead pack's only without it", () => {
  const rules = (project) => project.read(".claude/rules/domestique-lead.md");
  expect(rules(installed("--with", "lead"))).toContain("only when the user invokes");
  expect(rules(installed("--with", "lead", "--without", "loop"))).toContain("on any request to change the code");
});

test("the manual steps are in one skill, which the others only name", () => {
  const project = installed(...EVERYTHING);
  expect(project.find(/^(?!.*\.domestique\/).*\.md$/).filter((path) => project.read(path).includes("cksum"))).toEqual([
    ".claude/skills/manual-dispatch/SKILL.md",
  ]);
});

test("the sprint's evaluator is sent to the team's checklist", () => {
  expect(bodyOf(installed("--with", "sprint"), "evaluator")).toContain("`.claude/agents/reviewer.md`");
});

test("the plan that decompose shows is one that the commands read", () => {
  const project = installed();
  const [, sample] = /```markdown\n(.*?)```/s.exec(project.read(".claude/commands/decompose.md"));
  const { stdout } = project.write({ "docs/plans/sample.md": sample }).dom("task", "next", "--once");
  expect(stdout).toContain("Task 1: <Verb and object>");
});

test("the team's checklist reaches a run's reviewer and its evaluator", () => {
  const project = installed().append(".claude/agents/reviewer.md", "\nMoney is in cents.\n");
  project.write({ "plan.md": "## Acceptance\n\n- It exists\n\n### Task 1: Add it\n" }).commit();
  const answer = JSON.stringify({ verdict: "PASS", criteria: [{ id: "AC-1", status: "PASS", evidence: "Seen" }] });
  const judges = ["reviewer", "evaluator"];
  const flags = judges.flatMap((role) => [`--${role}-command`, `cat >${project.scratch}/${role}; echo '${answer}'`]);
  const { code, output } = project.dom("run", "plan.md", "--worker-command", "echo it >it.txt", ...flags);
  expect(code, output).toBe(0);
  for (const role of judges) expect(project.read(`../${role}`), role).toContain("Money is in cents.");
});
