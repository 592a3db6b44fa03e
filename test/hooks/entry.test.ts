import { renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { repo } from "../support/sandbox.ts";
import { as, installed, session } from "./support.ts";

test("adding packs changes no hook that is already written", () => {
  const project = installed("sprint");
  const before = JSON.parse(project.read(".codex/hooks.json"));
  project.dom("--with", "guard,journal,fleet,lead");
  const after = JSON.parse(project.read(".codex/hooks.json"));
  for (const [event, groups] of Object.entries(before.hooks))
    expect(after.hooks[event].slice(0, groups.length), event).toEqual(groups);
  expect(project.read(".codex/hooks.json")).not.toContain(project.scratch);
});

test("the binary is found in ~/.local/bin, and without it nothing is blocked", () => {
  const project = installed("guard");
  const claude = session(project);
  const local = project.at("../home/.local/bin").join("domestique");
  renameSync(project.join("../bin/domestique"), local);
  expect(claude.edit("a", as("reviewer"))).toContain("read-only");
  rmSync(local);
  expect(claude.edit("a", as("reviewer"))).toBeUndefined();
  expect(claude.fire("SessionStart").notice).toContain("guards are off");
  project.program("domestique", "echo broken >&2; exit 2");
  expect(claude.stop()).toBeUndefined();
});

test("bad input never blocks", () => {
  const project = installed("guard");
  for (const input of ["", "{", "null", '{"hook_event_name":"PreToolUse","tool_name":7,"agent_id":"a"}'])
    expect(project.run("domestique", ["hook", "codex"], { input })).toMatchObject({ code: 0, stdout: "" });
  for (const args of [[], ["nonsense"], ["pre-push", "--nonsense"]]) expect(project.dom("hook", ...args).code).toBe(1);
});

test("a guest's hooks work from a subdirectory and a linked worktree, unseen, but not in a worker", () => {
  const project = repo();
  project.dom("--guest", "--with", "guard,journal");
  project.git("worktree", "add", "-qb", "other", "../other tree");
  const settings = ".claude/settings.local.json";
  for (const from of [project.at("sub dir"), project.at("../other tree/sub")]) {
    const claude = session(project, "claude", { settings, from });
    expect(claude.start()).toContain("no journal yet");
    expect(claude.spawn("reviewer", { model: "haiku" })).toContain("pinned");
    expect(from.status()).toBe("");
  }
  const worker = session(project, "claude", { settings, env: { DOMESTIQUE_WORKER: "1" } });
  expect(worker.edit("a", as("reviewer"))).toBeUndefined();
});

test("the user's and the project's hooks together say each thing once", () => {
  const project = installed("journal");
  project.env.CODEX_HOME = project.at("../codex home").path;
  expect(project.dom("--global", "--platform", "codex", "--with", "guard").code).toBe(0);
  const both = [session(project, "codex"), session(project, "codex", { settings: "../codex home/hooks.json" })];
  expect(both.map((hooks) => hooks.start()).filter(Boolean)).toHaveLength(1);
  project.write({ "src/app.js": "two\n" });
  expect(both.map((hooks) => hooks.stop()).filter(Boolean)).toHaveLength(1);
  expect(both[1].shell("git push", as("implementer"))).toContain("may not push");
});

test("a plugin's hooks need no install", () => {
  const project = repo();
  project.dom("plugin", "--out", "kit", "--with", "guard");
  const claude = session(project, "claude", {
    settings: "kit/plugins/claude/hooks/hooks.json",
    env: { CLAUDE_PLUGIN_ROOT: project.join("kit/plugins/claude") },
  });
  expect(claude.edit("a", as("domestique:reviewer"))).toContain("read-only");
  expect(claude.spawn("domestique:reviewer", { model: "haiku" })).toContain("pinned to the model opus");
  expect(claude.edit("a", as("other:reviewer"))).toBeUndefined();
});
