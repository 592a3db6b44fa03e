// What other tools and other branches do to a committed install.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  actions,
  appendToBlock,
  CODEX_REVIEWER,
  IMPLEMENTER,
  installed,
  MANIFEST,
  packsOf,
  prependToBody,
  REVIEWER,
  SIDE_FILE,
  upstream,
} from "../support/install.ts";
import { PROJECT, repo } from "../support/sandbox.ts";

const SETTINGS = ".claude/settings.json";
const SNAPSHOTS = ".claude/.domestique/snapshots";

function replaceEverywhere(here, from, to) {
  for (const path of here.git("grep", "-l", from).split("\n"))
    here.write({ [path]: here.read(path).replaceAll(from, to) });
  return here;
}

/** Runs each change on a branch of its own, then merges the two. Git may leave conflicts. */
function merged(here, one, other) {
  here.git("switch", "-qc", "one");
  one(here);
  here.commit().git("switch", "-q", "main");
  other(here);
  here.commit().run("git", ["merge", "one"]);
  return here;
}

describe("a repo-wide replace", () => {
  test("is an edit of the live file, and is kept", () => {
    const here = replaceEverywhere(installed(repo(), "--platform", "both").commit(), "gpt-6.2-sol", "gpt-7");
    upstream(here).append("roles/reviewer.md", "New line.\n");
    expect(installed(here).read(CODEX_REVIEWER)).toMatch(/model = "gpt-7".*New line/s);
  });

  test.each([
    ["guard", "shield"],
    ["reviewer", "critic"],
    ["format", "fmt"],
  ])("of %s does not change what is installed", (from, to) => {
    const here = installed(repo(), "--with", "guard").commit();
    const manifest = here.read(MANIFEST);
    installed(replaceEverywhere(here, from, to));
    expect(here.read(MANIFEST)).toBe(manifest);
  });

  test("finds no prompt text in the state", () => {
    const here = installed(repo(), "--platform", "both").commit();
    expect(here.git("grep", "-il", "verdict")).not.toContain(".domestique");
  });
});

test("prettier and --check pass together, whatever its options", () => {
  const here = installed(
    repo({ ".prettierrc": '{ "singleQuote": true, "proseWrap": "always", "useTabs": true }\n' }),
    "--platform",
    "both",
    "--with",
    "guard",
  );
  const prettier = (flag) => here.run("node", [join(PROJECT, "node_modules/prettier/bin/prettier.cjs"), flag, "."]);
  expect(prettier("--write").code).toBe(0);
  const formatted = here.tree();
  expect(here.dom("--check").code).toBe(0);
  expect(installed(here).tree()).toEqual(formatted);
});

describe("damaged state", () => {
  test.each([
    ["an empty manifest", (here) => here.write({ [MANIFEST]: "" })],
    ["no manifest", (here) => here.remove(MANIFEST)],
    ["no snapshots", (here) => here.remove(SNAPSHOTS)],
    ["garbled snapshots", (here) => here.edit(SNAPSHOTS, /[A-M]/g, "x")],
  ])("is mended from %s", (_, damage) => {
    const here = installed(repo(), "--with", "journal,models").append(REVIEWER, "Mine.\n").commit();
    expect(installed(damage(here)).status()).toBe("");
  });

  test("with no base left, an edit and an upgrade make a conflict, and nothing is lost", () => {
    const here = prependToBody(installed(repo()), REVIEWER, "Mine.").remove(SNAPSHOTS);
    upstream(here).append("roles/reviewer.md", "Theirs.\n").append("roles/implementer.md", "Theirs.\n");
    expect(actions(here)).toMatchObject({ [REVIEWER]: "conflicted", [IMPLEMENTER]: "updated" });
    expect(here.read(REVIEWER)).toContain("Mine.");
  });

  test("with the state deleted, a reworded pack is still found, and its rules leave with it", () => {
    const here = installed(repo(), "--with", "guard,lead").edit("CLAUDE.md", "If a hook", "If any hook");
    expect(packsOf(installed(here.remove(".claude/.domestique")))).toEqual({ claude: ["guard", "lead", "loop"] });
    expect(installed(here, "--uninstall").has(SETTINGS)).toBe(false);
  });

  test("an empty agent is written again, and one with git's markers around edits fails the check", () => {
    const here = installed(repo()).write({ [IMPLEMENTER]: "" });
    expect(actions(here)).toEqual({ [IMPLEMENTER]: "created" });
    here.append(REVIEWER, "<<<<<<< HEAD\nMine.\n=======\nYours.\n>>>>>>> other\n");
    expect(here.dom("--check")).toMatchObject({ code: 3, stdout: expect.stringContaining("conflict markers") });
  });
});

describe("two branches", () => {
  const adding = (pack) => (here) => installed(here, "--with", pack);

  test.each([
    ["guard", "journal"],
    ["lead", "sprint"],
    ["models", "fleet"],
    ["parity", "lead"],
  ])("that add %s and %s end as if one had added both", (one, other) => {
    const start = () =>
      installed(repo({ "CLAUDE.md": "host\n", "AGENTS.md": "host\n" }), "--platform", "both").commit();
    const here = installed(merged(start(), adding(one), adding(other)));
    const outsideState = (tree) => Object.entries(tree).filter(([path]) => !/\.domestique\/|\.json$/.test(path));
    const straight = installed(start(), "--with", `${one},${other}`);
    expect(outsideState(here.tree())).toEqual(outsideState(straight.tree()));
    const entries = (folder) =>
      folder.has(SETTINGS) ? folder.read(SETTINGS).replace(/,$/gm, "").split("\n").sort() : [];
    expect(entries(here)).toEqual(entries(straight));
    expect(actions(here)).toEqual({});
  });

  test("an upgrade on one and a pack on the other both stand, with the user's edit", () => {
    const start = prependToBody(installed(repo()), "CLAUDE.md", "Mine.").commit();
    const upgrade = (here) => {
      upstream(here, { all: true }).append("roles/reviewer.md", "Newer.\n").append("policy.md", "Newer.\n");
      installed(here);
      here.env.DOMESTIQUE_TEMPLATES = "";
    };
    const here = merged(start, upgrade, adding("guard"));
    upstream(here);
    expect(installed(here).read("CLAUDE.md")).toMatch(/Mine\..*Newer\..*hook/s);
    expect(here.read(REVIEWER)).toContain("Newer.");
    expect(here.find(SIDE_FILE)).toEqual([]);
  });

  test("a manifest with conflict markers reads as both its sides", () => {
    const here = installed(repo()).write({ ".git/info/attributes": "* merge=text\n" }).commit();
    expect(merged(here, adding("models"), adding("sprint")).read(MANIFEST)).toContain("<<<<<<<");
    expect(packsOf(installed(here))).toEqual({ claude: ["loop", "models", "sprint"] });
    expect(here.read(MANIFEST)).not.toContain("<<<<<<<");
  });

  test("a client added on one gets the pack added on the other", () => {
    const here = merged(installed(repo()).commit(), (at) => installed(at, "--platform", "codex"), adding("journal"));
    expect(packsOf(installed(here))).toEqual({ claude: ["journal", "loop"], codex: ["journal", "loop"] });
  });

  test("that each set a first route keep both", () => {
    const routing = (role, model) => (here) => installed(here, "models", "set", `claude.${role}`, model);
    const here = installed(
      merged(installed(repo()).commit(), routing("reviewer", "fable"), routing("implementer", "haiku")),
    );
    expect(JSON.parse(here.read(".claude/.domestique/models.json"))).toEqual({
      implementer: { model: "haiku" },
      reviewer: { model: "fable" },
    });
    expect(here.read(REVIEWER)).toContain("model: fable");
  });

  test("that each edit the same line are left for the user to merge", () => {
    const writing = (line) => (here) => appendToBlock(here, "CLAUDE.md", line);
    const here = merged(installed(repo()).commit(), writing("One."), writing("Other."));
    const before = here.read("CLAUDE.md");
    expect(here.dom().code).toBe(3);
    expect(here.read("CLAUDE.md")).toBe(before);
  });
});

describe("ignore rules", () => {
  test.each([".claude/", "*.toml"])("%s is named by the install that it hides", (rule) => {
    const { code, stderr } = repo({ ".gitignore": `node_modules\n${rule}\n` }).dom("--platform", "both");
    expect(code).toBe(0);
    expect(stderr).toContain(`.gitignore:2 (${rule}) makes git ignore`);
  });

  test("for the names of our state files do not hide them", () => {
    const here = repo({ ".gitignore": "MANIFEST\nbase/\nsnapshots\n*.json\n" });
    here.git("config", "core.ignorecase", "true");
    expect(here.dom()).toMatchObject({ code: 0, stderr: "" });
    expect(here.commit().git("ls-files", ".claude/.domestique")).toMatch(/manifest\n.*snapshots/);
  });
});

describe("a tracked file that is only absent from disk", () => {
  test("is not written over", () => {
    const here = repo({ "CLAUDE.md": "host\n", [REVIEWER]: "Their own.\n" })
      .remove("CLAUDE.md")
      .remove(REVIEWER);
    expect(here.dom()).toMatchObject({ code: 3, stdout: expect.stringContaining("git restore") });
    expect(here.find(/^CLAUDE|reviewer/)).toEqual([]);
  });

  test("comes back with the team's edits, if it is ours", () => {
    const here = installed(repo({ "CLAUDE.md": "host\n" }))
      .append(REVIEWER, "The team's.\n")
      .commit();
    expect(installed(here.remove(REVIEWER).remove("CLAUDE.md").remove(IMPLEMENTER)).status()).toBe("");
  });

  test("stops the run where it is the state, which a sparse checkout left out", () => {
    const here = installed(repo({ "src/a": "" }), "--with", "journal").commit();
    here.git("sparse-checkout", "set", "--cone", "src");
    expect(here.dom()).toMatchObject({ code: 1, stderr: expect.stringContaining("git sparse-checkout add") });
    expect(here.status()).toBe("");
  });

  test("is no obstacle after an uninstall that is not committed yet", () => {
    const here = installed(repo(), "--with", "guard").commit();
    expect(installed(installed(here, "uninstall"), "install", "--with", "guard").status()).toBe("");
  });
});

describe("what the team removed", () => {
  test("a permission and a hook stay removed, and the check passes", () => {
    const here = installed(repo(), "--with", "guard,lead");
    const settings = JSON.parse(here.read(SETTINGS));
    settings.permissions.allow.shift();
    delete settings.hooks.Stop;
    const edited = here.write({ [SETTINGS]: JSON.stringify(settings, null, 2) }).read(SETTINGS);
    expect(here.dom("--check").code).toBe(0);
    expect(installed(here, "--with", "journal").read(SETTINGS)).toBe(edited);
    expect(installed(here, "--force", SETTINGS).read(SETTINGS)).toContain('"Stop"');
  });

  test("a file comes back, and the run names the way to drop it", () => {
    const here = installed(repo()).remove(".claude/commands/goal.md");
    expect(here.dom().stdout).toContain("--without loop/goal");
  });
});

test.each([
  ["is too old to know the state", "exit 2", "deny"],
  ["has crashed", "exit 1", undefined],
])("a guarded tool call is denied or let through, if the program %s", (_, script, decision) => {
  const here = installed(repo(), "--with", "guard");
  const { command } = JSON.parse(here.read(SETTINGS)).hooks.PreToolUse[0].hooks[0];
  const input = JSON.stringify({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: "ls" } });
  expect(here.run("sh", ["-c", command], { input })).toMatchObject({ code: 0, output: "" });
  const { code, json } = here.remove("../bin/domestique").program("domestique", script).run("sh", ["-c", command]);
  expect([code, json?.hookSpecificOutput.permissionDecision]).toEqual([0, decision]);
});
