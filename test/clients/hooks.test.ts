import { describe, expect, test } from "vitest";
import { CLIENT_IDS, CLIENTS } from "../../src/clients/index.ts";
import { documented } from "../support/client-table.ts";
import { repo } from "../support/sandbox.ts";
import { bd, initBeads, withBeads } from "./support/beads.ts";
import { withClients } from "./support/clients.ts";
import { HABITS } from "./support/habits.ts";
import { install } from "./support/install.ts";

function installedFor(platform, packs, files = {}) {
  return install(repo({ "src/app.js": "one\n", ...files }), "normal", "--platform", platform, "--with", packs).commit(
    "install",
  );
}

/** For the clients whose hooks are told the session's model: an expensive one, and a built-in agent that inherits it. */
const FLEET = {
  claude: { frontier: "fable", scout: "Explore" },
  codex: { frontier: "gpt-6.3-astra", scout: "explorer" },
};

describe.each(CLIENT_IDS)("hooks in the real %s", (client) => {
  const { allowAll: args, cheapModel: cheap } = HABITS[client];
  const refusesStops = documented("A hook can make the session go on before it stops", client);
  const installed = (packs, files) => installedFor(client, packs, files);
  /** Runs one prompt, and returns the last request of the main thread and of a subagent. */
  async function run(project, main, subagent = [], more = []) {
    const api = await withClients(project, (request) => (request.subagent ? subagent : main));
    const { code, output, requests } = await api[client]("Work.", { args: [...args, ...more] });
    expect(code, output).toBe(0);
    return { main: requests.findLast((sent) => !sent.subagent), subagent: requests.findLast((sent) => sent.subagent) };
  }
  /** A spawn with no wait after it, since Codex would wait in vain for one that is denied. */
  const spawn = (role, input) =>
    client !== "codex"
      ? { delegate: role, prompt: "Go.", input }
      : {
          tool: "spawn_agent",
          namespace: "collaboration",
          input: { task_name: "a", agent_type: role, message: "Go.", ...input },
        };
  const count = (text, part) => text.split(part).length - 1;

  test("guard: a subagent's commit is denied, and a reviewer that writes is voided", async () => {
    const project = installed("guard");
    const { main, subagent } = await run(
      project,
      [{ delegate: "reviewer", prompt: "Review." }, { shell: "git commit -am reviewed" }],
      [{ shell: "git -C . commit --allow-empty -m x" }, { shell: "echo fixed > src/app.js" }, { text: "PASS" }],
    );
    expect(subagent.results[0]).toContain("a subagent may not commit");
    if (refusesStops) expect(subagent.text).toContain('Reply with "VOID"');
    expect(main.results.at(-1)).toContain("verdict is void");
    expect(count(main.text, "Count it as FAIL")).toBe(2);
    expect(main.turn).toBe(2);
    expect(project.git("log", "-1", "--format=%s")).toBe("install");
  });

  test("guard: a reviewer's edit is denied, and its verdict stands", async () => {
    const project = installed("guard");
    // Without its own limit on tools, only the guard holds it.
    const path = CLIENTS[client].agentPath("reviewer");
    project.write({ [path]: project.read(path).replace(/^(?:tools:| {2}edit:).*\n/m, "") });
    const review = [{ write: "new.txt", content: "x\n" }, { shell: "git status" }, { text: "PASS" }];
    const { main, subagent } = await run(project, [{ delegate: "reviewer", prompt: "Review." }], review);
    expect(subagent.results[0]).toContain("the reviewer is read-only");
    expect(project.has("new.txt")).toBe(false);
    expect(main.text).not.toMatch(/verdict is void|substituted/);
  });

  test.runIf(client in FLEET)(
    "guard: a reviewer that changes a real bead is voided, and one that reads it is not",
    async () => {
      const project = initBeads(await withBeads(installed("guard")));
      const { id } = bd(project, "create", "Index");
      const review = async (shell) =>
        (await run(project, [{ delegate: "reviewer", prompt: "Review." }], [{ shell }])).main.text;
      expect(await review(`bd show ${id}`)).not.toContain("verdict is void");
      expect(await review(`bd update ${id} --title Other`)).toContain("while it ran (beads)");
    },
  );

  // A client whose call names no model has nothing to deny.
  test.runIf(cheap)("guard: a role does not start on another model than its pin", async () => {
    const { main, subagent } = await run(installed("guard"), [spawn("reviewer", { model: cheap })]);
    expect(main.results[0]).toContain("is pinned to the model");
    expect(subagent).toBeUndefined();
  });

  test("journal and lead: one pointer and one reminder each, with a global install too", async () => {
    const project = installed("journal,lead", { "sessions/2026-03-02-0900-a.md": "## Next step\n\nOil the chain.\n" });
    project.dom("--global", "--platform", client, "--with", "guard");
    const { main } = await run(project, [{ write: "new.txt", content: "x\n" }]);
    expect(count(main.text, "Oil the chain.")).toBe(1);
    if (!refusesStops) return;
    // Claude Code shows the model each reason twice: as feedback, and as the hook's error.
    for (const said of ["but no journal did", "no review has seen"])
      expect(count(main.text, said), said).toBe(client === "claude" ? 2 : 1);
    expect(main.turn).toBe(2);
  });

  test("sprint: a push is held", async () => {
    const project = installed("sprint").write({ ".sprint/1/sprint-meta.json": '{"status":"running"}' });
    expect((await run(project, [{ shell: "git -C . push" }])).main.results[0]).toContain("while a sprint runs");
  });

  test("fleet: source edits and frontier subagents are denied, notes are not", async () => {
    const project = installed("fleet");
    project.dom("fleet", "on");
    const { frontier, scout } = FLEET[client] ?? {};
    const steps = [
      { write: "new.js", content: "x\n" },
      { write: "PLAN.md", content: "x\n" },
      ...(scout ? [spawn(scout)] : []),
    ];
    const { main } = await run(project, steps, [], frontier && ["--model", frontier]);
    expect(main.text).toContain("You plan and review, and edit no source");
    expect(project.find(/^(?:new\.js|PLAN\.md)/)).toEqual(["PLAN.md"]);
    if (scout) expect(main.results[2]).toContain("may not start a frontier subagent");
  });

  test("without the binary, work goes on under a notice", async () => {
    const project = installed("guard,journal").remove("../bin/domestique");
    const { main } = await run(project, [{ write: "new.txt", content: "x\n" }]);
    expect(main.text).toContain("its guards are off");
    expect(project.has("new.txt")).toBe(true);
    expect(main.turn).toBe(1);
  });
});

test.each([false, true])("a model that Claude Code falls back to is reported (background: %s)", async (background) => {
  let refused = "";
  const api = await withClients(installedFor("claude", "guard"), ({ subagent, model }) => {
    if (!subagent) return [{ delegate: "reviewer", prompt: "Review.", input: { run_in_background: background } }];
    refused ||= model;
    return [
      model === refused
        ? { status: 404, error: { type: "not_found_error", message: `model: ${model}` } }
        : { text: "PASS" },
    ];
  });
  const { requests } = await api.claude("Work.", { args: ["--model", "sonnet"] });
  const used = requests.findLast(({ subagent }) => subagent).model;
  expect(requests.at(-1).text).toContain(`the reviewer ran on ${used}, in place of ${refused}`);
});

test("a Codex reviewer is still watched after a follow-up", async () => {
  const followUp = [
    { tool: "followup_task", namespace: "collaboration", input: { target: "review", message: "Again." } },
    { tool: "wait_agent", namespace: "collaboration", input: { timeout_ms: 60_000 } },
  ];
  const api = await withClients(installedFor("codex", "guard"), ({ subagent }) =>
    subagent
      ? [{ text: "FAIL" }, { shell: "echo fixed > src/app.js" }, { text: "PASS" }]
      : [{ delegate: "reviewer", prompt: "Review.", input: { task_name: "review" } }, followUp],
  );
  const { requests } = await api.codex("Work.", { args: ["--dangerously-bypass-hook-trust"] });
  expect(requests.at(-1).text).toContain("Count it as FAIL");
});

describe("Copilot, which also runs Claude Code's hooks", () => {
  const args = ["--allow-all-tools"];

  test.for(["claude", "claude,copilot"])("gets the whole guard, once, from an install for %s", async (platform) => {
    const project = installedFor(platform, "guard,journal", {
      "sessions/2026-03-02-0900-a.md": "## Next step\n\nOil it.\n",
    });
    const review = { delegate: "reviewer", prompt: "Review." };
    const api = await withClients(project, ({ subagent }) =>
      subagent
        ? [{ shell: "echo fixed > src/app.js" }, { text: "PASS" }]
        : [{ ...review, input: { model: "claude-haiku-5.5" } }, review, { shell: "git commit -am reviewed" }],
    );
    const { text, results } = (await api.copilot("Work.", { args })).requests.at(-1);
    expect(text.split("Oil it.")).toHaveLength(2);
    expect(results[0]).toContain("is pinned to the model");
    expect(results[2]).toContain("verdict is void");
    expect(project.git("log", "-1", "--format=%s")).toBe("install");
    expect(text.includes("domestique --platform copilot"), "it is told to install").toBe(platform === "claude");
  });

  test("gets a guest's policy, and hears that the guards are off", async () => {
    const project = install(repo(), "guest", "--platform", "claude", "--with", "guard");
    const api = await withClients(project);
    expect((await api.copilot("Hello.")).requests[0].text.split("## Orchestration")).toHaveLength(2);
    project.remove("../bin/domestique");
    expect((await api.copilot("Hello.")).requests[0].text).toContain("its guards are off");
  });

  test("lists each workflow once, and ours under a name that its own /goal does not hide", async () => {
    const project = installedFor("both", "guard");
    await withClients(project);
    const names = project.run("copilot", ["skill", "list", "--json"]).json.map(({ name }) => name);
    expect(names.filter((name) => /decompose|goal/.test(name)).sort()).toEqual([
      "domestique-decompose",
      "domestique-goal",
    ]);
  });
});
