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

test("dropping a pack removes its files, but for an edited one", () => {
  const project = folder({ "out/README.md": "Ours.\n" });
  plugin(project);
  const loopAlone = project.tree();
  plugin(project, "--with", "sprint");
  project.append("out/plugins/codex/roles/planner.md", "Mine.\n");
  expect(plugin(project).code).toBe(0);
  expect(project.remove("out/plugins/codex/roles/planner.md").tree()).toEqual(loopAlone);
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

test("a CRLF checkout is still ours, and its record cannot reach outside", () => {
  const project = folder();
  plugin(project);
  const record = JSON.parse(project.read("out/.domestique-plugin.json"));
  record["plugins/claude/../../../copy.md"] = record["plugins/claude/agents/reviewer.md"];
  project.write({ "copy.md": project.read(REVIEWER), "out/.domestique-plugin.json": JSON.stringify(record) });
  project.edit(REVIEWER, /\n/g, "\r\n");
  expect(new Set(plugin(project, "--json").json.changes.map(({ action }) => action))).toEqual(new Set(["skipped"]));
  expect(project.has("copy.md")).toBe(true);
});

test("a dry run, and a pack that belongs to one repo, write nothing", () => {
  const project = folder();
  expect(plugin(project, "--dry-run").stdout).toContain("plugins/codex/skills/goal/SKILL.md");
  expect(plugin(project, "--with", "journal").stderr).toContain("cannot carry the journal pack");
  expect(project.tree()).toEqual({});
});
