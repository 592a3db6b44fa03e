import { expect, test } from "vitest";
import { repo } from "../support/sandbox.ts";
import { MODELS, packsIn, rolesOf, telltale, withAll } from "./support/catalog.ts";
import { withClients } from "./support/clients.ts";

const SESSIONS = {
  claude: { args: ["--model", "opus", "--effort", "xhigh"], model: "opus", effort: "xhigh" },
  codex: { args: ["-m", "gpt-6.2-sol", "-c", 'model_reasoning_effort="xhigh"'], model: "gpt-6.2-sol", effort: "xhigh" },
};

/** Delegates to each role in turn, and returns the request that each made. */
async function sentBy(project, client, roles) {
  const api = await withClients(project, ({ subagent }) =>
    subagent ? [] : roles.map(({ name }) => ({ delegate: name, prompt: `Task for ${name}.` })),
  );
  const { requests } = await api[client]("Delegate.", { args: SESSIONS[client].args });
  return roles.map(({ name }) => requests.find(({ subagent, text }) => subagent && text.includes(`Task for ${name}.`)));
}

test.each([
  ["claude", "frontier", ["qa-runner", "haiku", "--effort", "max"], "reviewer"],
  ["codex", "balanced", ["evaluator", "gpt-6-luna", "--effort", "max"], "reviewer"],
])("%s sends each role with its model and effort", async (client, preset, [changed, ...route], inheriting) => {
  const project = repo();
  project.dom("--platform", client, ...withAll(packsIn("normal").filter(({ roles }) => roles.length > 0)));
  project.dom("models", "preset", preset);
  project.dom("models", "set", `${client}.${changed}`, ...route);
  project.dom("models", "set", `${client}.${inheriting}`, "inherit");
  const routes = {
    ...MODELS.presets[preset].routes[client],
    [changed]: { model: route[0], effort: route[2] },
    [inheriting]: SESSIONS[client],
  };

  const roles = rolesOf(packsIn("normal"), client);
  const requests = await sentBy(project, client, roles);
  for (const [index, { name, body }] of roles.entries()) {
    const { model, effort = expect.anything() } = routes[name];
    expect(requests[index], name).toMatchObject({ model: expect.stringContaining(model), effort });
    expect(requests[index].text, name).toContain(telltale(body));
  }
});

test.each(["claude", "codex"])(
  "%s sends the default routes, and a pin edited by hand after an upgrade",
  async (client) => {
    const project = repo();
    const { implementer, reviewer } = MODELS.defaults[client];
    const pinned = MODELS.known[client].at(-1);
    project.dom("--platform", client);
    project.edit(project.find(/^\.\w+\/agents\/reviewer/)[0], reviewer.model, pinned).dom("--with", "sprint");
    expect(await sentBy(project, client, [{ name: "implementer" }, { name: "reviewer" }])).toMatchObject([
      { ...implementer, model: expect.stringContaining(implementer.model) },
      { ...reviewer, model: expect.stringContaining(pinned) },
    ]);
  },
);

test("each launcher starts the real client on its model", async () => {
  const project = repo();
  const api = await withClients(project);
  for (const [launcher, model] of Object.entries(MODELS.launchers)) {
    const { code, stdout } = await project.start("domestique", [launcher, "-p"], { input: "Hello." }).done;
    expect([code, stdout, api.requests.at(-1).model]).toEqual([0, "done\n", expect.stringContaining(model)]);
  }
});
