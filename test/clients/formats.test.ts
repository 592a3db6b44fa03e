// What only one client does with our files. What all of them do is in contract.test.ts.
import { describe, expect, test } from "vitest";
import models from "../../templates/models.json";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";
import { lineOf } from "./support/habits.ts";
import { install } from "./support/install.ts";

const ROLES = ["implementer", "reviewer"];

async function installed(script) {
  const project = install(repo(), "normal");
  return { project, api: await withClients(project, script) };
}

describe("Claude Code", () => {
  test("lists the agents, commands and skill, and finds no fault in them", async () => {
    const { project, api } = await installed();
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
    const { project, api } = await installed();
    const [{ text }] = (await api.claude(`/${command} shop-42`)).requests;
    expect(text).toContain(lineOf(project.read(`.claude/commands/${command}.md`)));
    expect(text).toContain(
      project
        .read(`.claude/commands/${command}.md`)
        .match(/.*\$ARGUMENTS.*/)[0]
        .replaceAll("$ARGUMENTS", "shop-42"),
    );
  });

  test("lets the model load the skill, but not start goal", async () => {
    const script = ["domestique", "goal"].map((skill) => ({ tool: "Skill", input: { skill } }));
    const { project, api } = await installed(script);
    const { text, results } = (await api.claude("Go on.", { args: ["--allowedTools", "Skill"] })).requests.at(-1);
    expect(text).toContain(lineOf(project.read(".claude/skills/domestique/SKILL.md")));
    expect(results[1]).toContain("disable-model-invocation");
  });
});

describe("Codex", () => {
  test("offers the skills to the model, except goal, and warns of nothing", async () => {
    const { api } = await installed();
    const { events, requests } = await api.codex("Hello.");
    expect(requests[0].text.match(/domestique[\w-]*(?=\/SKILL\.md)/g).sort()).toEqual([
      "domestique",
      "domestique-decompose",
      "domestique-manual-dispatch",
    ]);
    expect(events.filter(({ item }) => item?.type === "error")).toEqual([]);
  });

  test.for(["domestique", "domestique-decompose", "domestique-goal"])("expands $%s", async (skill) => {
    const { project, api } = await installed();
    const [{ text }] = (await api.codex(`$${skill} shop-42`)).requests;
    expect(text).toContain(project.read(`.agents/skills/${skill}/SKILL.md`).trim());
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
  const ofCodex = within(models).flatMap(({ codex }) => codex ?? []);
  expect(Object.keys(efforts)).toEqual(expect.arrayContaining(JSON.stringify(ofCodex).match(/(?<=")gpt-[^"]+/g)));
  for (const { model, effort } of within(ofCodex).filter(({ model, effort }) => model in efforts && effort)) {
    expect(efforts[model], model).toContain(effort);
  }
});
