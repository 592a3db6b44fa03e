// What a first run tells someone who has read only the README.
import { expect, test } from "vitest";
import { project, run } from "./support.ts";

test("an uncommitted install is no cause for a warning, but the user's own instructions are", () => {
  const repo = project();
  repo.dom();
  expect(run(repo, {}).stderr).not.toContain("Workers do not see");
  repo.write({ "CLAUDE.md": `Use tabs.\n${repo.read("CLAUDE.md")}` });
  expect(run(repo, {}).stderr).toContain("Workers do not see uncommitted changes: CLAUDE.md\n");
});

test("with no client on PATH, the one that the project is set up for is asked for", () => {
  const repo = project().write({ "plan.md": "- [ ] Add a flag\n" });
  repo.dom();
  expect(repo.dom("run", "plan.md").stderr).toContain("`claude` is not on PATH");
});

test("a failed setup's output keeps its lines in the report, and loses its colours in the log", () => {
  const repo = project();
  run(repo, { setup_command: "printf 'first\\n\\033[31msecond\\033[0m\\n'; exit 1" });
  const { stdout } = repo.dom("runs", "show");
  expect(stdout).toContain("nothing was spent:\n    first\n    second\n");
  expect(stdout).toContain("<==\nfirst\nsecond\n");
});

test("a word after `runs` that is no command gets the two likely meanings", () => {
  expect(project().dom("runs", "list")).toMatchObject({ code: 2, stderr: expect.stringContaining("runs show RUN") });
});
