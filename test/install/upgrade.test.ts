import { statSync } from "node:fs";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import {
  actions,
  appendToBlock,
  BEGIN,
  CODEX_IMPLEMENTER,
  CODEX_REVIEWER,
  IMPLEMENTER,
  installed,
  packsOf,
  prependToBody,
  REVIEWER,
  SIDE_FILE,
  stampVersion,
  upstream,
} from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

describe("install", () => {
  test("defaults to Claude, with four files of state", () => {
    const here = installed(folder());
    for (const path of [IMPLEMENTER, REVIEWER, ".claude/commands/decompose.md", ".claude/commands/goal.md"]) {
      expect(here.has(path), path).toBe(true);
    }
    expect(here.read("CLAUDE.md", "latin1").length).toBeLessThanOrEqual(2100);
    expect(Object.keys(here.at(".claude/.domestique").tree()).sort()).toEqual([
      ".gitattributes",
      ".gitignore",
      "manifest",
      "snapshots",
    ]);
    expect(here.find(/codex|^\.agents|AGENTS/)).toEqual([]);
    expect(here.at(here.home).tree()).toEqual({});
  });

  test("for Codex has pinned agents and skills, and no word of Claude", () => {
    const here = folder();
    expect(here.dom("--platform", "codex").stdout).toContain("platforms=codex");
    expect(here.read("AGENTS.md")).toContain(BEGIN);
    expect(parse(here.read(CODEX_IMPLEMENTER))).toMatchObject({
      name: "implementer",
      model: "gpt-6.1-terra",
      model_reasoning_effort: "medium",
    });
    expect(parse(here.read(CODEX_REVIEWER))).toMatchObject({
      model: "gpt-6.2-sol",
      model_reasoning_effort: "high",
      sandbox_mode: "workspace-write",
    });
    for (const skill of ["domestique", "domestique-decompose", "domestique-goal"]) {
      expect(here.read(`.agents/skills/${skill}/SKILL.md`)).toMatch(
        new RegExp(`^---\nname: ${skill}\ndescription: .+`),
      );
    }
    expect(here.read(".agents/skills/domestique/SKILL.md")).toMatch(/fingerprint/i);
    expect(here.read(".agents/skills/domestique-goal/agents/openai.yaml")).toContain(
      "allow_implicit_invocation: false",
    );
    expect(JSON.stringify(here.tree())).not.toMatch(/claude|sonnet|opus/i);
  });

  test("remembers its clients, and restores a deleted file", () => {
    const here = installed(folder(), "--platform", "codex").remove(CODEX_REVIEWER);
    expect(actions(here)).toEqual({ [CODEX_REVIEWER]: "created" });
    expect(here.dom("--platform", "claude").stdout).toContain("platforms=both");
    expect(packsOf(here)).toEqual({ claude: ["loop"], codex: ["loop"] });
  });

  test.each([[[]], [["--guest"]]])("again writes nothing, and starts git only for a guest %j", (flags) => {
    const here = installed(repo({ "CLAUDE.md": "mine\n" }), "--platform", "both", ...flags).append(REVIEWER, "mine\n");
    // A guest keeps a copy of the edit.
    if (flags.length > 0) installed(here);
    else here.program("git", "exit 9");
    const stamps = () =>
      [".", ".git"].flatMap((top) =>
        here
          .at(top)
          .find(/./)
          .map((path) => statSync(here.at(top).join(path)).mtimeMs),
      );
    const before = stamps();
    const { code, stdout } = here.dom(...flags);
    expect(code).toBe(0);
    expect(stamps()).toEqual(before);
    expect(stdout).toContain("Skipped:");
    expect(stdout).not.toMatch(/Created|Updated|Merged|Conflicted/);
  });

  test("writes the same state on any machine", () => {
    const [one, other] = [installed(repo(), "--platform", "both"), installed(folder(), "--platform", "both")];
    expect(one.tree()).toEqual(other.tree());
  });

  test("into the home directory is refused", () => {
    const here = folder();
    expect(here.dom(here.home)).toMatchObject({ code: 1, stderr: expect.stringContaining("--global") });
    expect(here.at(here.home).tree()).toEqual({});
  });
});

describe("upgrade", () => {
  test("swaps an unedited file, after a dry run that does not", () => {
    const here = installed(folder());
    upstream(here).append("roles/implementer.md", "new line\n");
    const before = here.tree();
    expect(here.dom("--dry-run").stdout).toContain("dry run");
    expect(here.tree()).toEqual(before);
    expect(actions(here)).toEqual({ [IMPLEMENTER]: "updated" });
    expect(here.read(IMPLEMENTER)).toContain("new line");
    expect(actions(here)).toEqual({});
  });

  test("merges edits to a file and a block, and keeps the notes around it", () => {
    const here = installed(folder()).append("CLAUDE.md", "my notes\n");
    for (const path of [IMPLEMENTER, "CLAUDE.md"]) prependToBody(here, path, "mine");
    upstream(here).append("roles/implementer.md", "theirs\n").append("policy.md", "theirs\n");
    expect(actions(here)).toMatchObject({ [IMPLEMENTER]: "merged", "CLAUDE.md": "merged" });
    expect(here.read(IMPLEMENTER)).toMatch(/mine.*theirs/s);
    expect(here.read("CLAUDE.md")).toMatch(/mine.*theirs.*my notes/s);
    expect(here.find(/\.new$/)).toEqual([]);
  });

  test("keeps a pin and a tool next to a new description", () => {
    const here = installed(folder(), "--platform", "both");
    here.edit(IMPLEMENTER, "model: sonnet", "model: haiku").edit(IMPLEMENTER, "Grep", "Grep, WebFetch");
    here.edit(CODEX_IMPLEMENTER, "gpt-6.1-terra", "gpt-6-luna");
    upstream(here).edit("roles/implementer.md", /description: .*/, "description: New words");
    installed(here);
    expect(here.read(IMPLEMENTER)).toMatch(/description: New words\ntools: .*WebFetch\nmodel: haiku/);
    expect(parse(here.read(CODEX_IMPLEMENTER))).toMatchObject({ description: "New words", model: "gpt-6-luna" });
  });

  test.each([[[]], [["--force"]]])("removes what is no longer shipped, keeping edits %j", (flags) => {
    const here = folder();
    const workflow = "---\ndescription: Old\n---\n\nOld text.\n";
    upstream(here).write({ "workflows/edited.md": workflow, "workflows/plain.md": workflow });
    installed(here).append(".claude/commands/edited.md", "mine\n");
    upstream(here).remove("workflows/edited.md").remove("workflows/plain.md");
    expect(actions(here, ...flags)).toEqual({
      ".claude/commands/edited.md": "kept",
      ".claude/commands/plain.md": "removed",
    });
    expect(here.find(/edited|plain/).map((path) => here.read(path))).toEqual([expect.stringContaining("mine")]);
  });

  test("--force takes the templates, and every backup survives", () => {
    const here = installed(folder({ "CLAUDE.md": "# Mine\n" }));
    for (const edit of ["first edit", "second edit"]) {
      appendToBlock(here, "CLAUDE.md", edit).append(REVIEWER, `${edit}\n`);
      expect(installed(here, "--force").read("CLAUDE.md") + here.read(REVIEWER)).not.toContain(edit);
    }
    const backups = here.find(SIDE_FILE).map((path) => here.read(path));
    expect(backups.map((text) => /\w+ edit$/m.exec(text)?.[0]).sort()).toEqual([
      "first edit",
      "first edit",
      "second edit",
      "second edit",
    ]);
    expect(here.read("CLAUDE.md")).toMatch(/^# Mine\n/);
  });

  test("refuses state in a newer format, untouched", () => {
    const here = installed(folder()).edit(".claude/.domestique/manifest", /format=\d+/, "format=99");
    const before = here.tree();
    for (const flags of [[], ["--force"], ["--uninstall"]])
      expect(here.dom(...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining("newer") });
    expect(here.tree()).toEqual(before);
  });

  test("an older release shows status and sets up git hooks, and goes back only when told to", () => {
    const here = repo();
    upstream(here).append("roles/reviewer.md", "newer\n");
    stampVersion(prependToBody(installed(here), REVIEWER, "mine"), "99.0.0").append(
      ".claude/.domestique/manifest",
      ['pack "from-the-future"', 'pack "release-gate"'].map((line) => `${line} 0000000000000000\n`).join(""),
    );
    here.env.DOMESTIQUE_TEMPLATES = "";
    const before = here.tree();
    const status = here.dom("status");
    expect(status).toMatchObject({ code: 0, stdout: expect.stringMatching(/edited +.*reviewer/) });
    expect(status.stderr).toContain("99.0.0");
    for (const flags of [[], ["--check"], ["--with", "guard"]])
      expect(here.dom(...flags)).toMatchObject({ code: 1, stderr: expect.stringContaining("--downgrade") });
    expect(here.tree()).toEqual(before);
    expect(here.has(".git/hooks/pre-push")).toBe(true);

    here.edit(".claude/.domestique/manifest", /pack "from-the-future".*\n/, "");
    expect(installed(here, "--downgrade").read(REVIEWER)).not.toMatch(/^newer$/m);
    expect(here.read(REVIEWER)).toMatch(/^mine$/m);
  });
});

describe("with the state gone", () => {
  test("edits are adopted as they are, and later changes merge into them", () => {
    const here = installed(folder()).remove(".claude/.domestique").edit(IMPLEMENTER, "Grep", "Grep, WebFetch");
    prependToBody(here, "CLAUDE.md", "mine").append("CLAUDE.md", "my notes\n");
    const before = here.tree();
    expect(actions(here)).toEqual({ [IMPLEMENTER]: "adopted", "CLAUDE.md": "adopted" });
    expect(here.tree()).toMatchObject(before);
    expect(here.find(SIDE_FILE)).toEqual([]);

    upstream(here).append("roles/implementer.md", "theirs\n").append("policy.md", "theirs\n");
    expect(installed(here).read(IMPLEMENTER)).toMatch(/WebFetch.*theirs/s);
    expect(here.read("CLAUDE.md")).toMatch(/mine.*theirs.*my notes/s);
  });

  test("a stale line that upstream changes again is a conflict, and the file stays", () => {
    const here = folder();
    upstream(here).append("roles/implementer.md", "version one\n");
    prependToBody(installed(here), IMPLEMENTER, "mine").remove(".claude/.domestique");
    upstream(here).edit("roles/implementer.md", "version one", "version two");
    const adopted = installed(here).read(IMPLEMENTER);
    upstream(here).edit("roles/implementer.md", "version two", "version three");
    expect(here.dom().code).toBe(3);
    expect(here.read(IMPLEMENTER)).toBe(adopted);
    expect(here.read(`${IMPLEMENTER}.new`)).toContain("version three");
  });
});

describe("previews", () => {
  test("--check passes on a fresh clone, and fails when a change is pending", () => {
    const origin = installed(repo(), "--platform", "both").commit();
    origin.git("clone", "-q", ".", "../clone");
    const clone = origin.at("../clone");
    expect(clone.dom("--check").code).toBe(0);
    upstream(clone).append("workflows/goal.md", "new line\n");
    expect(clone.dom("--check").code).toBe(5);
    expect(clone.status()).toBe("");
    expect(clone.has(".git/domestique")).toBe(false);
  });

  test("--diff is a patch that does what the run does", () => {
    const here = repo({ "CLAUDE.md": "no final newline" });
    const { diff, changes } = here.dom("--dry-run", "--diff", "--json").json;
    expect(changes).toContainEqual(expect.objectContaining({ path: "CLAUDE.md", action: "updated" }));
    expect(here.run("git", ["apply"], { input: `${diff}\n` }).code).toBe(0);
    expect(installed(folder({ "CLAUDE.md": "no final newline" })).tree()).toMatchObject(here.tree());
  });

  test("colour is for terminals, unless NO_COLOR is set", () => {
    const here = folder();
    const onTerminal = (env) => here.run("script", ["-qec", "domestique --dry-run", "/dev/null"], { env }).stdout;
    expect(onTerminal({ TERM: "xterm" })).toContain("\x1b[32mCreated:");
    expect(onTerminal({ TERM: "xterm", NO_COLOR: "1" }) + here.dom("--dry-run").output).not.toContain("\x1b");
  });
});
