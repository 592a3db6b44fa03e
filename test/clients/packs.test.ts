import { describe, expect, test } from "vitest";
import { CLIENTS } from "../../src/clients/index.ts";
import { repo } from "../support/sandbox.ts";
import { packsIn, rolesOf, standingLines, telltale, withAll, workflowsOf } from "./support/catalog.ts";
import { withClients } from "./support/clients.ts";

function install(project, ...args) {
  const { code, output } = project.dom("--platform", "both", ...args);
  expect(code, output).toBe(0);
}

/** One session in each client. Codex is asked for every skill, in each of the modes that are installed. */
async function expectLoaded(api, installs) {
  const packs = Object.values(installs).flat();
  const skills = Object.entries(installs).flatMap(([mode, its]) =>
    workflowsOf(its, "codex").map(({ name, body }) => ({ call: CLIENTS.codex.invocation(name, mode), body })),
  );
  const [claude, codex] = await Promise.all([
    api.claude("Hello."),
    api.codex(`Hello. ${skills.map(({ call }) => call).join(" ")}`),
  ]);
  for (const [client, { code, output, requests }] of Object.entries({ claude, codex })) {
    expect(code, output).toBe(0);
    for (const line of standingLines(packs, client)) expect(requests[0].text, client).toContain(line);
  }

  const { agents, slash_commands } = claude.events.find(({ subtype }) => subtype === "init");
  expect(agents).toEqual(expect.arrayContaining(rolesOf(packs, "claude").map(({ name }) => name)));
  expect(slash_commands).toEqual(expect.arrayContaining(workflowsOf(packs, "claude").map(({ name }) => name)));

  const [{ text, body: sent }] = codex.requests;
  for (const { name, description } of rolesOf(packs, "codex"))
    expect(JSON.stringify(sent), name).toContain(JSON.stringify(description).slice(1, -1));
  for (const { call, body } of skills) {
    expect(text).toContain(`<name>${call.slice(1)}</name>`);
    expect(text, call).toContain(telltale(body));
  }
  expect(codex.events.filter(({ item }) => item?.type === "error")).toEqual([]);
  expect(text).not.toContain("deep-reasoner");
}

describe("in a project", () => {
  test.each(packsIn("normal").map((pack) => [pack.name, pack]))("%s loads alone", async (name, pack) => {
    const project = repo();
    install(project, "--with", name, ...(name === "loop" ? [] : ["--without", "loop"]));
    await expectLoaded(await withClients(project), { normal: [pack] });
  });

  test("all packs load together, beside the host's instructions", async () => {
    const project = repo({ "AGENTS.md": "Oil the chain.\n" });
    install(project, ...withAll(packsIn("normal")));
    const api = await withClients(project);
    await expectLoaded(api, { normal: packsIn("normal") });
    for (const { text } of api.requests) expect(text).toContain("Oil the chain.");
    const { code, output } = project.run("claude", ["plugin", "validate", "--strict", ".claude"]);
    expect(code, output).toBe(0);
  });
});

describe("at user level", () => {
  async function withMovedFolders() {
    const project = repo();
    const api = await withClients(project);
    project.write({ "../codex/config.toml": project.read("../home/.codex/config.toml") }).remove("../home/.codex");
    Object.assign(project.env, { CLAUDE_CONFIG_DIR: project.join("../claude"), CODEX_HOME: project.join("../codex") });
    return [project, api];
  }

  test("conduct loads alone", async () => {
    const [project, api] = await withMovedFolders();
    install(project, "--global", "--with", "conduct", "--without", "loop");
    await expectLoaded(api, { global: packsIn("global").filter(({ name }) => name === "conduct") });
  });

  test("all packs load from CLAUDE_CONFIG_DIR and CODEX_HOME, and still do beside a project's", async () => {
    const [project, api] = await withMovedFolders();
    install(project, "--global", ...withAll(packsIn("global")));
    expect([project.has("../home/.claude"), project.has("../home/.codex")]).toEqual([false, false]);
    await expectLoaded(api, { global: packsIn("global") });
    install(project, ...withAll(packsIn("normal")));
    await expectLoaded(api, { global: packsIn("global"), normal: packsIn("normal") });
  });
});
