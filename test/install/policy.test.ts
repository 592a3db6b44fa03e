import { expect, test } from "vitest";
import {
  actions,
  appendToBlock,
  BEGIN,
  END,
  installed,
  occurrences,
  prependToBody,
  treeWithoutSideFiles,
} from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const withPolicy = (here) =>
  here.find(/\.md$/).filter((path) => !here.tree()[path].startsWith("->") && here.read(path).includes(BEGIN));

const RULE = ".claude/rules/domestique.md";

test.each([
  ["AGENTS.md", []],
  ["AGENTS.md", ["--guest"]],
  ["packages/a/AGENTS.md", []],
  ["packages/a/AGENTS.md", ["--guest"]],
  [".claude/AGENTS.md", []],
])("where Claude was reading %s, no file is created that would switch it off %j", (path, flags) => {
  const here = installed(repo({ [path]: "host\n" }), ...flags);
  expect(here.find(/CLAUDE/)).toEqual([]);
  expect(withPolicy(here)).toEqual([RULE]);
});

test("an AGENTS.md that git ignores does not decide what the team commits", () => {
  const here = repo({ ".gitignore": "vendor/\n" }).write({ "vendor/lib/AGENTS.md": "theirs\n" });
  expect(withPolicy(installed(here))).toEqual(["CLAUDE.md"]);
});

test("when a package gets an AGENTS.md, our CLAUDE.md goes and the policy keeps its edits", () => {
  const here = prependToBody(installed(repo()), "CLAUDE.md", "my rule");
  installed(here.write({ "pkg/AGENTS.md": "host\n" }));
  expect(here.find(/^CLAUDE\.md$/)).toEqual([]);
  expect(here.read(RULE)).toContain("my rule");
});

const IMPORT = "<!-- BEGIN domestique import (managed) -->\n\n@AGENTS.md\n\n<!-- END domestique import -->\n";

test("an earlier release's import stays while the user's own text keeps CLAUDE.md alive", () => {
  const here = installed(repo({ "AGENTS.md": "host\n", "CLAUDE.md": `${IMPORT}\nmy notes\n` }));
  expect(here.read("CLAUDE.md")).toMatch(/^@AGENTS\.md$/m);
  expect(withPolicy(here)).toEqual(["CLAUDE.md"]);
});

test("where Claude was not reading AGENTS.md, nothing imports it", () => {
  const here = installed(repo({ "AGENTS.md": "a\n", "CLAUDE.md": "see `@AGENTS.md`\n" }), "--platform", "both");
  expect(here.read("CLAUDE.md")).not.toMatch(/^@AGENTS/m);
  expect(withPolicy(here)).toEqual(["AGENTS.md", "CLAUDE.md"]);
});

test.each(
  Object.entries({
    "AGENTS.md alone": (here) => here.write({ "AGENTS.md": "host\n" }),
    "an import": (here) => here.write({ "AGENTS.md": "host\n", "CLAUDE.md": "\ufeff@./AGENTS.md\r\n" }),
    "a nested import": (here) =>
      here.write({ "AGENTS.md": "host\n", "CLAUDE.md": "@docs/a.md\n", "docs/a.md": "@../AGENTS.md\n" }),
    "a link": (here) => here.write({ "AGENTS.md": "host\n" }).link("CLAUDE.md", "AGENTS.md"),
    "a link the other way": (here) => here.write({ "CLAUDE.md": "host\n" }).link("AGENTS.md", "CLAUDE.md"),
    "a link to an empty file": (here) => here.write({ "AGENTS.md": "" }).link("CLAUDE.md", "AGENTS.md"),
    "a dangling link": (here) => here.link("CLAUDE.md", "AGENTS.md"),
  }),
)("with %s there is one policy, as clients come and go", (_, arrange) => {
  const here = arrange(repo()).commit();
  const before = here.tree();
  for (const args of [
    "--platform claude",
    "--platform codex",
    "--uninstall --platform claude",
    "--platform claude",
    "--uninstall --platform codex",
  ]) {
    installed(here, ...args.split(" "));
    expect(
      withPolicy(here).map((path) => occurrences(here.read(path), BEGIN)),
      args,
    ).toEqual([1]);
    expect(actions(here), args).toEqual({});
  }
  expect(treeWithoutSideFiles(installed(here, "--uninstall"))).toEqual(before);
});

test("a guest adds no policy where Claude already reads the team's", () => {
  const here = installed(repo({ "AGENTS.md": "host\n" }), "--platform", "codex").commit();
  expect(withPolicy(installed(here, "--guest", "--platform", "claude"))).toEqual(["AGENTS.md"]);
  expect(here.status()).toBe("");
});

test("below a parent's AGENTS.md the policy goes where it switches nothing off", () => {
  const here = repo({ "AGENTS.md": "host\n" });
  installed(here.at("sub"));
  expect(withPolicy(here)).toEqual(["sub/.claude/rules/domestique.md"]);
});

test("Codex's block goes in an override, and moves with its edits when one appears", () => {
  const both = repo({ "AGENTS.md": "a\n", "AGENTS.override.md": "b\n" });
  expect(withPolicy(installed(both, "--platform", "codex"))).toEqual(["AGENTS.override.md"]);
  expect(installed(both, "--uninstall").git("diff")).toBe("");

  const here = prependToBody(installed(repo({ "AGENTS.md": "a\n" }), "--platform", "codex"), "AGENTS.md", "my rule");
  installed(here.write({ "AGENTS.override.md": "" }));
  expect(here.read("AGENTS.md")).toBe("a\n");
  expect(here.read("AGENTS.override.md")).toContain("my rule");
});

test.each([31, 33])("in an AGENTS.md of %i KiB the block is within Codex's budget", (kib) => {
  const host = `${"x".repeat(1023)}\n`.repeat(kib);
  const here = folder({ "AGENTS.md": host });
  const { stderr } = here.dom("--platform", "codex");
  const size = here.read("AGENTS.md", "latin1").length;
  expect(stderr).toContain(`is ${size} bytes and Codex reads only 32768 of them, so its last ${size - 32768} bytes`);
  expect(here.read("AGENTS.md").indexOf(END)).toBeLessThan(3000);
  expect(installed(here, "--uninstall").read("AGENTS.md")).toBe(host);
});

test("a block that the host's text pushes past the budget moves up", () => {
  const grown = "text\n".repeat(8000);
  const here = installed(
    installed(folder({ "AGENTS.md": "host" }), "--platform", "codex").edit("AGENTS.md", /^/, grown),
  );
  expect(here.read("AGENTS.md").indexOf(BEGIN)).toBe(0);
  expect(actions(here)).toEqual({});
  expect(installed(here, "--uninstall").read("AGENTS.md")).toBe(`${grown}host`);
});

test("when two policies become one, it keeps the edits", () => {
  const here = prependToBody(installed(repo({ "CLAUDE.md": "host\n" }), "--platform", "both"), "CLAUDE.md", "my rule");
  installed(here.append("CLAUDE.md", "@AGENTS.md\n"));
  expect(withPolicy(here)).toEqual(["AGENTS.md"]);
  expect(here.read("AGENTS.md")).toContain("my rule");
  expect(actions(here)).toEqual({});
});

test("a package whose AGENTS.md our block pushes past Codex's budget is named", () => {
  const here = repo({ "AGENTS.md": "x\n".repeat(8000), "pkg/AGENTS.md": "y\n".repeat(8000) });
  expect(here.dom("--platform", "codex").stderr).toContain("a session beside pkg/AGENTS.md loses the last");
});

test("in a repo with many folders, a deep AGENTS.md is found too", () => {
  const many = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`dir${index}/file`, ""]));
  const deep = { "dir119/a/b/AGENTS.md": "host\n" };
  expect(withPolicy(installed(repo(many).write(deep))), "untracked, at the first install").toEqual([RULE]);
  expect(withPolicy(installed(installed(repo(many)).write(deep).commit())), "committed later").toEqual([RULE]);
});

test("Codex's global policy steps aside for a project's, with its edits, once its hook is approved", () => {
  const here = installed(repo(), "--global", "--platform", "codex");
  const home = appendToBlock(here.at(here.home), ".codex/AGENTS.md", "My rule.");
  const { command } = JSON.parse(home.read(".codex/hooks.json")).hooks.SessionStart[0].hooks[0];
  const sentByHook = () => here.run("sh", ["-c", command], { input: "{}" }).stdout;
  expect(sentByHook()).toBe("");

  home.write({ ".codex/config.toml": `[hooks.state."${home.join(".codex/hooks.json")}:session_start:0:0"]\n` });
  installed(here, "--global");
  expect(home.read(".codex/AGENTS.md")).not.toContain("## Orchestration");
  expect(sentByHook()).toMatch(/## Orchestration.*My rule\./s);
  installed(here, "--platform", "codex");
  expect(sentByHook()).toBe("");
});
