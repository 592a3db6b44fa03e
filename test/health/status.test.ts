import { expect, test } from "vitest";
import { upstream } from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const standings = ({ json }) => Object.fromEntries(json.files.map(({ path, standing }) => [path, standing]));

test("shows clients, mode, packs and pins, from any folder in the project", () => {
  const project = repo();
  project.dom("--platform", "both", "--guest", "--with", "journal");
  project.edit(".claude/agents/reviewer.md", "model: opus", 'model: "haiku" # cheaper\neffort: low');
  project.edit(".claude/agents/reviewer.md", /\n/g, "\r\n");
  const { json, code } = project.at("src/deep").dom("status", "--json");
  expect(code).toBe(0);
  expect(json).toMatchObject({ installed: true, root: project.path });
  expect(json.clients).toMatchObject([
    {
      id: "claude",
      mode: "guest",
      packs: ["journal", "loop"],
      pins: [
        { role: "implementer", model: "sonnet" },
        { role: "reviewer", model: "haiku", effort: "low" },
      ],
    },
    { id: "codex", pins: [{ role: "implementer", effort: "medium" }, { role: "reviewer" }] },
  ]);
  expect(project.dom("status").stdout).toMatch(/reviewer +haiku, low/);
});

test("tells current, edited, outdated, conflicted and missing files apart, and writes nothing", () => {
  const project = repo();
  project.dom();
  const [edited, outdated] = [".claude/agents/implementer.md", ".claude/agents/reviewer.md"];
  const [conflicted, missing] = [".claude/commands/goal.md", ".claude/commands/decompose.md"];
  project.append(edited, "Mine.\n").remove(missing);
  upstream(project).append("roles/reviewer.md", "New.\n").edit("workflows/goal.md", /^# .*/m, "# New");
  project.edit(conflicted, /^# .*/m, "# Mine");
  const before = project.tree();
  expect(standings(project.dom("status", "--json"))).toMatchObject({
    "CLAUDE.md": "current",
    ".claude/skills/domestique/SKILL.md": "current",
    [edited]: "edited",
    [outdated]: "outdated",
    [conflicted]: "conflicted",
    [missing]: "missing",
  });
  expect(project.dom("status").stdout).toMatch(/1 conflicted, 1 missing, 1 outdated, 1 edited, \d current/);
  expect(project.tree()).toEqual(before);
});

test("a guest sees how the team's files stand, and is not told to upgrade them", () => {
  const project = repo();
  project.dom();
  project.remove(".claude/commands/goal.md").commit().dom("--guest");
  const { stdout } = project.dom("status");
  expect(stdout).toMatch(/1 missing, \d current/);
  expect(stdout).not.toContain("Run `domestique`");
  expect(project.status()).toBe("");
});

test("says so where nothing is installed, and looks no further than the git root", () => {
  const outer = folder();
  outer.dom();
  const inner = outer.at("inner");
  inner.git("init", "-q");
  expect(inner.dom("status", "--json").json).toMatchObject({ installed: false, clients: [], files: [] });
  expect(inner.dom("status")).toMatchObject({ code: 0, stdout: expect.stringContaining("Nothing is installed") });
  expect(inner.dom("status", "absent")).toMatchObject({ code: 1, stderr: expect.stringContaining("not a directory") });
});

test("shows the global install under --global, and in the home directory", () => {
  const project = repo();
  project.dom("--global");
  expect(project.dom("status").stdout).toContain("--global");
  expect(project.dom("status", "--global", "--json").json.clients).toMatchObject([{ id: "claude", mode: "global" }]);
  expect(project.at(project.home).dom("status", "--json").json.global).toBe(true);
  expect(project.dom("status", ".", "--global").code).toBe(2);
});

test("a pin is found wherever its file has it", () => {
  const [project, path] = [repo(), ".codex/agents/reviewer.toml"];
  project.dom("--platform", "codex");
  project.edit(path, /^model = .*\n/m, "").append(path, 'model = "mine"\n');
  expect(project.dom("status", "--json").json.clients[0].pins).toContainEqual({
    role: "reviewer",
    model: "mine",
    effort: "high",
  });
});
