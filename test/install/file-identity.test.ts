import { chownSync, linkSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { installed, REVIEWER } from "../support/install.ts";
import { BINARY, folder, repo } from "../support/sandbox.ts";

test("a hard link between instruction files survives an install and an uninstall", () => {
  const here = repo({ "CLAUDE.md": "host\n" });
  linkSync(here.join("CLAUDE.md"), here.join("GEMINI.md"));
  expect(installed(here).read("GEMINI.md")).toContain("BEGIN domestique");
  expect(installed(here, "--uninstall").read("GEMINI.md")).toBe("host\n");
  expect(statSync(here.join("CLAUDE.md")).nlink).toBe(2);
});

test("hard-linked AGENTS.md and CLAUDE.md get one block", () => {
  const here = repo({ "AGENTS.md": "host\n" });
  linkSync(here.join("AGENTS.md"), here.join("CLAUDE.md"));
  expect(
    installed(here, "--platform", "both")
      .read("CLAUDE.md")
      .match(/BEGIN domestique/g),
  ).toHaveLength(1);
  expect(here.dom("--check").code).toBe(0);
  expect(installed(here, "--uninstall").read("AGENTS.md")).toBe("host\n");
  expect(statSync(here.join("CLAUDE.md")).nlink).toBe(2);
});

test.runIf(process.getuid() === 0)("what root creates in a user's repo belongs to that user", () => {
  const here = repo({ "CLAUDE.md": "host\n" });
  here.git("config", "--global", "safe.directory", here.path);
  here.run("chown", ["-R", "1234:1234", "."]);
  chownSync(here.join("CLAUDE.md"), 1234, 4321);
  installed(here);
  expect(here.run("find", [".", "-not", "-user", "1234"]).stdout).toBe("");
  expect(statSync(here.join("CLAUDE.md")).gid).toBe(4321);
});

test("a guest stays hidden where GIT_DIR and GIT_WORK_TREE name the repository", () => {
  const here = folder();
  here.git("init", "-q", "--bare", "../store.git");
  const env = { GIT_DIR: "../store.git", GIT_WORK_TREE: "." };
  expect(here.run(BINARY, ["--guest"], { env }).stderr).toBe("");
  expect(here.has(REVIEWER)).toBe(true);
  expect(here.run("git", ["status", "--porcelain"], { env }).stdout).toBe("");
});
