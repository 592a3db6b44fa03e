import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, lstatSync, readFileSync, statSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { installed, REVIEWER } from "../support/install.ts";
import { BINARY, folder, PROJECT, repo } from "../support/sandbox.ts";

const USER_ROUTES = "../home/.config/domestique/models.json";

const routeOf = (project, name) =>
  project.dom("models", "--json").json.routes.find(({ client, role }) => `${client}.${role}` === name);
const pins = (project, path = REVIEWER) => project.read(path).match(/^(?:model|effort)\w*(?::| =) .*/gm);

describe("models set", () => {
  test("rewrites that agent alone, from any folder, and outlasts --force", () => {
    const project = installed(repo(), "--platform", "both").commit();
    expect(project.at("deep/down").dom("models", "set", "Claude.Reviewer", "Fable", "--effort", "MAX").code).toBe(0);
    expect(project.git("diff", "--name-only", "--", ":!*.domestique*")).toBe(REVIEWER);
    project.dom("--force");
    expect(pins(project)).toEqual(["model: fable", "effort: max"]);
    expect(project.dom("models").stdout).toMatch(/claude\.reviewer +fable +max +project\n/);
  });

  test("inherit drops both pins, and reset brings the default back", () => {
    const project = installed(repo(), "--platform", "codex");
    const before = project.tree();
    project.dom("models", "set", "codex.reviewer", "inherit");
    expect(pins(project, ".codex/agents/reviewer.toml")).toBeNull();
    project.dom("models", "reset", "codex.reviewer");
    expect(project.tree()).toEqual(before);
  });

  test("the project beats the user, who beats the defaults, field by field; a guest stays clean", () => {
    const project = installed(repo(), "--guest");
    project.dom("models", "set", "claude.reviewer", "haiku", "--effort", "low", "--user");
    expect(pins(project)).toEqual(["model: haiku", "effort: low"]);
    project.dom("models", "set", "claude.reviewer", "fable");
    expect(pins(project)).toEqual(["model: fable", "effort: low"]);
    expect(routeOf(project, "claude.reviewer").sources).toEqual({ model: "project", effort: "user" });
    expect(project.status()).toBe("");
  });

  test("a user's route reaches the global install and runs, and no file that a team commits", () => {
    const project = installed(repo()).commit();
    project.dom("--global");
    project.dom("models", "set", "claude.reviewer", "fable", "--user");
    project.dom();
    expect(project.status()).toBe("");
    expect(pins(project, `../home/${REVIEWER}`)).toEqual(["model: fable"]);
    expect(routeOf(project, "claude.reviewer")).toMatchObject({ model: "opus", runs: { model: "fable" } });
  });

  test("a pin edited by hand is shown, and gives way only for the field that is set", () => {
    const project = installed(repo())
      .edit(REVIEWER, "model: opus", "model: haiku\neffort: xhigh")
      .append(REVIEWER, "Mine.\n");
    expect(routeOf(project, "claude.reviewer")).toMatchObject({ model: "haiku", sources: { model: "pin" } });
    expect(project.dom("models", "set", "claude.reviewer", "fable").code).toBe(0);
    expect(pins(project)).toEqual(["model: fable", "effort: xhigh"]);
    expect(project.read(REVIEWER)).toContain("Mine.");
  });

  test("setting the route that was installed takes back a pin edited by hand", () => {
    const project = installed(repo()).edit(REVIEWER, "model: opus", "model: haiku");
    expect(project.dom("models", "set", "claude.reviewer", "opus").code).toBe(0);
    expect(pins(project)).toEqual(["model: opus"]);
  });

  test("an effort that was chosen outlasts a change of model", () => {
    const project = installed(repo());
    project.dom("models", "set", "claude.reviewer", "inherit", "--effort", "max");
    project.dom("models", "set", "claude.reviewer", "fable");
    expect(pins(project)).toEqual(["model: fable", "effort: max"]);
  });

  test("a reset of every role takes pins back too, and writes nothing if there is none", () => {
    const project = installed(repo()).edit(REVIEWER, "model: opus", "model: haiku");
    expect(project.dom("models", "reset", "--user").stdout).toContain("no user route");
    expect([project.has(USER_ROUTES), pins(project)]).toEqual([false, ["model: haiku"]]);
    project.dom("models", "reset");
    expect(pins(project)).toEqual(["model: opus"]);
  });

  test("commands that run at once all take effect", async () => {
    const project = installed(repo());
    const roles = ["implementer", "reviewer", "planner", "evaluator"];
    await Promise.all(roles.map((role) => project.start(BINARY, ["models", "set", `claude.${role}`, "haiku"]).done));
    expect(Object.keys(JSON.parse(project.read(".claude/.domestique/models.json")))).toEqual(roles.toSorted());
  });

  test("the user's file stays a link, with its mode", () => {
    const project = folder({ "dotfiles.json": "\uFEFF{\r\n}" });
    project.link(USER_ROUTES, project.join("dotfiles.json"));
    chmodSync(project.join("dotfiles.json"), 0o600);
    project.dom("models", "set", "codex.planner", "gpt-6-luna", "--user");
    expect(lstatSync(project.join(USER_ROUTES)).isSymbolicLink()).toBe(true);
    expect(statSync(project.join("dotfiles.json")).mode & 0o777).toBe(0o600);
    expect(routeOf(project, "codex.planner").model).toBe("gpt-6-luna");
  });

  test("refuses a bad route by name, and writes nothing", () => {
    const project = installed(repo());
    const before = project.tree();
    for (const [args, message] of [
      [["claude.reviwer", "opus"], /no role claude\.reviwer.*reviewer/],
      [["reviewer", "opus"], /claude\.ROLE/],
      [["claude.reviewer", "opus", "--effort", "huge"], /claude\.reviewer.*"huge"/],
      [["claude.reviewer", "opus\ntools: Bash"], /claude\.reviewer.*not a model id/],
      [["claude.reviewer", "opus."], /claude\.reviewer.*not a model id/],
      [["codex.reviewer", "gpt-6-luna"], /Codex is not installed.*--user/],
    ]) {
      const { code, stderr } = project.dom("models", "set", ...args);
      expect([code > 0, stderr]).toEqual([true, expect.stringMatching(message)]);
    }
    expect(project.dom("models", "sett")).toMatchObject({ code: 2, stderr: expect.stringContaining("set, reset") });
    expect(project.dom("models", "set", "claude.reviewer", "opus", "max").code).toBe(2);
    expect(project.tree()).toEqual(before);
    expect(folder().dom("models", "set", "claude.reviewer", "opus").stderr).toMatch(/no install here.*--user/);
  });
});

test("models points out a route that is not applied, and one for no role", () => {
  const routes = { reviewer: { model: "fable" }, reviwer: { model: "haiku" } };
  const { stdout, stderr } = installed(repo())
    .write({ ".claude/.domestique/models.json": JSON.stringify(routes) })
    .dom("models");
  expect(stdout).toMatch(/claude\.reviewer +fable.*not applied yet/);
  expect(stderr).toContain("claude.reviwer");
});

test("an agent that the user wrote is shown on its own route, whatever the table says", () => {
  const project = repo({ [REVIEWER]: "---\nname: reviewer\ndescription: Mine\n---\nMine.\n" });
  project.dom("--guest");
  expect(project.dom("models", "set", "claude.reviewer", "fable").stderr).toContain("pin of your own");
  expect(routeOf(project, "claude.reviewer")).toMatchObject({ model: "inherit", runs: { model: "fable" } });
  expect(project.status()).toBe("");
});

test("a broken agent is named, and the other roles can still be routed", () => {
  const project = installed(repo()).write({ [REVIEWER]: "No front matter.\n" });
  expect(project.dom("models", "set", "claude.implementer", "haiku").code).toBe(0);
  expect(project.dom("models").stdout).toMatch(/implementer +haiku.*\nclaude\.reviewer.*reviewer\.md cannot be used/);
});

describe("presets", () => {
  const { presets } = JSON.parse(readFileSync(`${PROJECT}/templates/models.json`, "utf8"));

  test.each(Object.keys(presets))("%s routes every role of its clients", (name) => {
    const project = folder();
    expect(project.dom("models", "preset", name, "--user")).toMatchObject({ code: 0, stderr: "" });
    for (const { client, role, sources } of project.dom("models", "--json").json.routes) {
      expect(sources.model, `${client}.${role}`).toBe(presets[name].routes[client] ? "user" : "default");
    }
  });

  test("the last of two presets wins a role", () => {
    const { stdout } = folder().dom("models", "preset", "all-inherit", "no-opus", "--user", "--dry-run");
    expect(stdout.match(/\w+\.reviewer +\w+/g)).toEqual([
      expect.stringMatching(/^claude.*sonnet/),
      expect.stringMatching(/^codex.*inherit/),
    ]);
  });

  test("no-opus leaves no agent on Opus", () => {
    const project = installed(repo(), "--with", "lead,sprint,release-gate");
    project.dom("models", "preset", "no-opus");
    const models = project.find(/^\.claude\/agents\/.+/).map((path) => pins(project, path)[0]);
    expect(new Set(models)).toEqual(new Set(["model: sonnet", "model: haiku"]));
    expect(project.dom("models", "preset", "balanced").stderr).toContain("is for codex");
  });
});

describe("models init", () => {
  test("takes flags in place of a terminal", () => {
    const project = installed(repo(), "--platform", "both");
    const before = project.tree();
    expect(project.dom("models", "init")).toMatchObject({ code: 2, stderr: expect.stringContaining("--preset") });
    expect(project.dom("models", "init", "--preset", "frontier", "--dry-run").stdout).toMatch(/planner +fable +high/);
    expect(project.tree()).toEqual(before);
    project.dom("models", "init", "--preset", "sonnet-only", "balanced", "--tier", "deep", "--yes");
    expect(pins(project)).toEqual(["model: sonnet", "effort: xhigh"]);
    expect(routeOf(project, "codex.planner")).toMatchObject({ model: "gpt-6.3-astra", effort: "xhigh" });
  });

  test.skipIf(process.platform !== "linux")("asks at a terminal", async () => {
    const project = installed(repo());
    const [UP, DOWN] = ["\x1b[A", "\x1b[B"];
    const dialogue = [
      ["Whose routes", ""],
      ["Routes for Claude Code", UP + UP],
      ["Model for planning", ""],
      ["Model for judging", DOWN + DOWN],
      ["Model for building", DOWN + DOWN],
      ["Model for fetching", DOWN + DOWN + DOWN],
      ["Effort", UP],
      ["Save them", ""],
    ];
    const command = "stty cols 120 rows 50; domestique models init";
    const child = spawn("script", ["-qec", command, "/dev/null"], { cwd: project.path, env: project.env });
    onTestFinished(() => void child.kill());
    let screen = "";
    child.stdout.on("data", (text) => {
      screen += text;
      if (dialogue[0] && screen.includes(dialogue[0][0])) child.stdin.write(`${dialogue.shift()[1]}\r`);
    });
    expect(await once(child, "exit"), screen).toEqual([0, null]);
    expect(pins(project)).toEqual(["model: sonnet", "effort: medium"]);
  });
});

describe("models import", () => {
  const json = JSON.stringify;

  test("takes each file to its own level, and leaves it alone", () => {
    const claude = json({
      version: 4,
      models: { planner: { model: "opus", effort: "max" }, generator: { collect: { model: "haiku" } } },
    });
    const explicit = { mode: "explicit", model: "gpt-6-luna", reasoning_effort: "low" };
    const project = installed(repo(), "--with", "sprint").write({
      ".claude/agent-harness.local.json": claude,
      "../home/.claude/agent-harness.json": json({ version: 3, models: { evaluator: "opus", generator: "fable" } }),
      "../home/.codex/agent-harness.json": json({
        version: 2,
        host: "codex",
        models: { planner: { mode: "inherit" }, generator: { code: explicit } },
      }),
    });
    expect(project.dom("models", "import").code).toBe(0);
    expect(pins(project, ".claude/agents/planner.md")).toEqual(["model: opus", "effort: max"]);
    expect(pins(project, ".claude/agents/generator-collect.md")).toEqual(["model: haiku", "effort: low"]);
    expect(JSON.parse(project.read(USER_ROUTES))).toMatchObject({
      claude: {
        evaluator: { model: "opus", effort: "medium" },
        "generator-research": { model: "fable", effort: "high" },
      },
      codex: { planner: { model: "inherit" }, "generator-code": { model: "gpt-6-luna", effort: "low" } },
    });
    expect(project.read(".claude/agent-harness.local.json")).toBe(claude);
  });

  test.each([
    ["claude", { version: 2, models: { planner: { engine: "auggie", model: "x" } } }, /claude\.planner.*auggie/],
    ["claude", { version: 5 }, /version 5/],
    ["codex", { version: 2, models: { evaluator: { mode: "explicit" } } }, /codex\.evaluator.*no model/],
    ["codex", {}, /nothing to import/],
  ])("refuses the %s file %j", (client, content, message) => {
    const project = folder({ [`../home/.${client}/agent-harness.json`]: json(content) });
    expect(project.dom("models", "import")).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(project.has(USER_ROUTES)).toBe(false);
  });
});

test("a routes file that does not parse is refused with its line and column", () => {
  const project = repo();
  project.dom();
  project.write({ ".claude/.domestique/models.json": '{\n  "reviewer": { "model": "opus" },\n}\n' });
  expect(project.dom().stderr).toContain("line 2, column 34: JSON allows no trailing comma");
});

test("an unrelated agent of the user's is none of our roles", () => {
  const planner = "---\nname: planner\ndescription: Holidays\nmodel: haiku\n---\nYou plan HOLIDAYS.\n";
  const project = repo().write({ "../home/.claude/agents/planner.md": planner });
  project.dom(
    "run",
    "--spec",
    "x",
    ...["--worker-command", "true", "--evaluator-command", "true", "--reviewer", "none"],
    "--planner-command",
    `cat > ${project.join("../brief")}`,
  );
  expect(project.read("../brief")).not.toContain("HOLIDAYS");
  const row = project
    .dom("models", "--json")
    .json.routes.find(({ client, role }) => client === "claude" && role === "planner");
  expect(row.runs.model).not.toBe("haiku");
});

test("setting a route does not take the agent that it has just written for the user's own pin", () => {
  const project = repo();
  project.dom();
  const { stdout, stderr } = project.dom("models", "set", "claude.implementer", "haiku");
  expect(stdout).toMatch(/claude.implementer +haiku +inherit +model: project/);
  expect(stderr).toBe("");
});
