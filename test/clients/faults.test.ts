// Whole runs with the real clients, in which a client fails or is logged out.
import { describe, expect, test } from "vitest";
import { CLIENT_IDS } from "../../src/clients/index.ts";
import { repo } from "../support/sandbox.ts";
import { withClients } from "./support/clients.ts";

const PLAN = "# Notes\n\n### Task 1: Write a note\nAfter: none\n\n### Task 2: Write another\nAfter: none\n";
const WORK = [{ shell: "touch note-$DOMESTIQUE_TASK" }, { text: "DONE" }];

function run(project, ...flags) {
  return project.start("domestique", [
    "run",
    "plan.md",
    "--json",
    "--reviewer",
    "none",
    "--backoff-sec",
    "0.1",
    ...flags,
  ]).done;
}

describe.each(CLIENT_IDS)("%s", (client) => {
  test("an error that we do not know stops the run in the client's words, and uses no attempt", async () => {
    const project = repo({ "plan.md": PLAN });
    const api = await withClients(project, [{ status: 400, error: { message: "Your account is on hold" } }]);
    const stopped = await run(project, "--executor", client);
    expect(stopped.json.stop_reason).toMatch(/^client error.*Your account is on hold/);
    expect(stopped.json.slices.map(({ state }) => state)).toEqual(["pending", "pending"]);

    api.script = WORK;
    expect((await run(project, "--executor", client)).json.slices).toMatchObject([
      { state: "integrated", attempts: 1 },
      { state: "integrated", attempts: 1 },
    ]);
  });
});

test("a run passes over a client that is logged out, and says which it uses", async () => {
  const project = repo({ "plan.md": PLAN });
  await withClients(project, WORK);
  project.remove("../home/.codex/auth.json");
  const { code, json, stderr } = await run(project);
  expect(stderr).toContain("Using Claude Code, as Codex is not logged in.");
  expect({ code, executor: json.executor }).toEqual({ code: 0, executor: "claude" });
});
