import { describe, expect, test } from "vitest";
import { repo } from "../support/sandbox.ts";
import { bd, initBeads, withBeads } from "./support/beads.ts";
import { withClients } from "./support/clients.ts";

const SCHEMA = JSON.stringify({ type: "object", properties: { verdict: { type: "string" } } });

describe.each([
  {
    client: "claude",
    edits: ["--permission-mode", "acceptEdits"],
    agent: "Explore",
    schema: ["--json-schema", SCHEMA],
  },
  { client: "codex", edits: [], agent: "explorer", schema: ["--output-schema", "schema.json"] },
])("the real $client", ({ client, edits, agent, schema }) => {
  test("follows a script", async () => {
    const project = repo();
    const api = await withClients(project, [{ write: "note.txt", content: "pedal\n" }, { shell: "cat note.txt" }]);
    const { code, output, requests } = await api[client]("Take a note.", { args: edits });
    expect(code, output).toBe(0);
    expect(project.read("note.txt")).toBe("pedal\n");
    expect(requests.map(({ turn }) => turn)).toEqual([0, 1, 2]);
    expect(requests[2].results[1]).toContain("pedal");
  });

  test("waits for a subagent, which has its own script", async () => {
    const api = await withClients(repo(), ({ subagent }) =>
      subagent ? [{ text: "Found a bidon." }] : [{ delegate: agent, prompt: "Look around." }],
    );
    const { requests } = await api[client]("Delegate.");
    expect(requests.map(({ subagent, turn }) => [subagent, turn])).toEqual([
      [false, 0],
      [true, 0],
      [false, 1],
    ]);
    expect(requests[2].text).toContain("Found a bidon.");
  });

  test("gives a structured answer", async () => {
    const api = await withClients(repo({ "schema.json": SCHEMA }), [{ answer: { verdict: "chapeau" } }]);
    expect((await api[client]("Judge.", { args: schema })).stdout).toContain("chapeau");
  });

  test("fails on an API error", async () => {
    const api = await withClients(repo(), [{ status: 401, error: { message: "no such key" } }]);
    expect(await api[client]("Hello.")).toMatchObject({ code: 1, stdout: expect.stringContaining("no such key") });
  });
});

test("Codex reaches the mock without the user's config", async () => {
  const api = await withClients(repo());
  const args = ["--ignore-user-config", "-c", 'model_reasoning_effort="high"', "-m", "gpt-6.2-sol"];
  expect((await api.codex("Hello.", { args })).requests).toMatchObject([{ model: "gpt-6.2-sol", effort: "high" }]);
});

test("the real bd keeps issues", async () => {
  const project = initBeads(await withBeads(repo()));
  const epic = bd(project, "create", "Search", "-t", "epic").id;
  const task = bd(project, "create", "Index", "--parent", epic).id;
  expect(bd(project, "ready", "--parent", epic)).toMatchObject([{ id: task, title: "Index" }]);
});
