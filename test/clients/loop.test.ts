import { describe, expect, test } from "vitest";
import models from "../../templates/models.json";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";
import { install, MODES } from "./support/install.ts";

const ROLES = ["implementer", "reviewer"];

/** The longest line of an installed prompt that has nothing in it for a client to expand or a file format to escape. */
function lineOf(project, path) {
  const body = project
    .read(path)
    .split(/^---$|"""$/m)
    .findLast((part) => part.trim());
  return body.match(/^[^$\\\n]+$/gm).sort((a, b) => b.length - a.length)[0];
}

async function installed(mode, script) {
  const project = install(repo(), mode);
  return { project, api: await withClients(project, script) };
}

const delegating = (role) => (request) => (request.subagent ? [] : [{ delegate: role, prompt: "Bead 7." }]);

describe.each(MODES)("Claude Code, %s", (mode) => {
  test("lists the agents, commands and skill, and finds no fault in them", async () => {
    const { project, api } = await installed(mode);
    const { events } = await api.claude("Hello.");
    expect(events.find(({ subtype }) => subtype === "init")).toMatchObject({
      agents: expect.arrayContaining(ROLES),
      slash_commands: expect.arrayContaining(["decompose", "goal"]),
      skills: expect.arrayContaining(["domestique"]),
    });
    const { code, output } = project.run("claude", ["plugin", "validate", ".claude", "--strict"]);
    expect(code, output).toBe(0);
  });

  test.for(["decompose", "goal"])("expands /%s with its arguments", async (command) => {
    const { project, api } = await installed(mode);
    const [{ text }] = (await api.claude(`/${command} shop-42`)).requests;
    expect(text).toContain(lineOf(project, `.claude/commands/${command}.md`));
    expect(text).toContain(
      project
        .read(`.claude/commands/${command}.md`)
        .match(/.*\$ARGUMENTS.*/)[0]
        .replaceAll("$ARGUMENTS", "shop-42"),
    );
  });

  test("lets the model load the skill, but not start goal", async () => {
    const script = ["domestique", "goal"].map((skill) => ({ tool: "Skill", input: { skill } }));
    const { project, api } = await installed(mode, script);
    const { text, results } = (await api.claude("Go on.", { args: ["--allowedTools", "Skill"] })).requests.at(-1);
    expect(text).toContain(lineOf(project, ".claude/skills/domestique/SKILL.md"));
    expect(results[1]).toContain("disable-model-invocation");
  });

  test.for(ROLES)("sends the %s with its prompt and pinned model", async (role) => {
    const { project, api } = await installed(mode, delegating(role));
    const { requests } = await api.claude("Go on.", { args: ["--model", "haiku"] });
    const { model, text, body } = requests.find(({ subagent }) => subagent);
    expect(model).toContain(`claude-${models.defaults.claude[role].model}-`);
    expect(text).toContain(lineOf(project, `.claude/agents/${role}.md`));
    const tools = body.tools.map(({ name }) => name);
    expect(tools.includes("Edit")).toBe(role === "implementer");
    expect(tools).not.toContain("Agent");
  });
});

describe.each(MODES)("Codex, %s", (mode) => {
  test("offers the skills to the model, except goal, and warns of nothing", async () => {
    const { api } = await installed(mode);
    const { events, requests } = await api.codex("Hello.");
    expect(requests[0].text.match(/domestique[\w-]*(?=\/SKILL\.md)/g).sort()).toEqual([
      "domestique",
      "domestique-decompose",
      "domestique-manual-dispatch",
    ]);
    expect(events.filter(({ item }) => item?.type === "error")).toEqual([]);
  });

  test.for(["domestique", "domestique-decompose", "domestique-goal"])("expands $%s", async (skill) => {
    const { project, api } = await installed(mode);
    const [{ text }] = (await api.codex(`$${skill} shop-42`)).requests;
    expect(text).toContain(project.read(`.agents/skills/${skill}/SKILL.md`).trim());
  });

  test.for(ROLES)("sends the %s with its prompt, pinned model and effort", async (role) => {
    const { project, api } = await installed(mode, delegating(role));
    const { requests } = await api.codex("Go on.");
    const sent = requests.find(({ subagent }) => subagent);
    expect(sent).toMatchObject(models.defaults.codex[role]);
    expect(sent.text).toContain(lineOf(project, `.codex/agents/${role}.toml`));
  });
});

test("each Codex model that we name is in the client's catalog, with its effort", async () => {
  const project = repo();
  await withClients(project);
  const catalog = project.run("codex", ["debug", "models", "--bundled"]).json.models;
  const efforts = Object.fromEntries(
    catalog.map(({ slug, supported_reasoning_levels }) => [
      slug,
      supported_reasoning_levels.map(({ effort }) => effort),
    ]),
  );
  const within = (value) =>
    value && typeof value === "object" ? [value, ...Object.values(value).flatMap(within)] : [];
  expect(Object.keys(efforts)).toEqual(expect.arrayContaining(JSON.stringify(models).match(/(?<=")gpt-[^"]+/g)));
  for (const { model, effort } of within(models).filter(({ model, effort }) => model in efforts && effort)) {
    expect(efforts[model], model).toContain(effort);
  }
});
