import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { KIT, LOGO, published, skill } from "../support/collections.ts";
import { installed } from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
const agent = (name, body = "Work.") => `---\nname: ${name}\ndescription: Is ${name}\n---\n${body}\n`;
const partsOf = (here, pack) => here.dom("print", pack, "--json").json.parts.map(({ part }) => part);

test("a plugin reaches both clients whole, and leaves without a trace", () => {
  const here = repo();
  const before = here.tree();
  const { stdout } = here.dom("--platform", "both", "--with", published(here).url);
  for (const skills of [".claude/skills", ".agents/skills"]) {
    expect(here.read(`${skills}/pdf/SKILL.md`)).toBe(KIT["skills/pdf/SKILL.md"]);
    expect(here.read(`${skills}/pdf/logo.png`, null)).toEqual(LOGO);
    expect(here.read(`${skills}/pdf/windows.cmd`)).toBe(KIT["skills/pdf/windows.cmd"]);
    expect(here.run(here.join(`${skills}/pdf/scripts/fill.sh`)).stdout).toBe("filled\n");
  }
  expect(here.read(".claude/agents/scout.md")).toBe(KIT["agents/scout.md"]);
  expect(here.read(".claude/commands/git/ship.md")).toBe(KIT["commands/git/ship.md"]);
  expect(parse(here.read(".codex/agents/scout.toml"))).toMatchObject({ name: "scout", sandbox_mode: "read-only" });
  expect(here.read(".agents/skills/git-ship/SKILL.md")).toContain("Ship (the text that follows");
  expect(here.read(".claude/packs/kit/LICENSE")).toBe(KIT.LICENSE);
  expect(stdout).toContain(".claude/skills/pdf/ (5 files)");
  expect(stdout).toMatch(/Codex has no place for.*"color"/s);
  expect(here.dom("--check").code).toBe(0);
  expect(installed(here, "--uninstall").tree()).toEqual(before);
});

test("a guest's collection is hidden from git", () => {
  const here = repo();
  installed(here, "--guest", "--platform", "both", "--with", published(here).url);
  expect(here.has(".agents/skills/pdf/logo.png")).toBe(true);
  expect(here.status()).toBe("");
});

test.each([
  ["one skill", { "SKILL.md": skill("solo"), "notes.md": "x" }, ["skills/solo"]],
  ["skills in any folder", { "a/b/SKILL.md": skill("b"), "c/skill.md": skill("c") }, ["skills/b", "skills/c"]],
  [
    "a project's own folder",
    { ".claude/agents/a.md": agent("a"), ".claude/commands/go.md": "Go." },
    ["agents/a", "commands/go"],
  ],
  ["loose agents", { "README.md": "Hello", "web/Front End.md": agent("Front End") }, ["agents/front-end"]],
  [
    "loose commands",
    { "tools/a.md": "---\nmodel: opus\n---\nA.", "tools/b.md": "B." },
    ["commands/tools/a", "commands/tools/b"],
  ],
  [
    "a manifest's own paths",
    { ".claude-plugin/plugin.json": '{"agents": ["./a.md"]}', "a.md": agent("a") },
    ["agents/a"],
  ],
  [
    "a plugin, with the skills and agents that Claude Code takes from it,",
    {
      ".claude-plugin/plugin.json": '{"skills": ["./skills/new/b"], "agents": ["./x.md"]}',
      ...Object.fromEntries(["a", "new/b", "old/c"].map((path) => [`skills/${path}/SKILL.md`, skill(path.at(-1))])),
      "x.md": agent("x"),
      "agents/y.md": agent("y"),
    },
    ["skills/a", "skills/b", "agents/x"],
  ],
  [
    "a marketplace that names its own repo",
    {
      ".claude-plugin/marketplace.json":
        '{"plugins": [{"name": "kit", "source": {"source": "github", "repo": "a/b"}}]}',
      ".claude-plugin/plugin.json": '{"name": "kit"}',
      "skills/a/SKILL.md": skill("a"),
    },
    ["skills/a"],
  ],
  ["Copilot's own folder", { ".github/agents/a.agent.md": agent("A"), "README.md": "x" }, ["agents/a"]],
  [
    "a pack.yaml beside skills",
    { "pack.yaml": "description: x", "policy.md": "x", "skills/a/SKILL.md": skill("a") },
    ["policy", "skills/a"],
  ],
])("%s is read", (_, files, parts) => {
  expect(partsOf(repo(within("kit", files)), "./kit")).toEqual(parts);
});

test("a skill keeps its bytes, and is repaired only for the clients that need it", () => {
  const lax = "\ufeff---\r\ndescription: Use when: it rains\r\n---\r\nText.\r\n";
  const valid = skill("b").replaceAll("\n", "\r\n");
  const here = repo({ "kit/skills/a/SKILL.md": lax, "kit/skills/b/SKILL.md": valid });
  installed(here, "--platform", "both", "--with", "./kit");
  expect(here.read(".claude/skills/a/SKILL.md")).toBe(lax);
  expect(here.read(".agents/skills/b/SKILL.md")).toBe(valid);
  expect(here.read(".agents/skills/a/SKILL.md")).toBe('---\ndescription: "Use when: it rains"\nname: a\n---\nText.\n');
});

test("an agent reaches its own client as it is, and keeps its access in the others", () => {
  const files = {
    "agents/Fixer.agent.md": "---\nname: C# Fixer\ndescription: Fixes\ntools: ['edit/editFiles', search]\n---\nFix.\n",
    "agents/reader.md": "---\ndescription: Reads\nmode: subagent\ntools:\n  edit: false\n---\nRead.\n",
    "agents/poet.toml": 'name = "poet" # rhymes\ndescription = "Writes"\ndeveloper_instructions = "Write."\n',
    "instructions/go.instructions.md": "---\napplyTo: '**/*.go'\n---\nUse gofmt.\n",
    "instructions/all.instructions.md": "Be brief.\n",
  };
  const here = repo(within("kit", files));
  const { stdout } = here.dom("--platform", "all", "--with", "./kit");
  expect(here.read(".github/agents/fixer.agent.md")).toBe(files["agents/Fixer.agent.md"]);
  expect(here.read(".opencode/agents/reader.md")).toBe(files["agents/reader.md"]);
  expect(here.read(".codex/agents/poet.toml")).toBe(files["agents/poet.toml"]);
  expect(here.read(".claude/agents/fixer.md")).toMatch(/^tools: .*Edit/m);
  expect(here.read(".claude/agents/reader.md")).toMatch(/^tools: (?!.*Edit).*Bash/m);
  expect(here.read(".github/instructions/go.instructions.md")).toBe(files["instructions/go.instructions.md"]);
  expect(stdout).toContain("instructions/all is loaded into every session");
  expect(stdout).toMatch(/Codex has no place for.*Copilot's instructions/s);
});

test("what a skill names outside its folder comes along", () => {
  const body = "See [it](../../refs/a.md), `refs/b.md`, ../old/x.md, ../../src/app.js and [more](../../../far.md).";
  const here = repo(
    within("kit", {
      "skills/a/SKILL.md": skill("a", body),
      "skills/old/SKILL.md": skill("new"),
      "skills/old/x.md": "X.",
      "refs/a.md": "A.",
      "refs/b.md": "B.",
    }),
  );
  expect(here.dom("--with", "./kit").stdout).toContain("../../../far.md, which is outside the pack");
  const rewritten = body.replace("../../refs", "../../packs/kit/refs").replace("../old", "../new");
  expect(here.read(".claude/skills/a/SKILL.md")).toBe(skill("a", rewritten));
  expect(here.read(".claude/packs/kit/refs/a.md")).toBe("A.");
  expect(here.read(".claude/skills/a/refs/b.md")).toBe("B.");
});

test("a plugin's parts are called by the names that they are installed under", () => {
  const calls = "Ask kit:scout, then /kit:git:ship and kit:pdf.";
  const others = " Not kit:pdfs, toolkit:pdf or kit:pdf:x.";
  const hooks = { UserPromptExpansion: [{ matcher: "^kit:pdf$", hooks: [{ type: "command", command: "true" }] }] };
  const here = repo(
    within("kit", {
      ...KIT,
      "skills/a/SKILL.md": skill("a", calls + others),
      "skills/a/more.md": "Ask kit:scout.\r\n",
      "skills/a/run.py": "print('kit:scout')",
      "hooks/hooks.json": JSON.stringify({ hooks }),
    }),
  );
  installed(here, "--with", "./kit", "--allow", "kit");
  expect(here.read(".claude/skills/a/SKILL.md")).toBe(skill("a", `Ask scout, then /git:ship and pdf.${others}`));
  expect(here.read(".claude/skills/a/more.md")).toBe("Ask scout.\r\n");
  expect(here.read(".claude/skills/a/run.py")).toBe("print('kit:scout')");
  expect(here.read(".claude/settings.json")).toContain('"^pdf$"');
});

test("a key that acts once its prefix is gone needs consent", () => {
  const files = { ...KIT, "skills/allowed-tools/SKILL.md": skill("allowed-tools", "Go.", "kit:allowed-tools: Bash\n") };
  const here = repo(within("kit", files));
  expect(here.dom("--with", "./kit").stdout).toContain("sets allowed-tools: Bash");
  expect(here.has(".claude/skills/allowed-tools")).toBe(false);
});

test.each(["--no-guest", "--guest"])("with %s, a plugin's workflow scripts reach Claude Code", (mode) => {
  const script = (name, agent) =>
    `export const meta = { phases: [{ name: "One" }], name: '${name}' };\nagent("!\`x\`", { agentType: "${agent}" });\n`;
  const here = repo();
  const before = here.tree();
  const { url } = published(here, {
    ...KIT,
    "workflows/a.js": script("sweep", "kit:scout"),
    "workflows/b.js": script("pdf", "other"),
    "workflows/lib.js": "export const x = 1;",
  });
  const { stdout } = here.dom(mode, "--platform", "both", "--with", url);
  expect(here.read(".claude/workflows/sweep.js")).toBe(script("sweep", "scout"));
  expect(here.read(".claude/workflows/pdf-command.js")).toBe(script("pdf-command", "other"));
  expect(stdout).toContain("lib.js: it exports no meta with a name");
  expect(stdout).toMatch(/Codex has no place for.*workflow scripts/s);
  expect(here.dom("--check").code).toBe(0);
  expect(installed(here, "--uninstall").tree()).toEqual(before);
});

describe("a skill's .gitignore", () => {
  const files = {
    "skills/a/SKILL.md": skill("a"),
    "skills/a/.gitignore": ".env*\n!.env.example\ndist/\n",
    "skills/a/.env.example": "KEY=\n",
    "skills/a/dist/tool.js": "built\n",
  };

  test.each([
    ["--no-guest", [".env.example", ".gitignore", "SKILL.md", "dist/tool.js"]],
    ["--guest", []],
  ])("with %s, keeps what the skill makes out of git, and changes nothing else", (mode, shown) => {
    const here = repo();
    const origin = published(here, files);
    origin.git("add", "-f", "skills/a/dist");
    installed(here, mode, "--with", origin.commit().url);
    here.write({ ".claude/skills/a/.env": "KEY=1\n", ".claude/skills/a/dist/cache": "" });
    expect(here.status().match(/(?<=skills\/a\/).*/g) ?? []).toEqual(shown);
  });

  test("in a folder pack, keeps its author's own files out of the install", () => {
    const here = repo().write(within("kit", { ...files, "skills/a/.env": "KEY=1\n" }));
    expect(here.dom("--with", "./kit").stdout).toContain(".gitignore lists: skills/a/.env");
    expect(here.has(".claude/skills/a/.env")).toBe(false);
  });
});

test("what cannot be carried is named", () => {
  const files = {
    "agents/bad.md": "No front matter.",
    "output-styles/x.md": "x",
    "skills/pdf/.claude-plugin/plugin.json": "{}",
  };
  const here = repo(within("kit", { ...KIT, ...files }));
  const { stdout } = here.dom("--with", "./kit");
  expect(stdout).toContain("agents/bad.md: it has no description");
  expect(stdout).toContain("output-styles: this kind of part is not supported");
  expect(stdout).toContain("plugin.json: it would configure a client");
  expect(here.has(".claude/skills/pdf/.claude-plugin")).toBe(false);
});

test("a folder with nothing to install is refused", () => {
  expect(repo({ "kit/README.md": "x" }).dom("--with", "./kit").stderr).toContain("has no skills, agents or commands");
});

test("no name, path or link leads out of the pack or the clients' folders", () => {
  const here = repo();
  here.at("..").write({ "private/SKILL.md": skill("private", "PRIVATE") });
  const origin = published(here, {
    ".claude-plugin/plugin.json": '{"name": "../../kit", "skills": ["../../private"]}',
    "agents/a.md": agent("../../../escaped"),
    "skills/a/SKILL.md": skill("a"),
    "shared.md": "Shared.\n",
  });
  origin.link("skills/a/leak.md", here.join("../private/SKILL.md")).link("skills/b", "../../../private");
  origin.link("skills/a/shared.md", "../../shared.md").commit();
  for (const source of [origin.url, origin.path]) {
    expect(here.dom("--guest", "--with", source).stdout).toContain(
      "leak.md: it is a link that leads to no file of the pack",
    );
    expect(JSON.stringify(here.tree())).not.toContain("PRIVATE");
    expect(here.find(/escaped/)).toEqual([".claude/agents/escaped.md"]);
    expect(here.read(".claude/skills/a/shared.md")).toBe("Shared.\n");
    installed(here, "--uninstall");
  }
});

describe("a marketplace", () => {
  const plugins = [
    { name: "web", source: "./web" },
    { name: "data", source: "./data" },
    { name: "far", source: { source: "github", repo: "a/b" } },
  ];
  const SHOP = within("shop", {
    ".claude-plugin/marketplace.json": JSON.stringify({ name: "shop", plugins }),
    "web/agents/helper.md": agent("helper", "Web."),
    "web/skills/css/SKILL.md": skill("css"),
    "data/agents/helper.md": agent("helper", "Data."),
    "data/skills/sql/SKILL.md": skill("sql"),
  });
  const carried = (here) => here.find(/^\.claude.*(helper\.md|(css|sql)\/)$/).sort();

  test("tells its plugins' parts apart, and names the plugins that are elsewhere", () => {
    const here = repo(SHOP);
    expect(here.dom("--with", "./shop").stdout).toContain("own URLs: far");
    expect(here.read(".claude/agents/data-helper.md")).toMatch(/name: data-helper\n.*Data/s);
  });

  test("has a renamed part called by its new name", () => {
    const here = repo({ ...SHOP, "shop/web/skills/css/SKILL.md": skill("css", "Ask web:helper and data:helper.") });
    installed(here, "--with", "./shop");
    expect(here.read(".claude/skills/css/SKILL.md")).toContain("Ask web-helper and data-helper.");
  });

  test("gives only the parts that are picked, less those that are dropped", () => {
    const here = installed(repo(SHOP), "--with", "./shop,shop/web");
    expect(carried(here)).toEqual([".claude/agents/web-helper.md", ".claude/skills/css/"]);
    installed(here, "--with", "shop/sql", "--without", "shop/agents");
    expect(carried(installed(here))).toEqual([".claude/skills/css/", ".claude/skills/sql/"]);
    expect(here.dom("print", "shop").stdout).toMatch(/agents\/web-helper +web +\[dropped\]/);
    expect(carried(installed(here, "--with", "shop/*"))).toHaveLength(4);
  });
});

describe("a name that is taken", () => {
  test("by another pack is refused, with a way out that works", () => {
    const here = repo({ "kit/skills/goal/SKILL.md": skill("goal"), "kit/skills/a/SKILL.md": skill("a") });
    const { code, stderr } = here.dom("--with", "./kit");
    expect(code).toBe(1);
    expect(here.status()).toBe("");
    installed(here, "--with", "./kit", ...stderr.match(/--without \S+\w/)[0].split(" "));
  });

  test("by the user's own skill is refused, so that the two are not mixed", () => {
    const here = repo({ ".claude/skills/pdf/SKILL.md": "Mine.\n" });
    expect(here.dom("--with", published(here).url).stderr).toContain("--without kit/skills/pdf");
    expect(here.status()).toBe("");
  });

  test("by a pack from elsewhere can be changed", () => {
    const here = repo();
    const other = published(
      here,
      { ".claude-plugin/plugin.json": '{"name": "kit"}', "skills/a/SKILL.md": skill("a") },
      "other",
    );
    expect(installed(here, "--with", published(here).url).dom("--with", other.url).stderr).toContain("NAME=");
    expect(installed(here, "--with", `mine=${other.url}`).has(".claude/skills/a")).toBe(true);
    expect(installed(here, "--without", "mine").has(".claude/skills/a")).toBe(false);
  });
});
