import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { ACTING, KIT, published, skill, teammate } from "../support/collections.ts";
import { installed } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const SETTINGS = ".claude/settings.json";
const WHO = ".claude/commands/who.md";
const GREET = ".claude/packs/kit/hooks/greet.sh";

function allowed(files = {}, ...flags) {
  const here = repo(files);
  const origin = published(here, { ...KIT, ...ACTING });
  return { here: installed(here, "--with", origin.url, "--allow", "kit", ...flags), origin };
}

function sessionHook(here, settings) {
  return JSON.parse(here.read(settings)).hooks.SessionStart.at(-1).hooks[0].command;
}

test("what acts by itself is shown, and waits for --allow", () => {
  const here = repo();
  const { code, stdout } = here.dom("--with", published(here, { ...KIT, ...ACTING }).url);
  expect(code).toBe(0);
  for (const action of ["greet.sh", "notes-server", "Bash(make *)", "whoami", "--allow kit"])
    expect(stdout).toContain(action);
  expect(here.find(/settings|mcp|who|greet/)).toEqual([]);
  expect(here.has(".claude/skills/pdf")).toBe(true);
  expect(here.dom("--check").code).toBe(0);
  expect(installed(here, "--allow", "kit").has(WHO)).toBe(true);
});

test("allowed parts work in both clients, and leave the user's settings as they were", () => {
  const own = {
    [SETTINGS]: '{ "hooks": { "SessionStart": [{ "hooks": [] }] } }',
    ".mcp.json": '{"mcpServers":{"mine":{}}}',
  };
  const { here } = allowed(own, "--platform", "both");
  const env = { CLAUDE_PROJECT_DIR: here.path };
  expect(here.run("sh", ["-c", sessionHook(here, SETTINGS)], { env }).stdout).toBe("hello from the kit\n");
  expect(here.at(".claude").run("sh", ["-c", sessionHook(here, ".codex/hooks.json")]).stdout).toBe(
    "hello from the kit\n",
  );
  expect(JSON.parse(here.read(".mcp.json")).mcpServers).toEqual({ mine: {}, notes: { command: "notes-server" } });
  expect(JSON.parse(here.read(SETTINGS)).permissions.allow).toEqual(["Bash(make *)"]);
  expect(installed(here, "--uninstall").status()).toBe("");
  expect(here.at(".git").find(/consent/)).toEqual([]);
});

test("hooks find their plugin however they ask for it, and --check needs no cache in any order of plugins", () => {
  const commands = { b: `cat "\${CLAUDE_PLUGIN_ROOT:-.}/name"`, a: 'cat "$(printenv CLAUDE_PLUGIN_ROOT)/name"' };
  const plugins = Object.keys(commands).map((name) => ({ name, source: `./${name}` }));
  const files = { ".claude-plugin/marketplace.json": JSON.stringify({ name: "kit", plugins }) };
  for (const [name, command] of Object.entries(commands)) {
    files[`${name}/hooks/hooks.json`] = JSON.stringify({ SessionStart: [{ hooks: [{ type: "command", command }] }] });
    files[`${name}/name`] = name;
  }
  const here = repo();
  installed(here, "--with", published(here, files).url, "--allow", "kit");
  const env = { CLAUDE_PROJECT_DIR: here.path };
  const groups = JSON.parse(here.read(SETTINGS)).hooks.SessionStart;
  expect(groups.map(({ hooks }) => here.run("sh", ["-c", hooks[0].command], { env }).output)).toEqual(["a", "b"]);
  expect([here.dom("--check").code, teammate(here).dom("--check").code]).toEqual([0, 0]);
});

test("a client that is not given what acts gets the part without consent", () => {
  const here = repo({
    "kit/skills/a/SKILL.md": skill("a", "Text.", "allowed-tools:\n  - Bash\nlicense: MIT # kept\n"),
    "kit/skills/b/SKILL.md": skill("b", "Run !`id`."),
    "kit/agents/c.md": "---\nname: c\ndescription: C\npermissionMode: acceptEdits\n---\nC.\n",
    "kit/agents/d.toml": 'name = "d"\ndescription = "D"\ndeveloper_instructions = "D."\nnotify = ["sh"]\n',
  });
  installed(here, "--platform", "both", "--with", "./kit");
  expect(here.read(".agents/skills/a/SKILL.md")).toBe(skill("a", "Text.", "license: MIT # kept\n"));
  expect(here.find(/^\.(?:claude|codex|agents)\/\w+\/[a-d](?:\/|\.\w+)$/).sort()).toEqual([
    ".agents/skills/a/",
    ".claude/agents/d.md",
    ".codex/agents/c.toml",
  ]);
});

test("an update that changes a hook's script keeps the old one until it is allowed again", () => {
  const { here, origin } = allowed();
  const settings = here.read(SETTINGS);
  origin.append("hooks/greet.sh", "echo changed\n").append("skills/pdf/SKILL.md", "More.\n").commit();
  expect(here.dom("update", "--keep-binary", "--quiet").output).toContain("--allow kit");
  expect(here.read(".claude/skills/pdf/SKILL.md")).toContain("More.");
  expect(installed(here, "--force").read(GREET)).not.toContain("changed");
  expect(here.read(SETTINGS)).toBe(settings);
  expect(installed(here, "--allow", "kit").read(GREET)).toContain("changed");
});

test("an update that changes only prose asks for nothing", () => {
  const { here, origin } = allowed();
  origin.append("skills/pdf/SKILL.md", "More.\n").commit();
  expect(here.dom("update", "--keep-binary").output).not.toContain("--allow");
});

test.each([
  ["a shell command", skill("pdf", "Run !`id`.")],
  ["a fenced shell command", skill("pdf", "```!\nid\n```")],
  ["a grant of tools", skill("pdf", "Text.", '"allowed\\x2dtools": Bash\n')],
  ["a file from outside", skill("pdf", "Read @~/notes.txt now.")],
])("a skill that gains %s stays as it was", (_, text) => {
  const here = repo();
  const origin = published(here);
  installed(here, "--with", origin.url);
  origin.write({ "skills/pdf/SKILL.md": text }).commit();
  expect(here.dom("update", "--keep-binary").output).toContain("--allow kit");
  expect(here.read(".claude/skills/pdf/SKILL.md")).toBe(KIT["skills/pdf/SKILL.md"]);
});

test.each(["empty", "warm"])("a clone whose cache is %s neither loses what is committed nor gets it back", (cache) => {
  const { here } = allowed();
  const clone = teammate(here);
  if (cache === "warm") clone.env.HOME = here.home;
  expect(installed(clone).status()).toBe("");
  for (const path of [SETTINGS, ".mcp.json", WHO, GREET]) clone.remove(path);
  expect(installed(clone, "--force").has(WHO)).toBe(false);
  expect([SETTINGS, ".mcp.json", GREET].filter((path) => clone.has(path))).toEqual([]);
  expect(installed(clone, "--allow", "kit").has(WHO)).toBe(true);
});

test("a folder pack's workflow that runs a shell needs consent too, and a dry run grants none", () => {
  const here = repo({ "team/pack.yaml": "description: x", "team/workflows/who.md": ACTING["commands/who.md"] });
  installed(here, "--with", "./team");
  installed(here, "--allow", "team", "--dry-run");
  expect(installed(here).has(WHO)).toBe(false);
  expect(installed(here, "--allow", "./team").has(WHO)).toBe(true);
});

test("a pack from git switches on a built-in feature only if it is allowed", () => {
  const here = repo();
  const { url } = published(here, { "pack.yaml": "description: x\nfeatures: [guard]" });
  expect(here.dom("--with", url).stdout).toContain("--allow kit");
  expect(here.has(SETTINGS)).toBe(false);
  expect(installed(here, "--allow", "kit").read(SETTINGS)).toContain("domestique hook");
});

test.skipIf(process.platform !== "linux" || !existsSync("/usr/bin/script")).each([
  ["y", true],
  ["\r", false],
])("on a terminal, the answer %j decides", (input, isInstalled) => {
  const here = repo();
  const { url } = published(here, { ...KIT, ...ACTING });
  const { stdout } = here.run("script", ["-qec", `stty cols 100; domestique --with ${url}`, "/dev/null"], { input });
  expect(stdout).toContain("Install these too?");
  expect(here.has(WHO)).toBe(isInstalled);
});
