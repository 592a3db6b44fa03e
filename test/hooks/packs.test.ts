import { utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { folder } from "../support/sandbox.ts";
import { as, installed, session } from "./support.ts";

const LATEST = "sessions/2026-03-02-0900-search.md";
const journal = (plan, next) => `# A\n\n## Live plan pointer\n\n${plan}\n\n## Next step for a fresh agent\n\n${next}\n`;

describe("journal", () => {
  test("the start points at the latest by name, however it was saved", () => {
    const project = installed("journal", {
      [LATEST]: `\ufeff${journal("none", "Index it.")}`.replaceAll("\n", "\r\n"),
    });
    project.write({ "sessions/2026-03-01-0900-older.md": journal("none", "Old news.") });
    expect(session(project).start()).toMatch(/2026-03-02-0900-search\.md.*\nIndex it\.$/s);
  });

  test("each session that changed the repo but no journal is reminded once", () => {
    const project = installed("journal", { [LATEST]: journal("epic-7", "Go on.") }).write({ "dirty.txt": "x" });
    const [first, second, third] = ["a", "b", "c"].map((id) => session(project, "codex", { id }));
    for (const hooks of [first, second, third]) hooks.start();
    expect(first.stop()).toBeUndefined();
    project.write({ "src/app.js": "two\n" }).commit();
    first.start();
    expect(first.stop({ stop_hook_active: true })).toBeUndefined();
    expect(first.stop({ background_tasks: [{ agent_type: "implementer", status: "running" }] })).toBeUndefined();
    expect(first.stop()).toContain(`Update ${LATEST} with a one-line milestone`);
    expect(first.stop()).toBeUndefined();
    expect(second.stop()).toContain(LATEST);
    project.append(LATEST, "Done.\n");
    expect(third.stop()).toBeUndefined();
  });

  test("it works without git", () => {
    const project = folder();
    project.dom("--with", "journal");
    const claude = session(project);
    claude.start();
    project.write({ a: "x" });
    expect(claude.stop()).toContain("Start sessions/");
  });
});

test("lead reminds once of changes that no review has seen", () => {
  const project = installed("lead");
  const claude = session(project);
  expect(claude.stop()).toBeUndefined();
  project.write({ "src/app.js": "two\n" });
  expect(claude.stop()).toContain("domestique review");
  project.write({ "src/app.js": "three\n" });
  expect(claude.stop()).toBeUndefined();
  project.commit();
  expect(claude.stop()).toBeUndefined();
  project.write({ "src/next.js": "one\n" });
  expect(claude.stop()).toContain("domestique review");
});

test("a sprint holds pushes until it ends or is abandoned", () => {
  const meta = ".sprint/20260301-090000/sprint-meta.json";
  const project = installed("sprint").write({ [meta]: '\ufeff{"status":"running",}', ".sprint/.gitignore": "*\n" });
  const codex = session(project, "codex", { from: project.at("src") });
  expect(codex.shell("git -C .. push")).toContain("while a sprint runs");
  expect(codex.shell('echo "git push"')).toBeUndefined();
  const threeHoursAgo = Date.now() / 1000 - 3 * 3600;
  utimesSync(project.join(meta), threeHoursAgo, threeHoursAgo);
  expect(codex.shell("git push")).toBeUndefined();
  project.write({ [meta]: '{"status":"done"}' });
  expect(codex.shell("git push")).toBeUndefined();
});

describe("fleet", () => {
  test.each(["claude", "codex"])("%s: the main thread edits no source while the mode is on", (client) => {
    const project = installed("fleet");
    const hooks = session(project, client);
    expect(hooks.edit("src/app.js")).toBeUndefined();
    expect(project.at("src").dom("fleet", "on", "--executor", "claude").output).toBe(
      "Fleet mode is on. Executor: claude.\n",
    );
    expect(project.status()).toBe("");
    expect(hooks.fire("UserPromptSubmit").context).toContain("fleet mode is on");
    expect(hooks.fire("UserPromptSubmit").context).toBeUndefined();
    expect(hooks.edit(".claude/../src/new/a.js")).toContain("may not edit src/new/a.js");
    expect(hooks.shell("sed -i s/a/b/ src/app.js")).toContain("may not edit src/app.js");
    expect(hooks.shell("npm test > /dev/null")).toBeUndefined();
    for (const path of ["PLAN.md", ".domestique/jobs/a.yaml", "../scratch.js"])
      expect(hooks.edit(path)).toBeUndefined();
    expect(hooks.edit("src/app.js", as("implementer"))).toBeUndefined();
    expect(project.dom("fleet", "off", "--json").json).toEqual({ on: false, executor: null });
    expect(hooks.edit("src/app.js")).toBeUndefined();
  });

  test("a frontier orchestrator starts no frontier subagent", () => {
    const project = installed("fleet");
    const [claude, fable] = [session(project), { model: "claude-fable-5-2" }];
    expect(claude.spawn("Explore", {}, fable)).toContain("frontier");
    expect(claude.spawn("Explore", { model: "fable" }, fable)).toContain("frontier");
    expect(claude.spawn("Explore", { model: "haiku" }, fable)).toBeUndefined();
    expect(claude.spawn("implementer", {}, fable)).toBeUndefined();
    expect(claude.spawn("Explore", {}, { model: "claude-sonnet-5-6" })).toBeUndefined();
    expect(session(project, "codex").spawn("explorer", {}, { model: "gpt-6.3-astra" })).toContain("frontier");
  });

  test("a role's own route holds until the mode is on", () => {
    const project = installed("fleet,sprint");
    const [codex, astra] = [session(project, "codex"), { model: "gpt-6.3-astra" }];
    expect(codex.spawn("planner", {}, astra)).toBeUndefined();
    expect(codex.spawn("planner", astra, astra)).toContain("frontier");
    project.dom("fleet", "on");
    expect(codex.spawn("planner", {}, astra)).toContain("ask the user to route it");
    project.write({ ".claude/agents/mine.md": "---\nname: mine\ndescription: x\nmodel: haiku\n---\n" });
    expect(session(project).spawn("mine", {}, { model: "claude-fable-5-2" })).toBeUndefined();
  });

  test("the mode leaves with the last client that has the pack", () => {
    const project = installed("fleet");
    project.dom("fleet", "on");
    project.dom("--uninstall", "--platform", "codex");
    expect(project.dom("fleet", "--json").json.on).toBe(true);
    project.dom("--without", "fleet");
    expect(project.dom("fleet", "--json").json.on).toBe(false);
  });

  test("the mode needs a repository", () => {
    expect(folder().dom("fleet", "on")).toMatchObject({ code: 1, stderr: expect.stringContaining("git repository") });
  });
});
