// No client knows less after an install: wherever a session starts, it loads what it did before, and the policy once.
import { describe, expect, test } from "vitest";
import { CLIENT_IDS } from "../../src/clients/index.ts";
import { occurrences } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";
import { install, MODES } from "./support/install.ts";

const rule = (name) => `Host rule: ${name}.\n`;
const padded = (kibibytes) => rule("agents") + "Keep it all so.\n".repeat(kibibytes * 64);

const AGENTS = { "AGENTS.md": rule("agents") };
const CLAUDE = { "CLAUDE.md": rule("claude") };
const OVERRIDE = { "AGENTS.override.md": rule("override") };
const PACKAGE = { "pkg/AGENTS.md": rule("pkg") };

async function seenBy(api, client, from, args) {
  const { requests, output } = await api[client]("Hello.", { from, args });
  expect(requests.length, output).toBeGreaterThan(0);
  const [{ text }] = requests;
  return { rules: (text.match(/(?<=Host rule: )\w+/g) ?? []).sort(), policies: occurrences(text, "## Orchestration") };
}

/** `claude` and `codex` list the host's rules that each sees before the install, and must see after it. */
const LAYOUTS = [
  { name: "no instructions", files: {}, claude: [], codex: [] },
  { name: "only AGENTS.md", files: AGENTS, claude: ["agents"], codex: ["agents"] },
  { name: "only CLAUDE.md", files: CLAUDE, claude: ["claude"], codex: [] },
  { name: "both files", files: { ...AGENTS, ...CLAUDE }, claude: ["claude"], codex: ["agents"] },
  {
    name: "CLAUDE.md is a link",
    files: AGENTS,
    link: ["CLAUDE.md", "AGENTS.md"],
    claude: ["agents"],
    codex: ["agents"],
  },
  {
    name: "AGENTS.md is a link",
    files: CLAUDE,
    link: ["AGENTS.md", "CLAUDE.md"],
    claude: ["claude"],
    codex: ["claude"],
  },
  {
    name: "CLAUDE.md imports AGENTS.md",
    files: { ...AGENTS, "CLAUDE.md": `@AGENTS.md\n\n${rule("claude")}` },
    claude: ["agents", "claude"],
    codex: ["agents"],
  },
  {
    name: "AGENTS.md imports CLAUDE.md",
    files: { ...CLAUDE, "AGENTS.md": `@CLAUDE.md\n\n${rule("agents")}` },
    claude: ["claude"],
    codex: ["agents"],
  },
  {
    name: "an AGENTS.md with a BOM and CRLF",
    files: { "AGENTS.md": "\ufeffHost rule: agents.\r\nNo newline" },
    claude: ["agents"],
    codex: ["agents"],
  },
  { name: "an override", files: { ...AGENTS, ...OVERRIDE }, claude: ["agents"], codex: ["override"] },
  { name: "an override that comes later", files: AGENTS, later: OVERRIDE, claude: ["agents"], codex: ["override"] },
  { name: "a 33 KiB AGENTS.md", files: { "AGENTS.md": padded(33) }, claude: ["agents"], codex: ["agents"] },
  { name: "an install below AGENTS.md", files: AGENTS, target: "app", claude: ["agents"], codex: ["agents"] },
  { name: "an install below CLAUDE.md", files: CLAUDE, target: "app", claude: ["claude"], codex: [] },
  {
    name: "a session in a package",
    files: { ...AGENTS, ...PACKAGE },
    start: "pkg",
    claude: ["agents", "pkg"],
    codex: ["agents", "pkg"],
  },
  {
    name: "a session in the one package with AGENTS.md",
    files: PACKAGE,
    start: "pkg",
    claude: ["pkg"],
    codex: ["pkg"],
  },
  {
    name: "a package's AGENTS.md that comes later",
    files: {},
    later: PACKAGE,
    start: "pkg",
    claude: ["pkg"],
    codex: ["pkg"],
  },
];

function host({ files, link }) {
  const project = repo(files);
  return link ? project.link(...link).commit() : project;
}

describe.each(LAYOUTS)("$name", (layout) => {
  const { target = ".", start = target, later } = layout;

  test("is read as we assume before any install", async () => {
    const project = host(layout).write(later ?? {});
    const api = await withClients(project);
    for (const client of ["claude", "codex"])
      expect(await seenBy(api, client, project.at(start)), client).toEqual({ rules: layout[client], policies: 0 });
  });

  test.for([
    ["normal", "claude"],
    ["normal", "both"],
    ["guest", "both"],
  ])("a %s install for %s keeps the host's rules beside the policy", async ([mode, platform]) => {
    const project = host(layout);
    install(project.at(target), mode, "--platform", platform);
    if (later) install(project.write(later), mode, "--platform", platform);
    const api = await withClients(project);
    for (const client of platform === "both" ? ["claude", "codex"] : [platform]) {
      // A Codex guest may touch no instruction file, so it has its skills in place of a policy.
      const policies = client === "codex" && mode === "guest" ? 0 : 1;
      expect.soft(await seenBy(api, client, project.at(start)), client).toEqual({ rules: layout[client], policies });
    }
  });
});

describe("with every client installed", () => {
  test.for([
    { name: "no instructions", files: {}, rules: [[], [], [], []] },
    { name: "only CLAUDE.md", files: CLAUDE, rules: [["claude"], [], ["claude"], ["claude"]] },
    {
      name: "both files and a package",
      files: { ...AGENTS, ...CLAUDE, ...PACKAGE },
      rules: [["claude"], ["agents", "pkg"], ["agents", "claude", "pkg"], ["agents", "pkg"]],
    },
  ])("each has the policy once in a repo with $name", async ({ files, rules }) => {
    const project = install(repo(files), "normal", "--platform", "all");
    const api = await withClients(project);
    for (const [index, client] of CLIENT_IDS.entries())
      expect.soft(await seenBy(api, client, project.at("pkg")), client).toEqual({ rules: rules[index], policies: 1 });
  });
});

describe.each(MODES)("Claude Code in a new worktree of a %s install", (mode) => {
  test.for([
    ["AGENTS.md", AGENTS, "agents"],
    ["CLAUDE.md", CLAUDE, "claude"],
  ])("has the repo's %s, and the policy once", async ([, files, name]) => {
    const project = install(repo(files), mode, "--platform", "claude").commit();
    install(project, "global", "--platform", "claude");
    const api = await withClients(project);
    project.git("worktree", "add", "-q", "../tree");
    const expected = { rules: [name], policies: 1 };
    expect(await seenBy(api, "claude", project.at("../tree")), "beside the repo").toEqual(expected);
    expect(await seenBy(api, "claude", project, ["--worktree", "w1"]), "inside the repo").toEqual(expected);
    expect(project.at("../tree").dom("smoke").stdout).toContain("Passed.");
  });
});

describe.each(["claude", "copilot", "opencode"])("%s with a global install", (client) => {
  test("gets the project's policy in place of the global one, and keeps the global install's other sections", async () => {
    const project = repo({
      ...AGENTS,
      ...PACKAGE,
      "../mine/pack.yaml": "description: Mine\n",
      "../mine/policy.md": rule("mine"),
    });
    const api = await withClients(project);
    install(project, "global", "--platform", client, "--with", project.join("../mine"));
    install(project, "normal", "--platform", client);
    expect(await seenBy(api, client, project.at("pkg"))).toEqual({ rules: ["agents", "mine", "pkg"], policies: 1 });
  });
});

test("Claude Code gets a global policy without the binary too", async () => {
  const project = install(repo(), "global", "--platform", "claude").remove("../bin/domestique");
  expect(await seenBy(await withClients(project), "claude", project)).toEqual({ rules: [], policies: 1 });
});

test("smoke fails when a file of ours hides the repo's own, or the policy loads twice", async () => {
  const project = install(repo(), "normal", "--platform", "claude");
  await withClients(project);
  project.write({ ".claude/rules/copy.md": project.read("CLAUDE.md") });
  expect(project.dom("smoke").stdout).toMatch(/FAIL +policy +policy: loaded 2 times/);

  project.remove(".claude/rules/copy.md").write(PACKAGE);
  expect(project.dom("smoke").stdout).toMatch(/FAIL +project CLAUDE.md: it switches off/);
  expect(project.at("pkg").dom("smoke").stdout).toMatch(/FAIL +project pkg\/AGENTS.md: not loaded/);
  expect(install(project, "normal", "--platform", "claude").at("pkg").dom("smoke").stdout).toContain("Passed.");
});
