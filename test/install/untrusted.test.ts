import { expect, test } from "vitest";
import { digest } from "../../src/text/digest.ts";
import { conflicted, IMPLEMENTER, installed, MANIFEST, REVIEWER } from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

/** Adds a line to the state which says that we installed `content` at `path`. */
function forge(here, kind, path, content) {
  const line = `${kind} ${JSON.stringify({ path, name: "policy", base: digest(content) })}`;
  here.append(MANIFEST, `${line} ${digest(line)}\n`);
  here.append(".claude/.domestique/snapshots", `${digest(content)} ${btoa(content)}\n`);
}

const EVERY_RUN = [
  ["--platform", "both", "--force"],
  ["--guest", "--force"],
  ["--uninstall", "--force"],
];

test.each([
  ["CLAUDE.md", "../outside/CLAUDE.md"],
  ["CLAUDE.md", "../outside/new/CLAUDE.md"],
  ["CLAUDE.md", ".git/config"],
  ["CLAUDE.local.md", ".git/CLAUDE.md"],
  ["AGENTS.md", "src/main.c"],
  [REVIEWER, "../../README.md"],
  [".claude", "../outside"],
  [".claude", ".git"],
  [".claude/agents", "../src"],
  [".claude/.domestique", "../src"],
  [".claude/.domestique/snapshots", "../../README.md"],
])("the tracked link %s -> %s leads no write there", (path, target) => {
  const here = repo({ "README.md": "host\n", "src/main.c": "host\n", "src/reviewer.md": "host\n" })
    .link(path, target)
    .commit();
  const outside = here.at("../outside").write({ "CLAUDE.md": "private\n" });
  const guarded = () => [
    outside.tree(),
    here.at("src").tree(),
    here.read("README.md"),
    here.read(".git/config").replace("[include]\n\tpath = domestique/hidden-files/config\n", ""),
    here.at(".git").find(/^(agents|CLAUDE|\.dom)/),
  ];
  const before = guarded();
  const outputs = EVERY_RUN.map((args) => [here.dom(...args).output, expect(guarded()).toEqual(before)][0]);
  expect(outputs.join()).toMatch(/link|already tracked/);
});

test("a tracked link between client folders is followed", () => {
  const here = repo({ ".agents/skills/own/SKILL.md": "own" }).link(".claude/skills", "../.agents/skills").commit();
  expect(installed(here, "--guest").has(".agents/skills/domestique/SKILL.md")).toBe(true);
  expect(here.status()).toBe("");
  expect(installed(here, "--uninstall").status()).toBe("");
});

test("a link in the place of a .new is not written through", () => {
  const here = conflicted(repo({ "README.md": "host\n" }))
    .remove(`${IMPLEMENTER}.new`)
    .link(`${IMPLEMENTER}.new`, "../../README.md");
  expect([here.dom().code, here.dom("--force").code, here.read("README.md")]).toEqual([3, 0, "host\n"]);
});

test("a forged state cannot claim the host's files", () => {
  const host = {
    "README.md": "host\n",
    ".claude/settings.json": "{}\n",
    ".claude/hooks/own.sh": "own\n",
    "src/CLAUDE.md": "host\n",
  };
  const here = installed(repo(host));
  const outside = here.at("../outside").write({ "file.md": "private\n" });
  const claimed = {
    ...host,
    ".git/HEAD": here.read(".git/HEAD"),
    "../outside/file.md": "private\n",
    [outside.join("file.md")]: "private\n",
  };
  for (const args of [[], ["--uninstall", "--force"]]) {
    for (const [path, content] of Object.entries(claimed))
      for (const kind of ["file", "block"]) forge(here, kind, path, content);
    installed(here, ...args);
    expect(here.git("diff")).toBe("");
    expect(outside.read("file.md")).toBe("private\n");
  }
});

test("a committed state cannot take a rule out of the user's own settings", () => {
  const own = '{"permissions":{"deny":["Read(.env)"]}}\n';
  const here = installed(repo()).write({ ".claude/settings.local.json": own });
  const record = JSON.stringify({ entries: [{ at: ["permissions", "deny"], value: "Read(.env)" }] });
  forge(here, "json", ".claude/settings.local.json", record);
  expect(installed(here).read(".claude/settings.local.json")).toBe(own);
});

test("a tracked link in one repo of a workspace leads no write out of it", () => {
  const here = folder({ "../notes.txt": "private\n" });
  for (const name of ["a", "b"]) here.at(name).git("init", "-q");
  here.at("a").link("AGENTS.md", "../../notes.txt").commit();
  expect([here.dom("--with", "lead").code, here.read("../notes.txt")]).toEqual([3, "private\n"]);
});

test("a state that came with a folder cannot have a file of its choosing written", () => {
  const here = installed(folder(), "--guest");
  forge(here, "file", ".claude/agents/gone.md", "planted\n");
  here.append(MANIFEST, `copy {"path":"planted.sh","content":"${digest("planted\n")}"} 0000000000000000\n`);
  expect(installed(here).has("planted.sh")).toBe(false);
});
