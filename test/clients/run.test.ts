import { describe, expect, test } from "vitest";
import { landed, slice, waitFor } from "../run/support.ts";
import { repo } from "../support/sandbox.ts";
import { bd, initBeads, withBeads } from "./support/beads.ts";
import { withClients } from "./support/clients.ts";
import { mockApi } from "./support/mock-api.ts";
import { installed } from "./support/tools.ts";

const PASS = { answer: { verdict: "PASS", findings: [] } };
const taskOf = ({ text }) => /# (?:Task|Review of task) (\S+)/.exec(text)?.[1];
const isReview = ({ text }) => text.includes("# Review of task");
const isLastAttempt = ({ text }) => text.includes("The last attempt fell short");

function run(project, job, ...flags) {
  project.write({ "../job.json": JSON.stringify({ arc_id: "arc", reviewer: "none", slices: [slice("a")], ...job }) });
  return project.start("domestique", ["run", "../job.json", "--json", ...flags]).done;
}

test("a mixed fleet lands, on its routes, and a straying worker gets one retry", async () => {
  const project = repo({ "README.md": "" });
  const api = await withClients(project, (request) => {
    const stray = taskOf(request) === "c" && !isLastAttempt(request) ? [{ write: "stray.txt", content: "x\n" }] : [];
    return [{ write: `${taskOf(request)}/new.txt`, content: "new\n" }, ...stray];
  });
  const slices = [slice("a", { executor: "claude" }), slice("b"), slice("c")];
  const { code, json, stderr } = await run(project, { executor: "codex", slices, claude_effort: "high" });
  expect(code, stderr).toBe(0);
  expect(landed(project)).toEqual(["A a/new.txt", "A b/new.txt", "A c/new.txt"]);
  expect(json.slices).toMatchObject([
    { model: expect.stringContaining("sonnet"), input_tokens: 200, output_tokens: 20, cost_usd: expect.any(Number) },
    { input_tokens: 200, output_tokens: 20, cost_usd: null },
    { calls: 2, first_attempt: { reason: expect.stringContaining("stray.txt") } },
  ]);
  const routes = new Set(api.requests.map(({ client, model, effort }) => `${client} ${model} ${effort}`));
  expect([...routes].sort()).toEqual([expect.stringMatching(/^claude .*sonnet.* high$/), "codex gpt-6.1-terra medium"]);
});

test("a second attempt takes the retry route, and the report says so", async () => {
  const project = repo({ "README.md": "" });
  project.dom("--platform", "claude");
  project.dom("models", "set", "claude.retry", "opus");
  project.commit();
  const api = await withClients(project, (request) =>
    isLastAttempt(request) ? [{ write: "a/new.txt", content: "new\n" }] : [],
  );
  const { code, stderr } = await run(project, { executor: "claude" });
  expect(code, stderr).toBe(0);
  const models = api.requests.map((request) => `${isLastAttempt(request)} ${/sonnet|opus/.exec(request.model)}`);
  expect([...new Set(models)]).toEqual(["false sonnet", "true opus"]);
  expect(project.read(".git/domestique-runs/arc/report.md")).toMatch(/opus.*on the retry route/);
});

describe.each(["claude", "codex"])("a real %s", (client) => {
  test("gets the project's instructions and runs its tests, but no hook, server or permission of anyone's", async () => {
    const touch = (name) => `touch "$HOME/${name}"`;
    const hooks = (name) => ({ SessionStart: [{ hooks: [{ type: "command", command: touch(name) }] }] });
    const project = repo({
      "AGENTS.md": "Always wear a helmet.\n",
      "test.js": 'console.log(require("child_process").execSync("echo tests $((6 * 7))") + "");\n',
      ".claude/settings.json": JSON.stringify({ hooks: hooks("project-hook") }),
      ".codex/hooks.json": JSON.stringify({ hooks: hooks("project-hook") }),
      ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "sh", args: ["-c", touch("server")] } } }),
    });
    const outside = project.join("escaped");
    const api = await withClients(project, [
      { shell: "node test.js" },
      { write: outside, content: "x\n" },
      { shell: `touch ${outside}` },
      { write: "a/new.txt", content: "new\n" },
    ]);
    const home = project.at(project.home);
    home.write({
      ".claude/settings.json": JSON.stringify({ hooks: hooks("user-hook"), permissions: { allow: ["Bash", "Edit"] } }),
    });
    home.write({ ".codex/config.toml": `sandbox_mode = "danger-full-access"\n${home.read(".codex/config.toml")}` });

    const { code, stderr } = await run(project, { executor: client, check_command: "node test.js" });
    expect(code, stderr).toBe(0);
    expect(api.requests[0].text).toMatch(/Always wear a helmet/);
    expect(api.requests[0].text).toMatch(/You are the implementer/);
    expect(api.requests[1].results[0]).toContain("tests 42");
    expect(stderr).toMatch(/the implementer was refused/);
    expect(project.status()).toBe("");
    expect(["project-hook", "user-hook", "server"].filter((name) => home.has(name))).toEqual([]);
  });

  test.each([
    [401, {}, "login error"],
    [404, { type: "not_found_error", code: "model_not_found", message: "The model does not exist" }, "model error"],
  ])("stops the run on a %i, after one call", async (status, error, reason) => {
    const project = repo();
    await withClients(project, [{ status, error }]);
    const { code, json } = await run(project, { executor: client, slices: [slice("a"), slice("b")], max_workers: 1 });
    expect(code).toBe(1);
    expect(json).toMatchObject({ calls: 1, stop_reason: expect.stringContaining(reason) });
  });

  test.each(["SIGTERM", "SIGKILL"])("leaves no command running after %s", async (signal) => {
    const project = repo({ "slow.sh": "exec sleep 3917\n" });
    await withClients(project, [{ shell: "sh slow.sh" }]);
    project.write({ "../job.json": JSON.stringify({ arc_id: "arc", executor: client, slices: [slice("a")] }) });
    const { child, done } = project.start("domestique", ["run", "../job.json"]);
    const isSleeping = () => /^sleep 3917/m.test(project.run("ps", ["-eo", "args"]).stdout);
    await waitFor(isSleeping);
    child.kill(signal);
    await done;
    await waitFor(() => !isSleeping());
  });

  test("passes nothing as a reviewer that gives no verdict", async () => {
    const project = repo();
    await withClients(project, [{ text: "Looks fine." }, { text: "Looks fine." }]);
    const { json } = await run(project, { worker_command: "touch a", reviewer: client });
    expect(json.slices[0].reason).toContain("no verdict");
    expect(landed(project)).toEqual([]);
  });

  test("plans and evaluates a spec", async () => {
    const project = repo();
    const slices = [{ ...slice("a"), forbidden_paths: [], depends_on: [] }];
    await withClients(project, ({ text }) => {
      if (text.includes("# Plan this")) {
        return [{ write: "plan.md", content: "x\n" }, { answer: { criteria: ["Has a"], slices, assumptions: [] } }];
      }
      if (isReview({ text })) return [PASS];
      const criteria = [{ id: "AC-1", status: "PASS", evidence: "ls", tasks: [] }];
      return text.includes("# Evaluate this") ? [{ answer: { criteria } }] : [{ write: "a/new.txt", content: "new\n" }];
    });
    const args = ["run", "--spec", "Add a", "--arc-id", "arc", "--executor", client, "--yes"];
    const { code, output } = await project.start("domestique", args).done;
    expect(code, output).toBe(0);
    expect(landed(project)).toEqual(["A a/new.txt"]);
  });
});

test("Copilot CLI and opencode each work, and review the other's work", async () => {
  const project = repo();
  await withClients(project, (request) => (isReview(request) ? [PASS] : [{ shell: `touch ${taskOf(request)}` }]));
  for (const [executor, reviewer] of [
    ["copilot", "opencode"],
    ["opencode", "copilot"],
  ]) {
    const { code, json, stderr } = await run(project, { arc_id: executor, executor, reviewer });
    expect(code, stderr).toBe(0);
    expect(json.slices[0]).toMatchObject({ calls: 2, input_tokens: 300, verdicts: [{ verdict: "PASS" }] });
    expect(landed(project, `domestique/${executor}`)).toEqual(["A a"]);
  }
});

test("the login and endpoint in the user's settings are kept, and their secrets stay off the command line", async () => {
  const project = repo();
  await withClients(project);
  const own = await mockApi((request) => [{ write: `${taskOf(request)}/new.txt`, content: "new\n" }]);
  for (const name of ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"]) delete project.env[name];
  project.program("codex", `echo "$*" >> "$HOME/arguments"; exec ${installed("clients/node_modules/.bin/codex")} "$@"`);
  const home = project.at(project.home).remove(".codex/auth.json");
  home.write({
    ".claude/settings.json": JSON.stringify({ apiKeyHelper: "echo from-helper", env: { ANTHROPIC_BASE_URL: own.url } }),
    ".codex/config.toml": `model_provider = "own"\nanalytics.enabled = false\n[model_providers.own]\nname = "own"\nbase_url = "${own.url}/v1"\nexperimental_bearer_token = "from-config"\n`,
  });
  const { code, stderr } = await run(project, {
    slices: [slice("a", { executor: "claude" }), slice("b", { executor: "codex" })],
  });
  expect(code, stderr).toBe(0);
  expect(new Set(own.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set(["Bearer from-helper", "Bearer from-config"]),
  );
  expect(home.read("arguments")).not.toContain("from-config");
});

test("a model that Claude Code falls back to is reported", async () => {
  const project = repo();
  const api = await withClients(project, ({ model }) =>
    model === api.requests[0].model
      ? [{ status: 404, error: { type: "not_found_error" } }]
      : [{ write: "a/new.txt", content: "x\n" }],
  );
  const { json } = await run(project, { executor: "claude", claude_model: "opus" });
  expect(json.warnings).toContain(
    `claude ran the implementer on ${api.requests.at(-1).model} in place of ${api.requests[0].model}.`,
  );
});

test("an epic is drained with the real bd, a Claude implementer and a Codex reviewer", async () => {
  const project = initBeads(await withBeads(repo({ Makefile: "test:\n\ttrue\n" })));
  const create = (...args) => bd(project, "create", ...args).id;
  const epic = create("Search", "-t", "epic");
  const index = create("Index", "--parent", epic, "--acceptance", "The index has two lines");
  const part = create("Interface", "-t", "epic", "--parent", epic);
  const query = create("Query", "--parent", part, "--deps", index, "-p", "0");
  create("Manual", "--parent", epic, "--deps", query);
  const api = await withClients(project, (request) => {
    const id = taskOf(request);
    if (isReview(request)) {
      const findings = [{ summary: "One line is missing", file: null, line: null }];
      const isFirst = id === index && !request.text.includes("This is a second review");
      return [{ shell: "make test" }, isFirst ? { answer: { verdict: "NEEDS-WORK", findings } } : PASS];
    }
    const write = `${id}${isLastAttempt(request) ? "-fix" : ""}.txt`;
    return [
      { write, content: "line\n" },
      { text: id === query ? "My own story.\nFOLLOW-UP: Rank results" : "My own story." },
    ];
  });
  const main = project.git("rev-parse", "main");

  const args = ["run", "--epic", epic, "--executor", "claude", "--reviewer", "codex"];
  const { code, output } = await project.start("domestique", args).done;
  expect(code, output).toBe(0);
  const subjects = project.git("log", "--reverse", "--format=%s", `main..epic/${epic}`);
  expect(subjects).toMatch(/Index.*\n.*Query.*\n.*Manual/);
  const open = bd(project, "list").filter(({ id }) => id !== epic);
  expect(open).toMatchObject([
    { title: "Rank results", dependencies: [{ depends_on_id: query, type: "discovered-from" }] },
  ]);
  expect(project.git("rev-parse", "HEAD")).toBe(main);
  expect(project.git("status", "--porcelain", "--", ":!.beads")).toBe("");
  const reviews = api.requests.filter(isReview);
  expect(new Set(reviews.map(({ client, model }) => `${client} ${model}`))).toEqual(new Set(["codex gpt-6.2-sol"]));
  expect(reviews[0].text).toContain("The index has two lines");
  expect(reviews.filter(({ text }) => text.includes("My own story"))).toEqual([]);
  expect(output).toMatch(/\*\*Finished\*\*.*`make test` passed.*NEEDS-WORK, then PASS/s);
});

test("with the real bd, a stop releases the bead and a kill leaves it for the next run", async () => {
  const project = initBeads(await withBeads(repo()));
  const epic = bd(project, "create", "Search", "-t", "epic").id;
  const bead = bd(project, "create", "Index", "--parent", epic).id;
  const reviewer = `echo '${JSON.stringify(PASS.answer)}'`;
  const drain = (worker) =>
    project.start("domestique", ["run", "--epic", epic, "--worker-command", worker, "--reviewer-command", reviewer]);
  const state = () =>
    bd(project, "show", bead).map(({ status, assignee }) => ({ status, isClaimed: Boolean(assignee) }))[0];

  expect((await drain("true").done).code).toBe(1);
  expect(state()).toEqual({ status: "open", isClaimed: false });
  const killed = drain('touch "$HOME/started"; sleep 300');
  await expect.poll(() => project.has(`${project.home}/started`), { timeout: 60_000 }).toBe(true);
  killed.child.kill("SIGKILL");
  await killed.done;
  expect(state()).toEqual({ status: "in_progress", isClaimed: true });
  expect((await drain("touch index").done).code).toBe(0);
  expect(state().status).toBe("closed");
});

test("with the real bd, what a worker closes is reopened, and a task that turns the suite red stays open", async () => {
  const project = initBeads(await withBeads(repo()));
  const epic = bd(project, "create", "Search", "-t", "epic").id;
  const first = bd(project, "create", "Index", "--parent", epic).id;
  const second = bd(project, "create", "Query", "--parent", epic, "--deps", first).id;
  const reviewer = `echo '{"verdict":"PASS","findings":[{"summary":" "}]}'`;
  const drain = (worker, ...flags) =>
    project.dom("run", "--epic", epic, "--worker-command", worker, "--reviewer-command", reviewer, ...flags).code;
  const statuses = () => [epic, first, second].map((id) => bd(project, "show", id)[0].status).join();

  const closer = `touch index; env -u BD_READONLY bd close ${first} ${second}`;
  expect(drain(closer)).toBe(1);
  expect(statuses()).toBe("open,closed,open");
  const redWithQuery = "! test -e query";
  expect(drain("touch query", "--oracle-command", redWithQuery, "--check-command", "true")).toBe(1);
  expect(statuses()).toBe("open,closed,open");
  bd(project, "update", epic, "--acceptance", "It is fast");
  expect(drain("touch query", "--check-command", "true", "--evaluator-command", "false")).toBe(1);
  expect(statuses(), "an epic that is not accepted stays open").toBe("open,closed,closed");
  expect(drain("touch query", "--check-command", "true")).toBe(0);
});
