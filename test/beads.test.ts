import { expect, test } from "vitest";
import { repo } from "./support/sandbox.ts";

const OLD_FLAGS = "--stealth --skip-hooks --skip-agents";
const SAFE_INIT = "init --skip-agents --skip-hooks";

/** Does to a repo all that a real `bd init` does, if it is allowed to. */
const INIT = `mkdir .beads && echo {} >.beads/metadata.json && echo '*.db' >>.gitignore
  case "$*" in
    *--stealth*) [ -d .git ] && echo .beads/ >>.git/info/exclude ;;
    *) git config beads.role maintainer; git add .beads .gitignore; git commit -m 'bd init' ;;
  esac
  true`;
const SETUP = `case $2 in claude) file=CLAUDE.md ;; codex) file=AGENTS.md ;; esac
  grep -qs 'bd prime' $file || echo 'Run bd prime.' >>$file`;

function withBd(
  project,
  { version = "1.0.5", flags = `${OLD_FLAGS} --non-interactive`, init = INIT, setup = SETUP, read = "echo []" },
) {
  return project.write({ "../bd.log": "" }).program(
    "bd",
    `echo "$*" >>"${project.scratch}/bd.log"
    case "$*" in
      version) echo "bd version ${version} (dev)" ;;
      "init --help") echo "Flags: ${flags}" ;;
      init*) ${init} ;;
      setup*) ${setup} ;;
      --readonly*) ${read} ;;
    esac`,
  );
}

/** The calls that write. */
const calls = (project) => project.read("../bd.log").match(/^(?!version|init --help|--readonly).+/gm) ?? [];

test("bd 1.x is initialised, then set up for each client, and commits nothing", () => {
  const project = withBd(repo({ ".gitignore": "dist\r\n" }), {});
  project.write({ "staged.txt": "mine\n" }).git("add", "staged.txt");
  const state = () => [project.git("log"), project.git("ls-files", "--stage"), project.read(".git/config")];
  const before = state();
  const { json } = project.dom("--platform", "both", "--with-beads", "--json");
  expect(calls(project)).toEqual([`${SAFE_INIT} --non-interactive`, "setup claude", "setup codex"]);
  expect(json.changes).toContainEqual(expect.objectContaining({ path: ".beads/", action: "created" }));
  expect(state()).toEqual(before);
  expect(project.read(".gitignore")).toBe("dist\r\n");
});

test("a second run keeps the database and changes nothing", () => {
  const project = withBd(repo(), {});
  project.dom("--platform", "codex", "--with-beads");
  const before = project.tree();
  const { json } = project.dom("--with-beads", "--json");
  expect(calls(project).slice(1)).toEqual(["setup codex", "setup codex"]);
  expect(json.changes.filter(({ action }) => action !== "skipped")).toEqual([]);
  expect(project.tree()).toEqual(before);
});

test("bd 0.62 gets only the flags it has, and the summary says why it is not set up", () => {
  const project = withBd(repo(), { version: "0.62.0", flags: OLD_FLAGS });
  expect(project.dom("--with-beads")).toMatchObject({ code: 0, output: expect.stringContaining("before bd 1.0") });
  expect(calls(project)).toEqual([SAFE_INIT]);
});

test("a bd without the safe flags is not used", () => {
  const project = withBd(repo(), { version: "0.59.0", flags: "--stealth --skip-hooks" });
  expect(project.dom("--with-beads")).toMatchObject({ code: 0, output: expect.stringContaining("no --skip-agents") });
  expect(calls(project)).toEqual([]);
});

test("without bd the install succeeds with a warning", () => {
  const { code, json } = repo().dom("--with-beads", "--json");
  expect(code).toBe(0);
  expect(json.warnings).toContainEqual(expect.stringContaining("bd is not on PATH"));
});

test("a guest gets a stealth init, no set-up, and every byte back on uninstall", () => {
  const project = withBd(repo(), {});
  const exclude = project.read(".git/info/exclude");
  project.dom("--guest", "--platform", "both", "--with-beads");
  expect(calls(project)).toEqual(["init --stealth --skip-agents --skip-hooks --non-interactive"]);
  expect(project.has(".beads")).toBe(true);
  expect(project.has(".gitignore")).toBe(false);
  expect(project.status()).toBe("");
  project.dom("--uninstall", "--purge-beads");
  expect(project.tree()).toEqual({});
  expect(project.read(".git/info/exclude")).toBe(exclude);
});

test("undo leaves a guest's database, and leaves it hidden", () => {
  const project = withBd(repo(), {});
  project.dom("--guest", "--with-beads");
  expect(project.dom("undo").code).toBe(0);
  expect(project.has(".beads/metadata.json")).toBe(true);
  expect(project.status()).toBe("");
});

test("a dry run does not start bd", () => {
  const project = withBd(repo(), {});
  expect(project.dom("--with-beads", "--dry-run").stdout).toContain(".beads/");
  expect(project.read("../bd.log")).toBe("");
  expect(project.tree()).toEqual({});
});

test("a failing init is quoted and undone, and its server is stopped", () => {
  const init = `${INIT}; touch .beads/dolt-server.pid; echo 'Error: disk full' >&2; exit 7`;
  const project = withBd(repo(), { init });
  const { code, stderr } = project.dom("--guest", "--with-beads");
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/bd init failed.*disk full/s) });
  expect(calls(project).at(-1)).toBe("dolt stop");
  expect(project.has(".beads")).toBe(false);
  expect(project.status()).toBe("");
});

test("an interrupted init is undone", async () => {
  const project = withBd(repo(), { init: `${INIT}; touch ../waiting; exec sleep 60` });
  const { child, done } = project.start("domestique", ["--guest", "--with-beads"]);
  await expect.poll(() => project.has("../waiting"), { timeout: 60_000 }).toBe(true);
  child.kill("SIGINT");
  expect((await done).code).not.toBe(0);
  expect(project.has(".beads")).toBe(false);
  expect(project.status()).toBe("");
});

test("a failing set-up is undone and the database stays", () => {
  const project = withBd(repo(), { setup: `${SETUP}; exit 1` });
  expect(project.dom("--with-beads")).toMatchObject({ code: 1, stderr: expect.stringContaining("bd setup claude") });
  expect(project.read("CLAUDE.md")).not.toContain("bd prime");
  expect(project.has(".beads/metadata.json")).toBe(true);
});

test("a failing set-up leaves none of its folders", () => {
  const setup = "mkdir -p .agents/skills/beads/agents; touch .agents/skills/beads/SKILL.md; exit 1";
  const project = withBd(repo(), { setup });
  expect(project.dom("--platform", "codex", "--with-beads").code).toBe(1);
  project.dom("--uninstall", "--purge-beads");
  expect(project.tree()).toEqual({});
});

test("an init that makes nothing is not reported as done", () => {
  const { code, stderr } = withBd(repo(), { init: "true" }).dom("--with-beads");
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("made no .beads") });
});

test("a bd that cannot give its version is not taken for an old one", () => {
  const project = repo({ ".beads/metadata.json": "{}" }).program("bd", "echo 'libicu is missing' >&2; exit 127");
  expect(project.dom("--with-beads")).toMatchObject({ code: 1, stderr: expect.stringContaining("libicu") });
});

test("a process that init leaves behind does not hold up the install", async () => {
  const project = withBd(repo(), { init: `sleep 600 & ${INIT}` });
  expect((await project.start("domestique", ["--with-beads"]).done).code).toBe(0);
});

test("a later guest keeps the database hidden once the client that made it is gone", () => {
  const project = withBd(repo(), {});
  project.dom("--guest", "--platform", "codex", "--with-beads");
  project.dom("--guest", "--platform", "claude");
  expect(project.dom("--uninstall", "--platform", "codex").code).toBe(0);
  expect(project.has(".beads/metadata.json")).toBe(true);
  expect(project.status()).toBe("");
});

test("set-up does not follow a link out of the project", () => {
  const project = withBd(repo(), {}).write({ "../home/settings.json": "{}" });
  const { code, output } = project.link(".claude/settings.json", "../../home/settings.json").dom("--with-beads");
  expect({ code, output }).toEqual({ code: 0, output: expect.stringContaining("leads outside") });
  expect(calls(project)).not.toContain("setup claude");
});

test("set-up does not switch off an AGENTS.md that Claude Code reads from above", () => {
  const project = withBd(repo({ "AGENTS.md": "Host\n" }), {});
  expect(project.at("app").dom("--with-beads").output).toContain("stop reading AGENTS.md");
  expect(project.has("app/CLAUDE.md")).toBe(false);
});

test("two runs at once make one database", async () => {
  const project = withBd(repo(), { init: `sleep 0.3; [ -d .beads ] && exit 1; ${INIT}` });
  await Promise.all([1, 2].map(() => project.start("domestique", ["--guest", "--with-beads"]).done));
  expect(calls(project)).toHaveLength(1);
  expect(project.has(".beads/metadata.json")).toBe(true);
});

test("a subdirectory does not hide the database above it", () => {
  const project = withBd(repo({ ".beads/metadata.json": "{}" }), {});
  expect(project.at("app").dom("--with-beads").code).toBe(0);
  expect(calls(project)).toEqual([]);
});

test("a file named .beads is reported and kept", () => {
  const project = withBd(repo({ ".beads": "glass\n" }), {});
  expect(project.dom("--with-beads")).toMatchObject({ code: 1, stderr: expect.stringContaining("is not a folder") });
  expect(project.read(".beads")).toBe("glass\n");
});

test("a new database comes with the command that stops bd's advice to run init", () => {
  expect(withBd(repo(), {}).dom("--with-beads").output).toContain("git config beads.role maintainer");
});

test("a fresh clone is told to bootstrap, by the installer and by doctor", () => {
  const read = "echo 'Error: no beads database found' >&2; exit 1";
  const project = withBd(repo({ ".beads/metadata.json": "{}" }), { read });
  expect(project.dom("--with-beads").output).toContain("bd bootstrap");
  expect(project.dom("doctor").output).toContain("bd bootstrap");
  expect(calls(project)).not.toContainEqual(expect.stringMatching(/^init/));
});

test("beads that a team keeps on the remote are not hidden by an empty database", () => {
  const project = withBd(repo({ "a.txt": "a\n" }), {});
  project.git("init", "--bare", "../origin.git");
  project.git("remote", "add", "origin", "../origin.git");
  project.git("push", "origin", "HEAD:refs/dolt/data");
  expect(project.dom("--with-beads").output).toContain("bd bootstrap");
  expect(project.has(".beads")).toBe(false);
});

test("a failing set-up for Claude gives AGENTS.md back too", () => {
  const project = withBd(repo({ "CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": "Host\n" }), {
    setup: "echo 'Run bd prime.' >>AGENTS.md; exit 1",
  });
  expect(project.dom("--platform", "claude", "--with-beads").code).toBe(1);
  expect(project.read("AGENTS.md")).not.toContain("bd prime");
});
