import { chmodSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { appendToBlock, conflicted, EXCLUDE, IMPLEMENTER, installed, REVIEWER } from "../support/install.ts";
import { BINARY, folder, repo } from "../support/sandbox.ts";

const edited = (here) => {
  appendToBlock(installed(here), "CLAUDE.md", "mine").append(REVIEWER, "mine\n");
  chmodSync(here.join(REVIEWER), 0o600);
  return here;
};

test.each([
  ["an install", (here) => here, ["--platform", "both"]],
  ["a guest install", (here) => here, ["--guest"]],
  ["--force", edited, ["--force"]],
  ["--uninstall --force", edited, ["--uninstall", "--force"]],
  ["a mode switch", (here) => installed(here, "--guest"), ["--no-guest"]],
  ["a resolve", conflicted, ["resolve", IMPLEMENTER, "--theirs"]],
])("undo takes back %s", (_, arrange, args) => {
  const here = arrange(repo({ "CLAUDE.md": "host" }));
  const before = [here.tree(), here.read(EXCLUDE)];
  const runsBefore = here.dom("undo", "--list", "--json").json.runs.length;
  expect(installed(here, ...args).tree()).not.toEqual(before[0]);
  installed(here, "undo");
  expect([here.tree(), here.read(EXCLUDE)]).toEqual(before);
  expect(here.dom("undo", "--list", "--json").json.runs).toHaveLength(runsBefore);
});

test("runs that change nothing keep the record, outside git too", () => {
  const here = installed(folder());
  for (const args of [[], ["--uninstall", "--dry-run"], ["undo", "--dry-run"]])
    expect(installed(here, ...args).has(REVIEWER)).toBe(true);
  expect(installed(here, "undo").tree()).toEqual({});
});

test("undo refuses to overwrite a later edit", () => {
  const here = installed(repo()).append(REVIEWER, "mine\n");
  const before = here.tree();
  expect(here.dom("undo")).toMatchObject({ code: 1, stderr: expect.stringContaining(REVIEWER) });
  expect(here.tree()).toEqual(before);
});

test("undo follows a repo that has moved", () => {
  const here = installed(repo());
  renameSync(here.path, here.join("../moved"));
  expect(installed(here.at("../moved"), "undo").tree()).toEqual({});
});

test("undo keeps what others have since added to the exclude file, and a mode that the user has set", () => {
  const here = installed(repo().write({ "CLAUDE.local.md": "notes\n" }), "--guest");
  installed(here.append(EXCLUDE, "CLAUDE.local.md\n").at("sub"), "--guest");
  chmodSync(here.join("CLAUDE.local.md"), 0o600);
  expect(installed(here, "undo").status()).toBe("");
  expect(here.tree()["CLAUDE.local.md"]).toBe("100600 notes\n");
  expect(here.read(EXCLUDE)).not.toMatch(/^\/\.claude/m);
});

test("a guest's undo does not delete what git has come to track", () => {
  const here = installed(repo(), "--guest");
  here.git("add", "-f", IMPLEMENTER);
  expect([here.commit().dom("undo").code, here.status()]).toEqual([1, ""]);
});

test("undo walks back through the runs, and lists them", () => {
  const here = repo({ "CLAUDE.md": "host\n" });
  const trees = [[], ["--with", "guard"], ["--uninstall"]].map((args) => {
    const before = here.tree();
    installed(here, ...args);
    return before;
  });
  expect(here.dom("undo", "--list", "--json").json.runs.map(({ command }) => command)).toEqual([
    "domestique --uninstall",
    "domestique --with guard",
    "domestique",
  ]);
  for (const before of trees.toReversed()) expect(installed(here, "undo").tree()).toEqual(before);
  expect(here.dom("undo", "--list").stdout).toContain("nothing to undo");
});

test("the last 20 runs are kept, until they are forgotten", () => {
  const here = repo();
  for (let run = 0; run < 22; run++) installed(here, run % 2 ? "--without" : "--with", "models");
  expect(here.dom("undo", "--list", "--json").json.runs).toHaveLength(20);
  expect(here.dom("undo", "--forget").stdout).toContain("Forgot 20 changes");
  expect(here.dom("undo").code).toBe(1);
});

test("a purged tracker outlasts a reinstall", () => {
  const here = installed(repo()).write({ ".beads/db": "precious" });
  for (const args of [["--uninstall", "--purge-beads"], [], ["undo"], ["undo"]]) installed(here, ...args);
  expect(here.read(".beads/db")).toBe("precious");
});

test("undo on a branch without the install keeps the record", () => {
  const here = repo();
  here.git("branch", "old");
  installed(here).commit().git("switch", "-q", "old");
  expect(here.dom("undo").stderr).toContain("Switch to main");
  here.git("switch", "-q", "main");
  expect(installed(here, "undo").tree()).toEqual({});
});

test("the history keeps no key that a run left alone in a settings file", () => {
  const settings = '{\n  "env": { "KEY": "my-private-value" },\n  "model": "opus"\n}\n';
  const here = installed(repo().write({ ".claude/settings.json": settings }), "--with", "guard");
  installed(here, "--uninstall");
  expect(here.run("grep", ["-rl", "my-private-value", ".git"]).stdout).toBe("");
  expect(installed(installed(here, "undo"), "undo").read(".claude/settings.json")).toBe(settings);
});

test("a global undo takes back the run of the config folder in use", () => {
  const here = folder();
  const under = (name, ...args) => here.run(BINARY, args, { env: { CLAUDE_CONFIG_DIR: here.join(name) } });
  for (const name of ["a", "b"]) under(name, "--global");
  under("a", "undo", "--global");
  expect(here.has("a/agents/reviewer.md")).toBe(false);
  expect(here.has("b/agents/reviewer.md")).toBe(true);
});

test("undo takes back a route of the user's with the agent that followed it", () => {
  const here = installed(repo(), "--guest");
  installed(here, "models", "set", "claude.reviewer", "haiku", "--user");
  installed(installed(here, "undo"));
  expect(here.read(REVIEWER)).toContain("model: opus");
});

test("undo knows the branch where git keeps its refs in a reftable", (context) => {
  const here = folder();
  if (here.run("git", ["init", "-q", "-b", "main", "--ref-format=reftable"]).code !== 0) context.skip();
  expect(installed(here).dom("undo", "--list", "--json").json.runs).toMatchObject([{ branch: "main" }]);
});
