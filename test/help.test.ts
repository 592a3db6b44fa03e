// There is little to learn: short help, and none of the words of other kinds of plan.
import { expect, test } from "vitest";
import { createProgram } from "../src/commands/program.ts";
import { TESTED } from "./gate/support.ts";
import { pageOf, textOf } from "./page/support.ts";
import { byAttempt, fail, noted, PASS, project } from "./run/support.ts";
import { briefOf } from "./session/support.ts";
import { folder, repo } from "./support/sandbox.ts";

const optionsIn = (help) => help.match(/^ {2}(?:-\w, )?--[\w-]+/gm);

test("--help and run --help are short, and say where the rest is", () => {
  const [main, run] = [folder().dom("--help").stdout, folder().dom("run", "--help").stdout];
  expect(main.trimEnd().split("\n").length).toBeLessThanOrEqual(45);
  expect(optionsIn(run).length).toBeLessThanOrEqual(18);
  expect(main).toContain("domestique help --all");
  expect(run).toContain("domestique help run --all");
  expect(folder().dom("help", "run").stdout).toBe(run);
});

test("help --all describes every option of every command, and completions offer the rare ones", () => {
  const all = folder().dom("help", "--all").stdout.replace(/\s+/g, " ");
  const optionsOf = (command) => [...command.options, ...command.commands.flatMap(optionsOf)];
  for (const { flags, description } of optionsOf(createProgram())) expect(all).toContain(`${flags} ${description}`);
  expect(all).toMatch(/runs resume \[run\].*?Also: the options of `domestique run` but --issue, /);
  expect(folder().dom("completions", "bash").stdout).toContain("--backoff-sec");
  expect(folder().dom("help", "runs", "nothing")).toMatchObject({ code: 2, stdout: "" });
});

/** A flag keeps its released name, and a word with an underscore is a released key. */
function foreignWords(text) {
  return text.replace(/--[\w-]+/g, "").match(/.{0,40}\b(?:(?:job|arc|slice|oracle|bead)s?|bd)\b.{0,40}/gi) ?? [];
}

const installedText = (here) => Object.values(here.tree()).join("\n");

test.each([[[]], [["--guest"]]])("no installed prompt has the words of jobs or beads: %j", (mode) => {
  const here = repo();
  const packs = `guard,journal,lead,sprint,models${mode.length > 0 ? "" : ",parity,release-gate"}`;
  const { code, output } = here.dom("--platform", "all", "--with", packs, ...mode);
  expect(code, output).toBe(0);
  expect(installedText(here)).toContain("Land the plane");
  expect(foreignWords(output + installedText(here))).toEqual([]);
});

test("the prompts speak of beads once the project has them, also in a clone that lacks the folder", () => {
  const here = repo();
  here.dom();
  here.write({ ".beads/metadata.json": "{}" });
  expect(here.dom("--check").code).toBe(5);
  here.dom();
  expect(here.read(".claude/commands/decompose.md")).toContain("bd create");
  expect(here.remove(".beads").dom("--check").code).toBe(0);
});

const PLAN = "# Plan\n\n## Tasks\n\n- [ ] One\n- [ ] Two\n\n## Acceptance criteria\n\n- It works.\n";

test("nor has any message, brief or report of a run on a Markdown plan", () => {
  const here = project({ ...TESTED, "plan.md": PLAN });
  const worker = `if [ $DOMESTIQUE_TASK = 2 ] && [ ! -e "$NOTES/answered" ]; then echo 'NEEDS-DECISION: Which?'; else mkdir -p a; echo more >> a/new.txt; fi`;
  const judged = `echo '{"criteria":[{"id":"AC-1","status":"PASS","evidence":"Seen."}]}'`;
  const roles = { worker, reviewer: byAttempt(fail("Wrong"), PASS), evaluator: judged };
  const flags = Object.entries(roles).flatMap(([role, script]) => [`--${role}-command`, noted(script)]);
  const said = (...commands) => commands.map((args) => here.dom(...args).output).join("\n");

  const asking = said(["run", "plan.md", ...flags, "--dry-run"], ["run", "plan.md", ...flags], ["runs"], ["status"]);
  expect(asking).toContain("The run plan waits for your answer on task 2.");
  here.notes.write({ answered: "" });
  const finished = said(["runs", "resume", "--answer", "2=That"], ["runs", "redo", "plan", "2", "Again"]);
  expect(finished).toContain("**Finished");
  const others = said(["--help"], ["run", "--help"], ["runs", "show"], ["runs", "clean"]);
  const briefs = Object.values(here.notes.tree()).join("\n");
  expect(briefs).toContain("Wrong");
  expect(foreignWords([asking, finished, others, briefs, textOf(pageOf(here, "plan"))].join("\n"))).toEqual([]);
});

test("nor has the answer to a plan that is named wrongly", () => {
  const here = repo({ "docs/plan.txt": "Do it\n", "notes.txt": "a: b: c\n" });
  for (const target of [[], ["plan"], ["plan.md"], ["docs"], ["docs/plan.txt"], ["notes.txt"], ["add a flag"]]) {
    const { code, output } = here.dom("run", ...target);
    expect([code, foreignWords(output)], output).toEqual([2, []]);
  }
});

test("nor has a session", () => {
  const here = project({ ...TESTED, "plan.md": PLAN });
  const steps = [
    here.dom("task", "next", "plan.md", "--once"),
    here.write({ "a/new.txt": "new\n" }).dom("task", "review"),
  ];
  const briefs = steps.map((step) => briefOf(here, step));
  steps.push(here.run("sh", ["-c", "echo PASS | domestique task done"]), here.dom("task", "next", "--once"));
  expect(steps.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(foreignWords([...steps.map(({ output }) => output), ...briefs].join("\n"))).toEqual([]);
});
