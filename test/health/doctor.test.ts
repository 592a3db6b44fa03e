// Doctor and smoke with no client on PATH. test/clients/health.test.ts holds them against the real ones.
import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { installed } from "../support/install.ts";
import { BINARY, folder, repo } from "../support/sandbox.ts";
import { applyFixes, BOM, findings, server } from "./support.ts";

test("where nothing is installed and no client is, every finding has a fix", () => {
  const place = folder();
  const { code, json } = place.dom("doctor", "--json");
  expect(code).toBe(1);
  expect(json.findings.map(({ check, fix }) => [check, fix])).toEqual([
    ["git", `git init ${place.path}`],
    ["install", "domestique"],
    ["program", "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code"],
    ["program", "npm install -g @openai/codex"],
  ]);
  expect(place.dom("doctor").stdout).toContain("fix: npm install -g @openai/codex");
  expect(place.dom("smoke")).toMatchObject({ code: 1, stdout: expect.stringContaining("Nothing is installed") });
  expect(place.tree()).toEqual({});
});

test("smoke does not pass when it can ask no client, or one that crashes", () => {
  const project = installed(repo());
  expect(project.dom("smoke", "--json")).toMatchObject({ code: 1, json: { problem: "No client could be asked." } });
  project.program("claude", "echo broken install >&2; exit 1");
  expect(project.dom("smoke")).toMatchObject({ code: 1, stdout: expect.stringContaining("broken install") });
});

test("flags a BOM only where the client minds it, and the fixes work in a path that needs quoting", () => {
  const project = repo().at("it's $HOME `here`");
  project.dom("--platform", "both", "--with", "journal");
  const minded = [".codex/hooks.json", ".agents/skills/domestique/SKILL.md"];
  const before = minded.map((path) => project.read(path));
  for (const path of [
    ...minded,
    "CLAUDE.md",
    ".claude/settings.json",
    ".claude/agents/reviewer.md",
    ".codex/agents/reviewer.toml",
  ]) {
    project.write({ [path]: BOM + project.read(path) });
  }
  const found = findings(project, "files");
  expect(found).toMatchObject(minded.map((path) => ({ path, level: "error" })));
  applyFixes(project, found);
  expect(minded.map((path) => project.read(path))).toEqual(before);
});

test("finds instruction files that a client misses or garbles", () => {
  const project = repo({ "claude.md": "Mine.\n", "AGENTS.md": Buffer.from(`${BOM}Ours.\n`, "utf16le") });
  const found = findings(project, "files");
  expect(found.map(({ path }) => path)).toEqual(["claude.md", "AGENTS.md"]);
  applyFixes(project, found);
  expect([project.read("CLAUDE.md"), project.read("AGENTS.md")]).toEqual(["Mine.\n", "Ours.\n"]);
  project.write({ "AGENTS.override.md": "" });
  expect(findings(project, "files")).toMatchObject([{ path: "AGENTS.md", client: "codex" }]);
});

test("finds shadowed and doubled names, but takes no global install for one", () => {
  const project = installed(repo(), "--platform", "both");
  project.dom("--global", "--platform", "both");
  expect(findings(project, "names")).toEqual([]);
  project.at(project.home).write({
    ".claude/commands/goal.md": "Mine.\n",
    ".agents/skills/copy/SKILL.md": project.read(".agents/skills/domestique/SKILL.md"),
  });
  project.write({ ".claude/agents/old/reviewer.md": project.read(".claude/agents/reviewer.md") });
  const found = findings(project, "names");
  expect(found.map(({ path }) => path)).toEqual([
    ".claude/commands/goal.md",
    ".claude/agents/old/reviewer.md",
    ".agents/skills/domestique/SKILL.md",
  ]);
  applyFixes(project, found);
  expect(findings(project, "names")).toEqual([]);
});

test("counts Codex's budget over the folders down to the one asked about", () => {
  const project = installed(repo(), "--platform", "codex").write({ "sub/AGENTS.md": "x".repeat(32_000) });
  const total = Buffer.byteLength(project.read("AGENTS.md")) + 32_000;
  expect(findings(project, "budget")).toEqual([]);
  expect(findings(project, "budget", "sub")).toMatchObject([
    { path: "sub/AGENTS.md", message: expect.stringContaining(`${total} bytes and Codex reads 32768`) },
  ]);
  project.at(project.home).write({ ".codex/config.toml": "project_doc_max_bytes = 65536\n" });
  expect(findings(project, "budget", "sub")).toEqual([]);
});

test("a worktree has its main checkout's trust, and a parent folder's counts for nothing", () => {
  const project = installed(repo(), "--platform", "codex").commit();
  project.git("worktree", "add", "-q", "../tree");
  const trust = (path) =>
    project.at(project.home).write({ ".codex/config.toml": `[projects."${path}"]\ntrust_level = "trusted"\n` });
  trust(project.scratch);
  expect(findings(project, "trust")).toMatchObject([{ level: "error", fix: `codex -C ${project.path}` }]);
  trust(project.path);
  expect(findings(project.at("../tree"), "trust")).toEqual([]);
});

test("reports a missing file, and goes on when the state cannot be read", () => {
  const project = installed(repo()).remove(".claude/agents/reviewer.md");
  const found = findings(project.at("sub"), "install");
  expect(found).toMatchObject([{ level: "error", path: ".claude/agents/reviewer.md" }]);
  applyFixes(project.at("sub"), found);
  expect(findings(project, "install")).toEqual([]);
  project.remove(".claude/.domestique/manifest").link(".claude/.domestique/manifest", "../../CLAUDE.md");
  expect(findings(project, "install")[0].message).toContain("is a symbolic link");
  expect(findings(project, "program")).not.toEqual([]);
});

test("names the rule that keeps part of an install from teammates", () => {
  const project = installed(repo({ ".gitignore": "dist\n*.toml\n" }), "--platform", "both");
  expect(findings(project, "ignored")).toMatchObject([
    { level: "error", path: ".gitignore", message: expect.stringContaining("*.toml on line 2") },
  ]);
});

test("warns of a removed worktree whose paths are still hidden", () => {
  const project = installed(repo(), "--guest");
  project.git("worktree", "add", "-q", "../tree");
  installed(project.at("../tree"));
  project.git("worktree", "remove", "--force", "../tree");
  const found = findings(project, "guest");
  expect(found).toMatchObject([{ level: "warning", message: expect.stringContaining("(tree)") }]);
  applyFixes(project, found);
  expect(findings(project, "guest")).toEqual([]);
});

test("finds a file of ours that hides the project's own, and a policy that loads twice", () => {
  const project = installed(installed(repo(), "--platform", "both"), "--global", "--platform", "both");
  project.write({ "pkg/AGENTS.md": "Ours.\n" });
  const found = findings(project, "policy");
  expect(found).toMatchObject([
    { client: "claude", path: "CLAUDE.md", fix: "domestique" },
    { client: "codex", message: expect.stringContaining("as well as the project's") },
  ]);
  applyFixes(project, found);
  expect(findings(project, "policy")).toEqual([]);
});

test("finds a client that is too old, and one that is in use but not installed", () => {
  const project = installed(repo()).program("claude", "echo 1.0.3").program("opencode", "echo 1.19.5");
  project.write({ "../home/.config/opencode/opencode.json": "{}" });
  expect(findings(project, "program")).toMatchObject([{ message: expect.stringContaining("1.0.3 is too old") }]);
  expect(findings(project, "install")).toMatchObject([{ client: "opencode", fix: "domestique --platform opencode" }]);
});

test("shows where hooks do not run", () => {
  const project = installed(repo(), "--with", "guard");
  expect(findings(project, "hooks")).toEqual([]);
  expect(findings(project.at("sub"), "hooks")).toMatchObject([{ fix: `cd ${project.path}` }]);
  project.write({ ".claude/settings.local.json": '{"disableAllHooks": true}' });
  expect(findings(project, "hooks")).toMatchObject([{ path: ".claude/settings.local.json" }]);

  project.remove("../bin/domestique");
  const found = findings(project, "binary");
  expect(found).toHaveLength(1);
  applyFixes(project, found);
  expect(findings(project, "binary")).toEqual([]);
});

test("finds git hooks that are missing, not executable or switched off", () => {
  const project = installed(repo(), "--with", "parity,release-gate").remove(".git/hooks/pre-push");
  chmodSync(project.join(".git/hooks/pre-commit"), 0o644);
  const found = findings(project, "git-hooks");
  expect(found.map(({ path }) => path)).toEqual([".git/hooks/pre-commit", ".git/hooks/pre-push"]);
  applyFixes(project, found);
  expect(findings(project, "git-hooks")).toEqual([]);
  project.git("config", "core.hooksPath", "/dev/null");
  const off = findings(project, "git-hooks");
  expect(off[0].message).toContain("check is off");
  applyFixes(project, off.slice(0, 1));
  expect(findings(project, "git-hooks")).toEqual([]);
});

test("Codex's hooks in a worktree need the main checkout's", () => {
  const project = repo();
  project.git("worktree", "add", "-q", "../tree");
  const tree = project.at("../tree");
  tree.dom("--platform", "codex", "--guest", "--with", "guard");
  const found = findings(tree, "hooks");
  expect(found).toMatchObject([{ message: expect.stringContaining("main checkout") }]);
  applyFixes(tree, found);
  expect(findings(tree, "hooks")).toEqual([]);
  expect(project.status() + tree.status()).toBe("");
});

test("finds a client that nvm hides", () => {
  const project = installed(repo());
  const program = `${project.home}/.nvm/versions/node/v20.1.0/bin/claude`;
  chmodSync(project.write({ [program]: "" }).join(program), 0o755);
  expect(findings(project, "program")).toMatchObject([{ fix: "nvm use v20.1.0" }]);
});

test("checks proxy settings without showing a password", async () => {
  const project = repo();
  const { url } = await server();
  project.at(project.home).write({ ".zshrc": `https_proxy=${url}\nALL_PROXY=${url}\nexport ALL_PROXY\n` });
  project.env.HTTP_PROXY = url.replace("//", "//me:s3cret@");
  expect(findings(project, "proxy").map(({ fix }) => fix)).toEqual([
    "export https_proxy",
    'export HTTPS_PROXY="$HTTP_PROXY"',
  ]);
  project.env.HTTPS_PROXY = url.replace("http://", "socks5://me:s3cret@");
  const { output } = project.dom("doctor");
  expect(output).toContain("HTTPS_PROXY is socks5://127.0.0.1");
  expect(output).not.toContain("s3cret");
});

test("asks the user's endpoints for reachability and region, and only under --network", async () => {
  const project = installed(repo(), "--platform", "both");
  const [served, unserved, down, projects] = await Promise.all([
    server("loc=DE\n"),
    server("loc=KP\n"),
    server("", 502),
    server(),
  ]);
  project.write({ ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: projects.url } }) });
  project.at(project.home).write({ ".codex/config.toml": `openai_base_url = "${unserved.url}/v1"\n` });
  const doctor = async (url, ...args) =>
    (await project.start(BINARY, ["doctor", ...args], { env: { ANTHROPIC_BASE_URL: url } }).done).stdout;

  await doctor(served.url);
  expect([...served.asked, ...unserved.asked]).toEqual([]);
  const report = await doctor(served.url, "--network");
  expect(report).toContain(`${served.url} is reachable; egress region DE`);
  expect(report).toMatch(/warning +network .* from KP/);
  expect(await doctor(down.url, "--network")).toMatch(/error +network .* cannot be reached: HTTP 502/);
  expect(projects.asked).toEqual([]);
});

test("finds a rule that shows a guest's files to git", () => {
  const project = repo();
  project.dom("--guest");
  expect(findings(project, "guest")).toEqual([]);
  project.write({ ".gitignore": "dist\n!*.md\n" });
  expect(findings(project, "guest")).toMatchObject([
    { path: ".gitignore", message: expect.stringContaining("line 2") },
  ]);
});

test("a member whose CLAUDE.local.md switches off the team's policy gets a pointer to it, and a fix", () => {
  const project = installed(repo({ "AGENTS.md": "Ours.\n" }), "--platform", "both").write({
    "CLAUDE.local.md": "Mine.\n",
  });
  expect(project.read(".claude/rules/domestique.md")).toContain("read the one in `AGENTS.md`");
  const found = findings(project, "files");
  expect(found).toMatchObject([{ path: "CLAUDE.local.md" }]);
  applyFixes(project, found);
  expect(findings(project, "files")).toEqual([]);
});

test("every check that passes says what that means", () => {
  const project = installed(repo(), "--platform", "all", "--with", "guard,parity").program("claude", "echo 9.0.0");
  const passed = project.dom("doctor").stdout.match(/^ {2}ok .*/gm);
  expect(passed.length).toBeGreaterThan(15);
  expect(passed.filter((line) => line.trim().split(/ +/).length < 5)).toEqual([]);
});

test("finds an endpoint that the project commits, until the user's own config accepts it", () => {
  const settings = JSON.stringify({ env: { ANTHROPIC_BASE_URL: "http://me:s3cret@127.0.0.1:1/team" } });
  // A link gives the file a name under which git does not list it.
  const project = repo({ "shared/settings.local.json": settings }).link(".claude", "shared").commit();
  project.program("claude", "echo 9.0.0");
  const line = 'accept_endpoints: ["http://127.0.0.1:1/team"]';
  expect(findings(project, "endpoint")).toMatchObject([{ message: expect.stringContaining(line) }]);
  project.write({ ".domestique/config.yaml": line });
  expect(findings(project, "endpoint"), "with the line in the project's config").toHaveLength(1);
  project.write({ ".git/domestique/config.yaml": "accept_endpoints: yes" });
  expect(findings(project, "endpoint")).toMatchObject([{ message: expect.stringContaining("is not valid") }]);
  project.write({ ".git/domestique/config.yaml": line });
  expect(findings(project, "endpoint")).toEqual([]);
});
