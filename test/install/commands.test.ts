import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { actions, appendToBlock, IMPLEMENTER, installed, REVIEWER, SIDE_FILE, upstream } from "../support/install.ts";
import { folder, onTerminal, repo } from "../support/sandbox.ts";

test("install and uninstall do what they say, and leave git status empty", () => {
  const here = repo({ "CLAUDE.md": "host\n", "AGENTS.md": "host" });
  expect(installed(here, "install", "--platform", "both").has(REVIEWER)).toBe(true);
  for (const pack of ["guard", "journal", "lead"]) installed(here, "install", ".", "--with", pack);
  expect(here.find(SIDE_FILE)).toEqual([]);
  expect(installed(here, "uninstall").status()).toBe("");
});

test("uninstall says that the routes go, and leaves the user's own files in the state folder", () => {
  const state = {
    ".claude/.domestique/models.json": '{"reviewer":{"model":"fable"}}',
    ".claude/.domestique/notes": "mine",
  };
  const here = installed(installed(repo()).write(state));
  expect(here.read(REVIEWER)).toContain("model: fable");
  expect(here.dom("uninstall").stdout).toContain("models.json");
  expect(here.find(/[^/]$/)).toEqual([".claude/.domestique/notes"]);
  expect(installed(here, "undo").tree()).toHaveProperty([".claude/.domestique/models.json"]);
});

test("outside git too, a first install below another needs its folder named", () => {
  const below = installed(folder()).at("below");
  expect(below.dom().code).toBe(2);
  expect(installed(below, ".").has(REVIEWER)).toBe(true);
});

test.skipIf(process.platform !== "linux")("a folder whose name is not UTF-8 is refused with the cause", () => {
  const here = folder();
  for (const command of ['domestique "$name"', 'cd "$name" && domestique']) {
    const { code, stderr } = here.run("sh", ["-c", `name=./$(printf 'caf\\351'); mkdir -p "$name"; ${command}`]);
    expect(stderr).toContain("not UTF-8");
    expect(code).toBe(1);
  }
  here.run("sh", ["-c", "rmdir caf*"]);
});

test("a bare repository is refused", () => {
  const here = folder();
  here.git("init", "-q", "--bare");
  expect(here.dom()).toMatchObject({ code: 1, stderr: expect.stringContaining("git's own directory") });
});

test("skills that two Codex homes share leave with the last of them", () => {
  const here = folder();
  const under = (home, ...args) => {
    here.env.CODEX_HOME = home && here.join(home);
    return installed(here, "--global", "--platform", "codex", ...args);
  };
  const skills = () => here.at(here.home).find(/SKILL\.md$/);
  for (const home of ["", "../work"]) under(home);
  const both = skills();
  under("", "--uninstall");
  expect(skills()).toEqual(both);
  under("../work", "--uninstall");
  expect(skills()).toEqual([]);
});

describe("--force", () => {
  const edited = () => installed(repo()).append(REVIEWER, "Mine.\n").append(IMPLEMENTER, "Mine.\n");

  test("with a file resets that one, from any folder", () => {
    const here = edited();
    installed(here.at(".claude"), "--force", "agents/reviewer.md");
    expect(here.read(REVIEWER)).not.toContain("Mine.");
    expect(here.read(IMPLEMENTER)).toContain("Mine.");
    expect(here.find(SIDE_FILE).map((path) => here.read(path))).toEqual([expect.stringContaining("Mine.")]);
  });

  test("takes a folder of prompts, and still takes the project's folder", () => {
    const here = appendToBlock(edited(), "CLAUDE.md", "Mine.");
    expect(Object.keys(actions(here, "--force", ".claude/agents"))).not.toContain("CLAUDE.md");
    expect(here.read(IMPLEMENTER)).not.toContain("Mine.");
    installed(here.at(".."), "--force", "repo");
    expect(here.read("CLAUDE.md")).not.toContain("Mine.");
  });

  test.each([
    ["README.md", 2, "not a file that domestique installs"],
    ["missing.md", 1, "does not exist"],
  ])("with %s changes nothing", (path, code, message) => {
    const here = edited().write({ "README.md": "" });
    const before = here.tree();
    expect(here.dom("--force", path)).toMatchObject({ code, stderr: expect.stringContaining(message) });
    expect(here.tree()).toEqual(before);
  });

  test("spares what the user is meant to fill in, unless it is named", () => {
    const list = ".domestique/disallowed-patterns.txt";
    const here = installed(repo(), "--with", "lead,release-gate").edit("CLAUDE.md", "Test: (fill in)", "Test: mine");
    installed(here.append(list, "Initech\n"), "--force");
    expect(here.read("CLAUDE.md")).toContain("Test: mine");
    expect(here.read(list)).toContain("Initech");
    expect(installed(here, "--force", list).read(list)).not.toContain("Initech");
  });

  test("keeps a copy of an edited file whose pack is dropped", () => {
    const here = installed(repo(), "--with", "sprint").append(".claude/agents/planner.md", "Mine.\n");
    installed(here, "--without", "sprint", "--force");
    expect(here.find(SIDE_FILE).map((path) => here.read(path))).toEqual([expect.stringContaining("Mine.")]);
  });
});

describe("several folders", () => {
  function projects() {
    const here = folder();
    installed(here.at("behind"), "--platform", "both").append(IMPLEMENTER, "Mine.\n");
    upstream(here).append("roles/reviewer.md", "Newer.\n");
    installed(here.at("current")).at("../empty");
    return here;
  }

  test("status gives one table", () => {
    const { code, stdout } = projects().dom("status", "behind", "current", "empty", "missing");
    expect(code).toBe(0);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => line.split(/ {2,}/)),
    ).toEqual([
      ["FOLDER", "VERSION", "MODE", "CLIENTS", "PACKS", "EDITED", "STATE"],
      ["behind", expect.stringMatching(/^\d/), "normal", "both", "loop", "1", "2 behind"],
      ["current", expect.stringMatching(/^\d/), "normal", "claude", "loop", "0", "current"],
      ["empty", "-", "-", "-", "-", "-", "not installed"],
      ["missing", "-", "-", "-", "-", "-", expect.stringContaining("not a directory")],
    ]);
  });

  test("--check goes through all of them, and exits with the worst", () => {
    const here = projects();
    expect(here.dom("--check", "current", "./current").code).toBe(0);
    expect(here.dom("--check", "behind", "current")).toMatchObject({
      code: 5,
      stdout: expect.stringMatching(/^behind: not current\n.*reviewer.*\ncurrent: current\n$/s),
    });
    expect(here.dom("--check", "--json", "missing", "behind").json).toMatchObject({
      exitCode: 1,
      results: [
        { folder: "missing", exitCode: 1 },
        { folder: "behind", exitCode: 5 },
      ],
    });
  });
});

test.runIf(process.platform === "linux" && existsSync("/usr/bin/script")).each([
  ["n", 1, false],
  ["y", 0, true],
])("on a terminal, `dom docs` asks before it installs there: %s", async (answer, exitCode, isInstalled) => {
  const here = repo({ "docs/a.md": "" });
  const { code } = await onTerminal(here, "domestique docs", [["into ./docs?", answer]]);
  expect([code, here.has("docs/.claude")]).toEqual([exitCode, isInstalled]);
});

test.each([
  [".domestique/config.yaml", "check_command: *.sh\n", ["run", "plan.md", "--dry-run"]],
  ["kit/pack.yaml", "description: *.sh\n", ["--with", "./kit"]],
])("an unquoted glob in %s gets a message, and no stack trace", (path, text, args) => {
  const { stderr } = repo({ [path]: text, "plan.md": "# Plan\n\n- [ ] One\n" }).dom(...args);
  expect(stderr).toContain("*.sh names no anchor. If it is a glob, put it in quotes");
  expect(stderr).not.toContain("    at ");
});
