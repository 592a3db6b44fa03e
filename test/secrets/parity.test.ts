import { expect, test } from "vitest";
import { installed } from "../hooks/support.ts";
import { commit } from "./support.ts";

test("it is the staged files that must match", () => {
  const project = installed("parity").append("AGENTS.md", "New rule.\n");
  project.write({ "src/app.js": "two\n" });
  expect(commit(project, "src/app.js").code).toBe(0);
  project.append("CLAUDE.md", "New rule.\n").git("add", "AGENTS.md");
  const { code, stderr } = commit(project);
  expect(code).toBe(1);
  project.run("sh", ["-c", /To keep AGENTS.md: (.*)/.exec(stderr)[1]]);
  expect(commit(project).code).toBe(0);
});

test("the fix works in the folder where the commit was made", () => {
  const below = installed("parity").append("AGENTS.md", "New rule.\n").at("src");
  below.run("sh", ["-c", /To keep AGENTS.md: (.*)/.exec(commit(below, "-a").stderr)[1]]);
  expect(commit(below).code).toBe(0);
});

test("AGENTS.md may stand alone, and CLAUDE.md may not", () => {
  const project = installed("parity");
  expect(commit(project.remove("AGENTS.md"), "-a").stderr).toContain("CLAUDE.md without AGENTS.md");
  project.git("checkout", "HEAD", "AGENTS.md");
  expect(commit(project.remove("CLAUDE.md"), "-a").code).toBe(0);
});

test("a link or a lone import counts", () => {
  const project = installed("parity");
  expect(commit(project.write({ "CLAUDE.md": "\ufeff@AGENTS.md\r\n" }), "-a").code).toBe(0);
  expect(commit(project.remove("CLAUDE.md").link("CLAUDE.md", "./AGENTS.md"), "-a").code).toBe(0);
});

test("a branch without the pack is not checked", () => {
  const project = installed("parity");
  project.git("switch", "-qc", "old", "HEAD~");
  project.write({ "AGENTS.md": "one\n", "CLAUDE.md": "two\n" }).git("add", "-A");
  expect(commit(project).code).toBe(0);
});

test("without the binary, the commit goes on and says so", () => {
  const project = installed("parity").remove("../bin/domestique").append("AGENTS.md", "x\n");
  expect(commit(project, "-a")).toMatchObject({ code: 0, stderr: expect.stringContaining("skipped") });
});
