import { expect, test } from "vitest";
import { ACTING, KIT, published, skill } from "../support/collections.ts";
import { installed } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";

async function withKit(platform) {
  const project = repo();
  const { url } = published(project, { ...KIT, ...ACTING });
  installed(project, "--platform", platform, "--with", url, "--without", "kit/mcp", "--allow", "kit");
  return withClients(project);
}

test("Claude Code loads a collection's parts, and runs its hook", async () => {
  const { events, requests } = await (await withKit("claude")).claude("/git:ship main");
  const { agents, slash_commands } = events.find(({ subtype }) => subtype === "init");
  expect(agents).toContain("scout");
  expect(slash_commands).toEqual(expect.arrayContaining(["pdf", "git:ship", "who"]));
  expect(requests[0].text).toContain("Ship main.");
  expect(requests[0].text).toContain("hello from the kit");
});

test("Claude Code loads a plugin's workflow script, and finds the agent that a skill asks for", async () => {
  const project = repo();
  const { url } = published(project, {
    ...KIT,
    "skills/ask/SKILL.md": skill("ask", "Delegate to <kit:scout>."),
    "workflows/a.js": 'export const meta = { name: "sweep", description: "Sweeps" };\n',
  });
  const api = await withClients(installed(project, "--with", url), ({ subagent, text }) =>
    subagent ? [] : [{ delegate: /Delegate to <(.*?)>/.exec(text)[1], prompt: "Go." }],
  );
  const { events, requests } = await api.claude("/ask");
  expect(events.find(({ subtype }) => subtype === "init").slash_commands).toContain("sweep");
  expect(requests.find(({ subagent }) => subagent).text).toContain("Look.");
});

test("Codex loads a collection's parts, and runs its hook", async () => {
  const api = await withKit("codex");
  const { requests } = await api.codex("$pdf $git-ship", { args: ["--dangerously-bypass-hook-trust"] });
  const [{ text, body }] = requests;
  expect(text).toContain("Second.");
  expect(text).toContain("Ship (the text that follows");
  expect(text).toContain("hello from the kit");
  expect(JSON.stringify(body)).toContain("Looks around");
});

test.each(["copilot", "opencode"])("%s is offered a collection's skills and agents", async (client) => {
  const { requests } = await (await withKit(client))[client]("Hello.");
  const sent = JSON.stringify(requests.map(({ body }) => body));
  for (const description of ["Use for pdf", "Ship it", "Looks around"]) expect(sent).toContain(description);
});
