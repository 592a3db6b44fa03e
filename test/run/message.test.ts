import { expect, test } from "vitest";
import { commitMessage, commitSubject, readCommitStyle } from "../../src/engine/git/message.ts";
import { repo } from "../support/sandbox.ts";

test.each([
  [["feat: add a", "fix(b): mend b", "chore(deps): bump c"], { prefix: "conventional", firstLetter: "lower" }],
  [["net/http: add a", "cmd/go: mend b", "all: tidy"], { prefix: "area", firstLetter: "lower" }],
  [["Add a", "Mend b", "Tidy"], { prefix: "none", firstLetter: "upper" }],
  [[], { prefix: "none" }],
])("the history %j has the style %j", async (subjects, style) => {
  const project = repo();
  for (const subject of subjects) project.commit(subject);
  expect(await readCommitStyle(project.path)).toEqual({ ...style, isSignedOff: false });
});

const CONVENTIONAL = { prefix: "conventional", firstLetter: "lower" };

test.each([
  [CONVENTIONAL, "Add the flag. It prints JSON.", ["src/a.ts"], "feat: add the flag"],
  [CONVENTIONAL, "Fix the crash", ["src/a.ts"], "fix: fix the crash"],
  [CONVENTIONAL, "Describe the flag", ["README.md"], "docs: describe the flag"],
  [CONVENTIONAL, "JSON output", ["src/a.ts"], "feat: JSON output"],
  [CONVENTIONAL, "perf(core): cache it", ["src/a.ts"], "perf(core): cache it"],
  [{ prefix: "area", firstLetter: "lower" }, "Add a", ["src/net/http/a.go", "src/net/b.go"], "net: add a"],
  [{ prefix: "none", firstLetter: "upper" }, "## Goal: add a, e.g. B", ["a"], "Add a, e.g. B"],
])("in the style %j, %j of %j is %j", (style, title, paths, subject) => {
  expect(commitSubject(style, title, paths)).toBe(subject);
});

test("a long title is cut at a word and kept whole in the body, which is wrapped and has no code", () => {
  const title = "Teach the report command to print JSON so that scripts can read it and the dashboard can too";
  const body = `- [ ] ${"word ".repeat(20)}\n\n\`\`\`js\nlet code;\n\`\`\`\n\n## Why\nBecause.`;
  expect(commitMessage({ prefix: "none" }, { title, body, paths: [], trailers: ["Refs: 1"] })).toBe(
    `Teach the report command to print JSON so that scripts can read it

Teach the report command to print JSON so that scripts can read it and
the dashboard can too

- ${"word ".repeat(13).trim()}
  ${"word ".repeat(7).trim()}

Why
Because.

Refs: 1
`,
  );
});
