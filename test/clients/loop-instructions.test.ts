import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import models from "../../templates/models.json";
import { PROJECT, repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";
import { install, MODES } from "./support/install.ts";

const POLICY_LINES = readFileSync(join(PROJECT, "templates/loop/policy.md"), "utf8").match(/^- [^{\n]+$/gm);
const rule = (name) => `Host rule: ${name}.\n`;
const padded = (kibibytes) => rule("agents") + "Keep it all so.\n".repeat(kibibytes * 64);

const AGENTS = { "AGENTS.md": rule("agents") };
const CLAUDE = { "CLAUDE.md": rule("claude") };
const OVERRIDE = { "AGENTS.override.md": rule("override") };

/** `claude` and `codex` list the host's rules that each client sees before the install, and must see after it. */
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
  { name: "a 31 KiB AGENTS.md", files: { "AGENTS.md": padded(31) }, claude: ["agents"], codex: ["agents"] },
  { name: "a 33 KiB AGENTS.md", files: { "AGENTS.md": padded(33) }, claude: ["agents"], codex: ["agents"] },
  { name: "a folder below AGENTS.md", files: AGENTS, target: "app", claude: ["agents"], codex: ["agents"] },
  { name: "a folder below CLAUDE.md", files: CLAUDE, target: "app", claude: ["claude"], codex: [] },
  {
    name: "a folder with its own AGENTS.md",
    files: { ...AGENTS, "app/AGENTS.md": rule("app") },
    target: "app",
    claude: ["agents", "app"],
    codex: ["agents", "app"],
  },
];

async function seenBy(api, client, from) {
  const [{ text }] = (await api[client]("Hello.", { from })).requests;
  return {
    rules: (text.match(/(?<=Host rule: )\w+/g) ?? []).sort(),
    policies: [...new Set(POLICY_LINES.map((line) => text.split(line).length - 1))],
  };
}

function host({ files, link }) {
  const project = repo(files);
  return link ? project.link(...link).commit() : project;
}

describe.each(LAYOUTS)("$name", (layout) => {
  test("is read as we assume before any install", async () => {
    const project = host(layout).write(layout.later ?? {});
    const api = await withClients(project);
    for (const client of ["claude", "codex"]) {
      const seen = await seenBy(api, client, project.at(layout.target ?? "."));
      expect(seen, client).toEqual({ rules: layout[client], policies: [0] });
    }
  });

  describe.each(MODES)("%s", (mode) => {
    test.for(["claude", "codex", "both"])(
      "--platform %s keeps the host's rules beside the policy",
      async (platform) => {
        const project = host(layout);
        const target = install(project.at(layout.target ?? "."), mode, "--platform", platform);
        if (layout.later) install(target.write(layout.later), mode, "--platform", platform);
        const api = await withClients(project);
        for (const client of platform === "both" ? ["claude", "codex"] : [platform]) {
          // A Codex guest may touch no instruction file, so it has its skills in place of a policy.
          const policies = client === "codex" && mode === "guest" ? [0] : [1];
          expect.soft(await seenBy(api, client, target), client).toEqual({ rules: layout[client], policies });
        }
      },
    );
  });
});

test("a subdirectory install gives both clients its agents", async () => {
  const project = repo();
  const from = install(project.at("app"), "normal");
  const api = await withClients(project, ({ subagent }) => (subagent ? [] : [{ delegate: "reviewer", prompt: "Go." }]));
  const pinned = async (client) => (await api[client]("Hello.", { from })).requests.find(({ subagent }) => subagent);
  expect((await pinned("claude")).model).toContain(models.defaults.claude.reviewer.model);
  expect(await pinned("codex")).toMatchObject(models.defaults.codex.reviewer);
});
