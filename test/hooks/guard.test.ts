import { expect, test } from "vitest";
import { as, installed, session } from "./support.ts";

test.each(["claude", "codex"])("%s: roles stay in bounds", (client) => {
  const hooks = session(installed("guard"), client);
  expect(hooks.edit("src/app.js", as("reviewer"))).toContain("read-only");
  expect(hooks.edit("src/app.js", as("implementer"))).toBeUndefined();
  expect(hooks.edit("src/app.js", as("planner"))).toBeUndefined();
  expect(hooks.edit("src/app.js", { agent_type: "reviewer" })).toBeUndefined();
  expect(hooks.shell("npm test && git commit -am x", as("implementer"))).toContain("may not commit");
  expect(hooks.shell("bd close x-1", as("reviewer"))).toContain("may not close a task");
  expect(hooks.shell("git commit -am x && bd close x-1 && git push")).toBeUndefined();
});

test("a subagent may commit in a scratch repository, and nowhere else", () => {
  const project = installed("guard");
  project.git("worktree", "add", "-q", "../tmp/linked");
  project.at("../tmp/made").git("init", "-q");
  const shell = (command) => session(project).shell(command, as("reviewer"));
  expect(shell('cd "$(mktemp -d)" && git init -q && git commit --allow-empty -m x')).toBeUndefined();
  expect(shell("git init ../tmp/new && git -C ../tmp/new commit")).toBeUndefined();
  expect(shell("cd ../tmp/made && git commit")).toBeUndefined();
  for (const command of [
    "(cd ../tmp/made); git commit",
    "git -C ../tmp/linked commit",
    "cd $ROOT; git commit",
    "git init; git commit",
  ])
    expect(shell(command), command).toContain("may not commit");
  expect(shell("git -C ../tmp/made push")).toContain("may not push");
});

test("the pin is whatever the agent's file says", () => {
  const project = installed("guard");
  const claude = session(project);
  expect(claude.spawn("reviewer", { model: "opus" })).toBeUndefined();
  project.edit(".claude/agents/reviewer.md", "model: opus", "model: haiku\neffort: low");
  expect(claude.spawn("reviewer", { model: "opus" })).toContain("pinned to the model haiku");
  expect(claude.spawn("reviewer", { effort: "max" })).toContain("pinned to the effort low");
  expect(claude.spawn("Explore", { model: "opus" })).toBeUndefined();
  expect(session(project, "codex").spawn("reviewer", { model: "gpt-6-luna" })).toContain("pinned");
});

test.each([
  ["echo more >> dirty.txt", "files"],
  ["echo new > 'new file'", "files"],
  ["git add dirty.txt", "index"],
  ["git commit -q --allow-empty -m x", "HEAD"],
  ["git checkout -q --detach", "branch"],
  ["echo closed > ../beads", "beads"],
])("a reviewer that runs `%s` has its verdict voided", (command, part) => {
  const project = installed("guard", { ".beads/config.yaml": "" }).write({ "dirty.txt": "x\n", "../beads": "open\n" });
  const claude = session(project.program("bd", "cat ../beads"));
  claude.fire("SubagentStart", as("reviewer"));
  project.run("sh", ["-c", command]);
  expect(claude.fire("SubagentStop", as("reviewer")).block).toContain(
    `void, because the repo changed while it ran (${part})`,
  );
  expect(claude.fire("SubagentStop", { ...as("reviewer"), stop_hook_active: true }).block).toBeUndefined();
  expect(claude.returned().context).toContain("verdict is void");
});

test("a void verdict holds the bead until a clean review, or the user's reply", () => {
  const project = installed("guard", { ".gitignore": "cache\n" });
  const codex = session(project, "codex");
  const review = (files) => {
    codex.fire("SubagentStart", as("reviewer"));
    project.write(files);
    return codex.fire("SubagentStop", as("reviewer")).block;
  };
  review({ a: "1" });
  expect(codex.shell("bd close x-1")).toContain("void");
  expect(session(project, "codex", { id: "s2" }).shell("bd close x-1")).toBeUndefined();
  expect(codex.stop()).toContain("void");
  expect(codex.stop()).toBeUndefined();
  expect(review({ cache: "ignored" })).toBeUndefined();
  expect(codex.shell("bd close x-1")).toBeUndefined();
  review({ a: "2" });
  codex.fire("UserPromptSubmit", { prompt: "<task-notification>" });
  expect(codex.shell("git commit")).toContain("void");
  codex.fire("UserPromptSubmit", { prompt: "That was me." });
  expect(codex.shell("git commit")).toBeUndefined();
});

test("a substituted model is reported once", () => {
  const claude = session(installed("guard"));
  const ran = (model) => ({
    tool_input: { subagent_type: "reviewer" },
    tool_response: { agentId: model, resolvedModel: model },
  });
  expect(claude.returned(ran("claude-opus-5-6")).context).toBeUndefined();
  expect(claude.returned(ran("claude-haiku-5-5")).context).toContain("ran on claude-haiku-5-5, in place of opus");
  expect(claude.stop()).toBeUndefined();
});

test.each(["claude", "codex"])("%s: a team's role is held to its access", (client) => {
  const role = (access) => `---\ndescription: Works\naccess: ${access}\n---\nWork.\n`;
  const team = {
    "team/pack.yaml": "description: Ours\n",
    "team/roles/auditor.md": role("read"),
    "team/roles/fixer.md": role("write"),
  };
  const hooks = session(installed("guard,./team", team), client);
  expect(hooks.edit("src/app.js", as("auditor"))).toContain("the auditor is read-only");
  expect(hooks.edit("src/app.js", as("fixer"))).toBeUndefined();
});

test("a pin is read as YAML", () => {
  const project = installed("guard").edit(".claude/agents/reviewer.md", "model: opus", "model: >-\n  opus");
  expect(session(project).spawn("reviewer", { model: "opus" })).toBeUndefined();
  expect(project.dom("status").stdout).not.toContain(">-");
});
