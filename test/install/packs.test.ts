import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { KIT, published } from "../support/collections.ts";
import { actions, BEGIN, IMPLEMENTER, installed, packsOf, REVIEWER, treeWithoutSideFiles } from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const ANY_MODE = "guard,journal,release-gate,lead,sprint,fleet,models";
const NPM_PROJECT = { "package.json": '{"scripts":{"test":"vitest","lint":"biome check"}}' };

describe("packs", () => {
  test("are remembered, reach a client that is added later, and leave when dropped", () => {
    const here = installed(repo());
    const before = here.tree();
    expect(actions(installed(here, "--with", "Sprint"))).toEqual({});
    expect(installed(here, "--platform", "codex").has(".codex/agents/planner.toml")).toBe(true);
    installed(installed(here, "--uninstall", "--platform", "codex"), "--without", "sprint");
    expect(here.tree()).toEqual(before);
  });

  test("may all be dropped, the loop too", () => {
    const here = installed(installed(repo()), "--without", "loop");
    expect([here.has(IMPLEMENTER), here.has("CLAUDE.md"), actions(here)]).toEqual([false, false, {}]);
  });

  test.each([
    [`${ANY_MODE},parity`, []],
    [ANY_MODE, ["--guest"]],
  ])("%s together settle, and leave no trace %j", (packs, flags) => {
    const here = repo(NPM_PROJECT);
    const gitsOwn = () => [here.at(".git/hooks").tree(), here.read(".git/info/exclude"), here.read(".git/config")];
    const before = [here.tree(), gitsOwn()];
    expect(actions(installed(here, "--platform", "both", "--with", packs, ...flags))).toEqual({});
    if (flags.length > 0) expect(here.status()).toBe("");
    else {
      const alwaysLoaded = ["CLAUDE.md", ...here.find(/^\.claude\/rules\/./)].map((path) => here.read(path, "latin1"));
      expect(alwaysLoaded.join("").length).toBeLessThan(6000);
    }
    expect([installed(here, "--uninstall").tree(), gitsOwn()]).toEqual(before);
  });

  test("that cannot work in a mode say why", () => {
    const here = repo();
    expect(here.dom("--guest", "--with", "parity")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/guest install: \w+/),
    });
    expect(here.dom("--with", "conduct").code).toBe(1);
    expect(here.tree()).toEqual({});
  });

  test("print shows what would be installed", () => {
    const here = folder();
    expect(here.dom("print").stdout).toMatch(/^sprint +\w/m);
    expect(here.dom("print", "loop").stdout).toContain(`==> ${REVIEWER} <==\n${installed(folder()).read(REVIEWER)}`);
    expect(here.dom("print", "conduct", "--platform", "codex").stdout).toContain("codex conduct block");
    expect(here.tree()).toEqual({});
  });

  test("a guest's journals are hidden, and the host's other files are not", () => {
    const here = installed(repo(), "--guest", "--with", "journal").write({
      "sessions/2027-01-02-0900-start.md": "",
      "sessions/own.py": "",
    });
    expect(here.status()).toBe("?? sessions/own.py");
  });

  test("a settings file that does not parse is refused with its position, and the rest is done", () => {
    const here = folder({ ".claude/settings.json": '{\n  // mine\n  "model": "opus"\n}' });
    expect(here.dom("--with", "lead")).toMatchObject({ code: 3, stdout: expect.stringContaining("line 2, column 3") });
    expect([here.read(".claude/settings.json").includes("permissions"), here.has(IMPLEMENTER)]).toEqual([false, true]);
  });
});

describe("a team's own pack", () => {
  const TEAM = {
    "team/pack.yaml": "\ufeffdescription: Ours\r\nroutes:\r\n  codex:\r\n    auditor: { model: gpt-6-luna }\r\n",
    "team/policy.md": "Audit before each release.",
    "team/roles/auditor.md":
      '---\ndescription: "Audits: \\"all\\" # of it"\naccess: read\n---\nSay """ and \\n and \'\'\'.\n',
    "team/workflows/audit.md": "---\ndescription: Audit\n---\nAudit {{arguments}}.\n",
  };

  test("is installed, merged and removed like any other", () => {
    const here = installed(repo(TEAM), "--platform", "both", "--with", "./team/");
    expect(here.read("AGENTS.md")).toContain("Audit before each release.");
    expect(here.read(".claude/commands/audit.md")).toContain("Audit $ARGUMENTS.");
    expect(parse(here.read(".codex/agents/auditor.toml"))).toMatchObject({
      description: 'Audits: "all" # of it',
      model: "gpt-6-luna",
      developer_instructions: "Say \"\"\" and \\n and '''.\n",
    });
    here.edit(".claude/agents/auditor.md", "model: inherit", "model: opus").append("team/roles/auditor.md", "More.\n");
    expect(installed(here).read(".claude/agents/auditor.md")).toMatch(/model: opus.*More/s);
    expect(here.remove("team").dom().stderr).toContain("--without ./team");
    expect(installed(here, "--without", "./team").has(".codex/agents/auditor.toml")).toBe(false);
  });

  test.each([
    [{ "team/pack.yaml": "description: x\nhooks: []\n" }, /hooks/],
    [{ "team/files/run.sh": "x" }, /no place for this/],
    [{ "team/roles/a.md": "---\ndescription: x\naccess: read\nhooks: {}\n---\nx" }, /hooks/],
    [{ "team/workflows/a.md": "---\ndescription: x\nallowed-tools: Bash\n---\nx" }, /allowed-tools/],
    [{ "team/roles/a.md": "---\nname: ../../x\ndescription: x\naccess: read\n---\nx" }, /lower-case/],
    [{ "team/roles/reviewer.md": "---\ndescription: x\naccess: read\n---\nx" }, /both write/],
    [{ "team/policy.md": `${BEGIN}\n` }, /marker/],
  ])("with %j is refused", (files, message) => {
    const here = repo({ ...TEAM, ...files });
    expect(here.dom("--with", "./team")).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
    expect(here.status()).toBe("");
  });

  test("from outside the project is for guests only", () => {
    const here = repo();
    here.at("..").write(TEAM);
    expect(here.dom("--with", "../team").stderr).toContain("outside the project");
    expect(installed(here, "--guest", "--with", "../team").has(".claude/agents/auditor.md")).toBe(true);
  });
});

describe("parity", () => {
  test("gives a bare repo one contract in both files, and keeps what is filled in", () => {
    const here = installed(repo(), "--with", "parity");
    expect(here.read("CLAUDE.md")).toMatch(/contract \(managed\).*BEGIN domestique \(managed\)/s);
    expect(here.read("AGENTS.md")).toBe(here.read("CLAUDE.md"));
    for (const path of ["AGENTS.md", "CLAUDE.md"]) here.edit(path, "\n<!-- END domestique contract", "Our fact.\n$&");
    installed(here, "--uninstall");
    expect(here.read("CLAUDE.md")).toMatch(/Our fact\.\n$/);
    expect([here.read("AGENTS.md"), here.read("CLAUDE.md").includes("domestique")]).toEqual([
      here.read("CLAUDE.md"),
      false,
    ]);
  });

  test.each(["claude", "codex", "both"])("holds for --platform %s, whichever files the repo had", (platform) => {
    for (const files of [
      { "CLAUDE.md": "host" },
      { "AGENTS.md": "host\n" },
      { "CLAUDE.md": "host\r\n", "AGENTS.md": "host\r\n" },
    ]) {
      const here = repo(files);
      const before = here.tree();
      expect(here.dom("--platform", platform, "--with", "parity")).toMatchObject({ code: 0, stderr: "" });
      expect(here.read("AGENTS.md")).toMatch(/^host.*BEGIN domestique \(managed\)/s);
      if (files["CLAUDE.md"]) expect(here.read("CLAUDE.md")).toBe(here.read("AGENTS.md"));
      else expect(here.find(/^CLAUDE/)).toEqual([]);
      expect(actions(here)).toEqual({});
      expect(treeWithoutSideFiles(installed(here, "--uninstall"))).toEqual(before);
    }
  });

  test("shows two files that differ, and overwrites neither", () => {
    const here = repo({ "AGENTS.md": "one\n", "CLAUDE.md": "other\n" });
    expect(here.dom("--with", "parity").stderr).toContain("-one\n+other");
    expect(here.read("AGENTS.md").slice(0, 4) + here.read("CLAUDE.md").slice(0, 6)).toBe("one\nother\n");
  });
});

describe("lead", () => {
  test("tells Codex the facts and nothing else, and allows Claude the checks", () => {
    const here = installed(
      repo({ ...NPM_PROJECT, ".claude/settings.json": '{"permissions":{"allow":["Bash(ls)"]}}' }),
      "--with",
      "lead",
    );
    expect(here.read("AGENTS.md")).toContain("`npm test`");
    expect(here.read("AGENTS.md")).not.toMatch(/orchestrat|subagent|reasoner/i);
    expect(here.read("CLAUDE.md")).toContain("`npm test`");
    expect(JSON.parse(here.read(".claude/settings.json")).permissions.allow).toEqual(
      expect.arrayContaining(["Bash(ls)", "Bash(npm test *)", "Bash(git status *)"]),
    );
    expect(installed(here, "--uninstall").status()).toBe("");
  });

  test("gives a root with several repos one policy with a map, and facts per repo", () => {
    const here = folder({ "api/go.mod": "module api\n", "web/package.json": NPM_PROJECT["package.json"] });
    for (const name of ["api", "web"]) here.at(name).git("init", "-q");
    const before = here.tree();
    installed(here, "--with", "lead");
    expect(here.read("CLAUDE.md")).toMatch(/`api\/`.*`web\/`/s);
    expect([here.read("api/AGENTS.md").includes("go test"), here.read("web/AGENTS.md").includes("npm test")]).toEqual([
      true,
      true,
    ]);
    expect(installed(here, "--uninstall").tree()).toEqual(before);
  });
});

describe("--global", () => {
  test("goes where the clients' variables say, and comes out again", () => {
    const here = folder();
    const moved = here.at("../moved").write({ "claude/CLAUDE.md": "mine\n", "codex/config.toml": "" });
    Object.assign(here.env, { CLAUDE_CONFIG_DIR: moved.join("claude"), CODEX_HOME: moved.join("codex") });
    const before = moved.tree();
    expect(actions(installed(here, "--global", "--with", "conduct"), "--global")).toEqual({});
    expect(moved.read("claude/CLAUDE.md")).toMatch(/^mine\n.*conduct \(managed\)/s);
    expect(moved.read("codex/AGENTS.md")).toMatch(/conduct \(managed\).*push/s);
    expect([moved.has("codex/agents/reviewer.toml"), here.at(here.home).has(".claude"), here.tree()]).toEqual([
      true,
      false,
      {},
    ]);
    installed(here, "--global", "--uninstall");
    expect(treeWithoutSideFiles(moved)).toEqual(before);
  });

  test("takes an empty variable as unset, and names Codex's skills apart from a project's", () => {
    const here = repo();
    Object.assign(here.env, { CLAUDE_CONFIG_DIR: "", CODEX_HOME: "" });
    installed(installed(here, "--global", "--platform", "both"), "--platform", "both");
    const skills = (place) => place.find(/^\.agents\/skills\/[^/]+\/$/);
    const home = here.at(here.home);
    expect(home.has(REVIEWER)).toBe(true);
    expect(skills(home)).toHaveLength(skills(here).length);
    expect(skills(home).filter((skill) => skills(here).includes(skill))).toEqual([]);
  });
});

test("a workspace leaves the facts of a repo that has its own install", () => {
  const here = folder();
  for (const name of ["a", "b"]) here.at(name).git("init", "-q");
  const inner = installed(here.at("a"), "--with", "lead").commit();
  installed(installed(here, "--with", "lead"), "--uninstall");
  expect(inner.status()).toBe("");
});

test.each(["claude", "codex"])("parity added to an install for %s makes the two files alike", (platform) => {
  const here = installed(installed(repo(), "--platform", platform), "--with", "parity");
  expect(here.read("AGENTS.md")).toBe(here.read("CLAUDE.md"));
  expect(installed(here, "--uninstall").tree()).toEqual({});
});

test("clients that share a skills folder each find their own steps", () => {
  const here = installed(
    folder({ ".agents/skills/own": "" }).link(".claude/skills", "../.agents/skills"),
    "--platform",
    "both",
  );
  expect(here.read(".agents/skills/domestique/SKILL.md")).toMatch(/run_in_background.*# In Codex.*fork_turns/s);
  expect(here.read(".claude/skills/domestique-goal/SKILL.md")).toContain("disable-model-invocation: true");
  expect(actions(here)).toEqual({});
});

test("with the state gone, uninstall still finds other packs' files and hooks", () => {
  const here = installed(installed(folder(), "--with", "guard,sprint").remove(".claude/.domestique"), "--uninstall");
  expect(here.find(/agents|commands|skills/)).toEqual([]);
  expect(JSON.stringify(here.tree())).not.toContain("domestique hook");
});

test.each([
  ["codex", []],
  ["codex", ["--guest"]],
  ["claude", ["--guest", "--with", "sprint"]],
  ["claude", ["--with", "guard,lead"]],
])("an install for %s %j is found again once its state is gone", (platform, flags) => {
  const here = installed(repo(), "--platform", platform, ...flags);
  const [packs, status] = [packsOf(here), here.status()];
  installed(here.remove(flags.includes("--guest") ? ".git/domestique" : `.${platform}/.domestique`));
  expect(packsOf(here)).toEqual(packs);
  expect(here.status()).toBe(status);
  expect(JSON.stringify(installed(here, "--uninstall").tree())).not.toMatch(/domestique|agents/);
});

test("a guest can join a team that has a pack which guests cannot install", () => {
  const here = installed(repo(), "--with", "parity").commit();
  expect(installed(here, "--guest").status()).toBe("");
});

test.each([
  ["a file into a folder", { "skills/pdf/notes": "Old.\n" }, { "skills/pdf/notes/deep/a.md": "New.\n" }],
  ["a folder into a file", { "skills/pdf/notes/deep/a.md": "Old.\n" }, { "skills/pdf/notes": "New.\n" }],
])("upstream can turn %s, and undo turns it back", (_, before, after) => {
  const here = repo();
  const kit = published(here, { ...KIT, ...before });
  const old = installed(here, "--with", kit.url).commit().tree();
  kit.remove("skills/pdf/notes").write(after).commit();
  expect(installed(here, "--with", kit.url).read(`.claude/${Object.keys(after)}`)).toBe("New.\n");
  expect(actions(here)).toEqual({});
  expect(installed(here, "undo").tree()).toEqual(old);
});
