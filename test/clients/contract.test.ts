// What every client has to do with an install. A new client passes this once it has a row in support/habits.ts.
import { describe, expect, test } from "vitest";
import { CLIENT_IDS, CLIENTS } from "../../src/clients/index.ts";
import models from "../../templates/models.json";
import { documented } from "../support/client-table.ts";
import { occurrences } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";
import { delegating, HABITS, lineOf, requestOf } from "./support/habits.ts";
import { install } from "./support/install.ts";

const ROLES = ["implementer", "reviewer"];
const HOST_RULE = "Oil the chain.";

const offersTool = ({ body }, name) =>
  JSON.stringify([body.tools, body.input?.filter(({ type }) => type === "additional_tools")]).includes(name);

describe.each(CLIENT_IDS)("%s", (id) => {
  const [client, habits] = [CLIENTS[id], HABITS[id]];

  test.for(["normal", "guest", "global"])("a %s install gives it the policy, roles and workflows", async (mode) => {
    const project = repo({ "AGENTS.md": `${HOST_RULE}\n` });
    const api = await withClients(project, delegating(ROLES));
    const before = project.tree();
    install(project, mode, "--platform", id);
    const scope = mode === "global" ? ["--global"] : [];

    const { code, output, requests } = await api[id]("Go on.", { args: habits.allowAll });
    expect(code, output).toBe(0);
    const [main] = requests;
    const hasPolicy = mode !== "guest" || documented("A guest install has the policy", id);
    expect(occurrences(main.text, "## Orchestration"), "copies of the policy").toBe(hasPolicy ? 1 : 0);
    expect(main.text).toContain(HOST_RULE);

    const installed = project.dom("status", "--json", ...scope).json;
    const absolute = (path) => (mode === "global" ? path.replace(client.folder, userFolderOf(project, id)) : path);
    for (const role of ROLES) {
      const sent = requestOf(role, requests);
      expect(sent?.text, role).toContain(lineOf(project.read(absolute(client.agentPath(role)))));
      const { model = main.model } = models.defaults[id]?.[role] ?? {};
      expect(sent.model, `the ${role}'s model`).toContain(model);
    }
    expect(offersTool(requestOf("implementer", requests), habits.editTool), "the implementer can edit").toBe(true);
    expect(offersTool(requestOf("reviewer", requests), habits.editTool), "the reviewer can edit").toBe(
      !documented("The reviewer has no edit tool", id),
    );

    expect(installed.clients.map((one) => one.id)).toEqual([id]);
    expect(project.dom("smoke", ...scope).stdout).toContain("Passed.");
    if (mode !== "normal") expect(project.status()).toBe("");
    expect(project.dom("--uninstall", ...scope).code).toBe(0);
    expect(project.status()).toBe("");
    expect(project.read("AGENTS.md")).toBe(before["AGENTS.md"].replace(/^\d+ /, ""));
  });

  test("beside the other clients' files, it is offered decompose once and goal never, which a person can start", async () => {
    const project = install(repo(), "normal", "--platform", "all");
    const api = await withClients(project);
    const offered = JSON.stringify((await api[id]("Hello.")).requests[0].body);
    // Codex lists a skill by its path, and the others by its description.
    const mentions = (workflow) => {
      const [, description] = /^description: "?([\w ,]+)/m.exec(project.read(`.claude/commands/${workflow}.md`));
      return occurrences(offered, id === "codex" ? `${workflow}/SKILL.md` : description);
    };
    expect(mentions("decompose")).toBe(1);
    expect(mentions("goal")).toBe(0);

    if (!habits.startGoal) return;
    const { prompt, args } = habits.startGoal("shop-42");
    const [{ text }] = (await api[id](prompt, { args })).requests;
    expect(text).toContain("shop-42");
    expect(text).toContain(
      /^# .*|^[^-\n$`]{60}/m.exec(project.read(".claude/commands/goal.md").split("\n---\n")[1])[0],
    );
  });

  test("it follows a route, takes a pack from git, and doctor finds no error", async () => {
    const project = repo();
    const collection = project.at("../collection").write({
      "skills/tyres/SKILL.md": "---\nname: tyres\ndescription: Pump the tyres\n---\nPump.\n",
      "agents/mechanic.md": "---\nname: mechanic\ndescription: Mends bikes\n---\nTrue the wheel.\n",
    });
    collection.git("init", "-q", "-b", "main");
    const api = await withClients(project, delegating(["reviewer", "mechanic"]));
    install(project, "normal", "--platform", id, "--with", `git+file://${collection.commit().path}`);
    const { model, effort } = habits.route;
    expect(project.dom("models", "set", `${id}.reviewer`, model, "--effort", effort).code).toBe(0);

    const { requests } = await api[id]("Go on.", { args: habits.allowAll });
    expect(requestOf("reviewer", requests)).toMatchObject({
      model: expect.stringContaining(model.replace(/.*\//, "")),
      effort,
    });
    expect(requestOf("mechanic", requests).text).toContain("True the wheel.");
    expect(JSON.stringify(requests[0].body)).toContain("tyres");
    expect(project.dom("doctor", "--json").json.findings.filter(({ level }) => level === "error")).toEqual([]);
  });
});

function userFolderOf(project, id) {
  return `${project.home}/${{ copilot: ".copilot", opencode: ".config/opencode" }[id] ?? `.${id}`}`;
}
