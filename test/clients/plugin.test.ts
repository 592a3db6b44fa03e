import { expect, test } from "vitest";
import { BINARY, repo } from "../support/sandbox.ts";
import { MODELS, packsIn, rolesOf, standingLines, telltale, withAll, workflowsOf } from "./support/catalog.ts";
import { withClients } from "./support/clients.ts";

const PACKS = packsIn("global");
const prefixed = ({ name }) => `domestique:${name}`;

/** Installs the plugin with the command that was printed for this client. */
async function withPlugin(client, script) {
  const project = repo();
  const api = await withClients(project, script);
  const { stdout } = project.dom("plugin", "--out", "../our plugin", ...withAll(PACKS));
  // The policy has to arrive without the binary.
  project.remove("../bin/domestique");
  // With plugins on, Codex looks for its vendor's catalog, so the mock also stands in as a proxy that leads nowhere.
  for (const name of ["https_proxy", "HTTPS_PROXY", "ALL_PROXY"]) project.env[name] = api.url;
  project.env.NO_PROXY = "127.0.0.1";
  project.edit("../bin/codex", /features.plugins\\?=false/, "features.plugins=true -c features.remote_plugin=false");
  const { code, output } = project.run("sh", ["-c", stdout.match(new RegExp(`${client} plugin .*`))[0]]);
  expect(code, output).toBe(0);
  return [project, api];
}

test("Claude Code validates and installs the plugin, and runs its commands and roles", async () => {
  const [project, api] = await withPlugin("claude", ({ subagent }) =>
    subagent ? [] : [{ delegate: "domestique:deep-reasoner", prompt: "Think." }],
  );
  for (const folder of ["../our plugin", "../our plugin/plugins/claude"]) {
    const { code, output } = project.run("claude", ["plugin", "validate", "--strict", folder]);
    expect(code, output).toBe(0);
  }
  const { events, requests } = await api.claude("/domestique:task Fix the brakes.");
  const { agents, slash_commands } = events.find(({ subtype }) => subtype === "init");
  expect(agents).toEqual(expect.arrayContaining(rolesOf(PACKS, "claude").map(prefixed)));
  expect(slash_commands).toEqual(expect.arrayContaining(workflowsOf(PACKS, "claude").map(prefixed)));
  const task = workflowsOf(PACKS, "claude").find(({ name }) => name === "task");
  for (const line of [...standingLines(PACKS, "claude"), telltale(task.body)]) expect(requests[0].text).toContain(line);
  const { model, effort } = MODELS.defaults.claude["deep-reasoner"];
  expect(requests[1]).toMatchObject({ subagent: true, model: expect.stringContaining(model), effort });
});

test("Codex installs the plugin, and a skill leads it to a role's text and route", async () => {
  const [project, api] = await withPlugin("codex", ({ subagent, text }) => {
    if (subagent) return [];
    const skill = /<path>(.*\/skills\/goal)\/SKILL\.md/.exec(text)[1];
    const [, file, model, reasoning_effort] =
      /`(\S+\/reviewer\.md)`, `model: "(.+?)"`, `reasoning_effort: "(.+?)"`/.exec(text);
    const input = { agent_type: undefined, model, reasoning_effort };
    return [{ delegate: "reviewer", prompt: project.read(`${skill}/${file}`), input }];
  });
  const skills = workflowsOf(PACKS, "codex");
  const prompt = skills.map((skill) => `$${prefixed(skill)}`).join(" ");
  const { requests, output } = await api.codex(prompt, { args: ["--dangerously-bypass-hook-trust"] });
  for (const line of [...standingLines(PACKS, "codex"), ...skills.map(({ body }) => telltale(body))])
    expect(requests[0].text, output).toContain(line);
  const reviewer = rolesOf(PACKS, "codex").find(({ name }) => name === "reviewer");
  expect(requests.find(({ subagent }) => subagent)).toMatchObject({
    ...MODELS.defaults.codex.reviewer,
    text: expect.stringContaining(telltale(reviewer.body)),
  });
});

test.each([
  ["claude", { delegate: "domestique:implementer" }, ["--allowedTools", "Bash"]],
  ["codex", { delegate: "default" }, ["--dangerously-bypass-hook-trust", "-m", "gpt-6.2-sol"]],
])("with the binary, the plugin's guard holds in %s", async (client, role, args) => {
  const [project, api] = await withPlugin(client, ({ subagent }) =>
    subagent ? [{ shell: "git push" }] : [{ ...role, prompt: "Build it." }],
  );
  project.link("../bin/domestique", BINARY);
  const { requests } = await api[client]("Delegate.", { args });
  expect(requests.findLast(({ subagent }) => subagent).results[0]).toContain("a subagent may not");
});
