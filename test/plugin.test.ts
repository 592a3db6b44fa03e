import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { folder, repo } from "./support/sandbox.ts";

const plugin = (project, ...args) => project.dom("plugin", "--out", "out", ...args);
const REVIEWER = "out/plugins/claude/agents/reviewer.md";

test("renders the chosen packs under the plugin's names, and says what it cannot carry", () => {
  const project = folder();
  expect(plugin(project, "--with", "lead,sprint,conduct").stdout).toContain("A plugin cannot carry");
  expect(project.read("out/plugins/claude/policy.md")).toMatch(/## Orchestration.*## Conduct.*## Leading a task/s);
  expect(project.read("out/plugins/codex/policy.md")).not.toContain("deep-reasoner");
  expect(project.read("out/plugins/codex/skills/sprint-plan/SKILL.md")).toContain("$domestique:sprint ");
  expect(project.read("out/plugins/codex/skills/goal/agents/openai.yaml")).toContain("invocation: false");
  expect(project.read("out/plugins/claude/hooks/hooks.json")).toContain("--packs loop,conduct,lead,sprint");
  expect(Object.values(project.tree()).join()).not.toMatch(/\{\{|domestique-global/);
});

test("takes the project's routes and not the user's", () => {
  const project = repo();
  project.dom();
  project.dom("models", "set", "claude.reviewer", "fable");
  project.dom("models", "set", "claude.implementer", "haiku", "--user");
  plugin(project);
  expect(project.read(REVIEWER)).toContain("model: fable");
  expect(project.read("out/plugins/claude/agents/implementer.md")).toContain("model: sonnet");
});

test("remembers its packs, and dropping one removes its files but for an edit", () => {
  const project = folder({ "out/README.md": "Ours.\n" });
  plugin(project);
  const loopAlone = project.tree();
  plugin(project, "--with", "sprint");
  expect(plugin(project, "--check")).toMatchObject({ code: 0, stdout: expect.stringContaining("packs=loop,sprint") });
  project.append("out/plugins/codex/roles/planner.md", "Mine.\n");
  expect(plugin(project, "--without", "sprint").code).toBe(0);
  const [kept] = project.find(/planner\.md\.uninstalled/);
  expect(project.read(kept)).toContain("Mine.");
  expect(project.remove(kept).tree()).toEqual(loopAlone);
});

test("shows a diff, and can be undone", () => {
  const project = repo();
  plugin(project);
  const before = project.tree();
  expect(plugin(project, "--with", "sprint", "--diff").stdout).toMatch(/^\+\+\+ .*agents\/planner\.md/m);
  expect(project.dom("undo", "out").code).toBe(0);
  expect(project.tree()).toEqual(before);
});

test("does not roll back a plugin that a later release wrote", () => {
  const project = folder();
  plugin(project);
  project.edit("out/.domestique-plugin/claude/manifest", /^version .*/m, 'version "99.0.0" 0000000000000000');
  expect(plugin(project)).toMatchObject({ code: 1, stderr: expect.stringContaining("from domestique 99.0.0") });
  expect(plugin(project, "--downgrade").code).toBe(0);
});

test.each([
  [
    "a stranger's file",
    (project) => project.write({ "out/.claude-plugin/marketplace.json": "{}" }),
    "marketplace.json",
  ],
  ["an edited file", (project) => plugin(project) && project.append(REVIEWER, "Mine.\n"), "reviewer.md"],
  ["a link", (project) => project.write({ "elsewhere/a": "" }).link("out/plugins", "../elsewhere"), "plugins/claude"],
  ["a file for the folder", (project) => project.write({ out: "" }), "not a directory"],
])("writes nothing over %s", (_, prepare, named) => {
  const project = folder();
  prepare(project);
  const before = project.tree();
  expect(plugin(project, "--with", "sprint")).toMatchObject({ code: 1, stderr: expect.stringContaining(named) });
  expect(project.tree()).toEqual(before);
});

test("a CRLF checkout is still ours", () => {
  const project = folder();
  plugin(project);
  project.edit(REVIEWER, /\n/g, "\r\n");
  expect(new Set(plugin(project, "--json").json.changes.map(({ action }) => action))).toEqual(new Set(["skipped"]));
});

test("takes over a folder that 1.0.0 wrote, with its packs, and its record cannot reach outside", () => {
  const manifest = "plugins/claude/.claude-plugin/plugin.json";
  const written = {
    [manifest]: JSON.stringify({ version: "1.0.0", description: "The domestique packs: loop, sprint" }).concat("\n"),
    "plugins/claude/agents/reviewer.md": "The old reviewer.\n",
    "plugins/claude/agents/retired.md": "No longer shipped.\n",
    "plugins/claude/../../../copy.md": "Not ours.\n",
  };
  const digests = Object.entries(written).map(([path, text]) => [
    path,
    createHash("sha256").update(text).digest("hex"),
  ]);
  const project = folder();
  project.at("out").write({ ...written, ".domestique-plugin.json": JSON.stringify(Object.fromEntries(digests)) });
  expect(plugin(project)).toMatchObject({ code: 0, stdout: expect.stringContaining("packs=loop,sprint") });
  expect(project.read(REVIEWER)).toContain("name: reviewer");
  expect(project.find(/retired|plugin\.json$|copy/).filter((path) => !path.includes("-plugin/"))).toEqual(["copy.md"]);
});

test("a dry run, and a pack that belongs to one repo, write nothing", () => {
  const project = folder();
  const planned = plugin(project, "--dry-run", "--json").json.changes.map(({ path }) => path);
  expect(planned).toContain("plugins/codex/skills/goal/SKILL.md");
  expect(plugin(project, "--with", "journal").stderr).toContain("cannot carry the journal pack");
  expect(project.tree()).toEqual({});
});
