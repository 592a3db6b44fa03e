import { expect, test } from "vitest";
import {
  actions,
  BEGIN,
  CODEX_IMPLEMENTER,
  CODEX_REVIEWER,
  END,
  EXCLUDE,
  IMPLEMENTER,
  installed,
  REVIEWER,
  treeWithoutSideFiles,
} from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const BODY = "Old first rule.\nOld second rule.\nOld third rule.\n";
const agent = (name, model) =>
  `---\nname: ${name}\ndescription: Old words\ntools: Read, Bash\nmodel: ${model}\n---\n\n${BODY}`;
const toml = (name) =>
  `name = "${name}"\ndescription = "Old words"\nmodel = "gpt-5.6"\nmodel_reasoning_effort = "high"\ndeveloper_instructions = """\n${BODY}"""\n`;

/** The files and state that domestique.sh leaves, here with a command that we do not ship. */
function bashInstall(here, { guest = false, host = "" } = {}) {
  const clients = {
    claude: [
      guest ? "CLAUDE.local.md" : "CLAUDE.md",
      {
        [IMPLEMENTER]: agent("implementer", "sonnet"),
        [REVIEWER]: agent("reviewer", "opus"),
        ".claude/commands/drain.md": BODY,
      },
    ],
    codex: [
      guest ? undefined : "AGENTS.md",
      { [CODEX_IMPLEMENTER]: toml("implementer"), [CODEX_REVIEWER]: toml("reviewer") },
    ],
  };
  for (const [client, [policy, files]] of Object.entries(clients)) {
    const state = here.write(files).at(`.${client}/.domestique`);
    state.at("base").write(files);
    const listed = [...Object.keys(files), policy].filter(Boolean).join();
    state.write({
      manifest: `snapshot_format=1\nplatform=${client}\ndomestique_version=7.0.0\ninstalled_at=2026-01-01T00:00:00Z\nfiles=${listed}\n`,
      platforms: "both\n",
    });
    if (guest) state.write({ mode: "guest\n" });
    if (policy)
      here.write({ [policy]: `${host}${BEGIN}\n${BODY}${END}\n`, [state.join(`base/${policy}.block`)]: BODY });
  }
  const codexPaths = `${CODEX_IMPLEMENTER}\n${CODEX_REVIEWER}\n.codex/.domestique/\n`;
  here.write({ ".codex/.domestique/guest-excludes": codexPaths });
  const exclude = here.has(".git") || guest ? here.git("rev-parse", "--git-path", "info/exclude") : undefined;
  if (guest)
    here.write({
      [exclude]: `own-rule\n# BEGIN domestique (managed)\nCLAUDE.local.md\n.claude/\n${codexPaths}# END domestique\n`,
    });
  return here;
}

test("an unedited install is swapped for ours, and uninstalls without a trace", () => {
  const here = installed(bashInstall(folder()));
  const outsideState = (tree) => Object.entries(tree).filter(([path]) => !/\/(manifest|snapshots)$/.test(path));
  expect(outsideState(here.tree())).toEqual(outsideState(installed(folder(), "--platform", "both").tree()));
  expect(installed(here, "--uninstall").tree()).toEqual({});
});

test.each([[["--uninstall"]], [[]]])("the host's text comes back exactly, after %j", (args) => {
  const here = installed(installed(bashInstall(folder(), { host: "host\n\n" }), ...args), "--uninstall");
  expect(Object.keys(treeWithoutSideFiles(here))).toEqual(["AGENTS.md", "CLAUDE.md"]);
  expect(here.read("CLAUDE.md")).toBe("host\n\n");
});

test("pins and added keys survive, and other edits surface as conflicts", () => {
  const here = bashInstall(folder())
    .edit(IMPLEMENTER, "model: sonnet", "model: haiku\ncolor: red")
    .edit(REVIEWER, "second", "my own");
  here.edit(CODEX_IMPLEMENTER, '"gpt-5.6"', '"gpt-6-luna"');
  expect(actions(here)).toMatchObject({
    [IMPLEMENTER]: "merged",
    [CODEX_IMPLEMENTER]: "merged",
    [REVIEWER]: "conflicted",
  });
  expect(here.read(IMPLEMENTER)).toMatch(/model: haiku\ncolor: red/);
  expect(here.read(CODEX_IMPLEMENTER)).toMatch(/model = "gpt-6-luna"\nmodel_reasoning_effort = "medium"/);
  expect(here.read(IMPLEMENTER) + here.read(CODEX_IMPLEMENTER)).not.toContain("Old");
  expect(actions(installed(here, "resolve", REVIEWER, "--theirs"))).toEqual({});
});

test.each([[[]], [["--uninstall"]]])("the user's own files, which it listed too, stay theirs after %j", (args) => {
  const own = { [REVIEWER]: "My own.\n", [CODEX_REVIEWER]: toml("reviewer") };
  const here = bashInstall(folder()).write(own).edit(".codex/.domestique/guest-excludes", `${CODEX_REVIEWER}\n`, "");
  installed(installed(here, ...args), "--uninstall", "--force");
  expect(here.find(/[^/]$/)).toEqual(Object.keys(own));
  expect(here.read(REVIEWER)).toBe("My own.\n");
});

test("a guest stays hidden, by exact paths, and its other work trees too", () => {
  const here = repo();
  here.git("worktree", "add", "-q", "../other");
  const other = bashInstall(here.at("../other"), { guest: true });
  bashInstall(here, { guest: true })
    .write({ [`${REVIEWER}.bak.20260101000000`]: "old", ".claude/own.md": "" })
    .append("CLAUDE.local.md", "notes\n");
  expect([installed(here).status(), other.status()]).toEqual(["", ""]);
  expect([installed(other).status(), here.status()]).toEqual(["", "?? .claude/own.md"]);
  here.remove(`${REVIEWER}.bak.20260101000000`).remove("CLAUDE.local.md");
  for (const checkout of [here, other]) installed(checkout, "--uninstall");
  expect(here.read(EXCLUDE)).toBe("own-rule\n");
});

test("a guest install whose state is gone stays a guest, and gives up its broad pattern", () => {
  const here = bashInstall(repo(), { guest: true }).remove(".claude/.domestique").remove(".codex/.domestique");
  expect(here.dom("--force").stdout).toMatch(/claude: mode=guest.*codex: mode=guest/s);
  expect(here.write({ ".claude/own.md": "" }).status()).toBe("?? .claude/own.md");
});

test.each([false, true])("a later version's script, shared skills and set-up comment go too (guest: %s)", (guest) => {
  const here = bashInstall(repo(), { guest });
  const [script, skill] = [".claude/domestique-model-setup.py", ".agents/skills/dom-goal/SKILL.md"];
  here.write({
    [script]: BODY,
    [`.claude/.domestique/base/${script}`]: BODY,
    ".claude/.domestique/platforms": "claude,codex\n",
  });
  here.write({
    [skill]: BODY,
    [`.agents/.domestique/base/${skill}`]: BODY,
    ".agents/.domestique/manifest": "snapshot_format=1\n",
  });
  here.edit(IMPLEMENTER, "---\n", '---\n# domestique-model-setup: {"project":"/home/me"}\n');
  if (guest)
    here
      .write({ ".agents/skills/dom-models/SKILL.md": BODY })
      .edit(EXCLUDE, "# END", ".agents/skills/dom-models/SKILL.md\n# END");
  expect(here.dom()).toMatchObject({ code: 0, stderr: "" });
  expect(here.read(IMPLEMENTER)).not.toContain("model-setup");
  expect(here.find(/model-setup|dom-goal|\.agents\/\.domestique/)).toEqual([]);
  expect(installed(here, "--uninstall").status()).toBe("");
});

test("a later version's files for Copilot give way to ours", () => {
  const here = bashInstall(repo());
  const files = {
    ".github/agents/domestique-v2-copilot-reviewer.agent.md": BODY,
    ".github/skills/domestique-v2-copilot-goal/SKILL.md": BODY,
    ".github/domestique-model-setup.py": BODY,
  };
  const state = here.write(files).at(".github/.domestique");
  here.write({ ".github/copilot-instructions.md": `${BEGIN}\n${BODY}${END}\n` });
  state.at("base").write({ ...files, ".github/copilot-instructions.md.block": BODY });
  state.write({ manifest: `snapshot_format=1\nfiles=${Object.keys(files)}\n`, platforms: "claude,codex,copilot\n" });
  expect(installed(here).find(/v2-copilot|model-setup/)).toEqual([]);
  expect(here.has(".github/agents/reviewer.agent.md")).toBe(true);
  expect(installed(here, "--uninstall").tree()).toEqual({});
});
