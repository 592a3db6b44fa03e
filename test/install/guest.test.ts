import { renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  actions,
  appendToBlock,
  BEGIN,
  CODEX_IMPLEMENTER,
  conflicted,
  END,
  EXCLUDE,
  IMPLEMENTER,
  installed,
  prependToBody,
  REVIEWER,
  treeWithoutSideFiles,
  upstream,
} from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const modes = (here) => here.dom("status", "--json").json.clients.map(({ id, mode }) => `${id} ${mode}`);
const guest = (here, platform = "both") => installed(here, "--guest", "--platform", platform);

describe("a guest install", () => {
  test("is hidden by exact paths, and leaves no byte behind", () => {
    const here = repo({ "CLAUDE.md": "host\n", "AGENTS.md": "host\n", "AGENTS.override.md": "host\n" }).write({
      [EXCLUDE]: "own-rule",
    });
    const before = here.tree();
    expect(here.dom("--guest", "--platform", "both").stdout).toMatch(/skills-only.*\$domestique/s);
    expect(here.status()).toBe("");
    expect(here.read("CLAUDE.local.md")).toMatch(/BEGIN.*guest/s);
    expect(here.find(/\.domestique/)).toEqual([]);
    expect(here.read(EXCLUDE)).not.toMatch(/^\/\..*\*|beads|^\/?\.(claude|codex|agents)\/$/m);
    expect(installed(here, "--uninstall").tree()).toEqual(before);
    expect(here.read(EXCLUDE)).toBe("own-rule");
  });

  test("hides nothing of the host's, before or after", () => {
    const own = {
      [CODEX_IMPLEMENTER]: "own\n",
      ".beads/db": "",
      "notes.new": "",
      ".agents/x": "",
      "CLAUDE.local.md": "own\n",
    };
    const here = repo().write(own);
    const [status, tree] = [here.status(), here.tree()];
    for (const args of [["--guest", "--platform", "both"], [], ["--uninstall", "--platform", "claude"]]) {
      expect(installed(here, ...args).status()).toBe(status);
    }
    expect(here.write({ ".codex/agents/new.toml": "" }).status()).toContain("new.toml");
    expect(installed(here.remove(".codex/agents/new.toml"), "--no-guest").read(EXCLUDE)).not.toContain(".codex");
    expect(installed(here, "--uninstall").tree()).toEqual(tree);
    expect(here.read(EXCLUDE)).not.toContain("domestique");
  });

  test("in a dry run writes nothing", () => {
    const here = repo();
    const before = here.at(".git").tree();
    expect(installed(here, "--guest", "--dry-run").tree()).toEqual({});
    expect(here.at(".git").tree()).toEqual(before);
  });

  test("outside git installs with a warning", () => {
    const here = folder();
    expect(here.dom("--guest")).toMatchObject({ code: 0, stderr: expect.stringContaining("git repository") });
    expect([here.has(IMPLEMENTER), here.has(".git")]).toEqual([true, false]);
  });

  test("upgrades, conflicts and backups stay hidden", () => {
    const here = conflicted(repo(), "--guest").append("CLAUDE.local.md", "my note\n");
    upstream(here).append("policy.md", "new line\n");
    expect(actions(here)["CLAUDE.local.md"]).toBe("merged");
    expect(here.read("CLAUDE.local.md")).toMatch(/new line.*my note/s);
    expect(here.status()).toBe("");
    installed(appendToBlock(here, "CLAUDE.local.md", "mine"), "--force");
    expect(here.find(/\.bak\./)).toHaveLength(2);
    expect([here.status(), actions(here)]).toEqual(["", {}]);
  });

  test("is refused where a .gitignore would show it, or the exclude block is broken", () => {
    const shown = repo({ ".gitignore": ".claude/*\n!.claude/agents/\n!.claude/agents/**\n" });
    expect(shown.dom("--guest")).toMatchObject({ code: 1, stderr: expect.stringContaining(".gitignore:3") });
    const broken = repo().write({ [EXCLUDE]: "# BEGIN domestique (managed)\nown-rule\n" });
    expect(broken.dom("--guest").code).toBe(3);
    expect([shown.status(), broken.status()]).toEqual(["", ""]);
  });
});

describe("the mode", () => {
  test("sticks, and passes to a second client", () => {
    const here = guest(repo(), "claude");
    expect(here.dom("--dry-run").stdout).toContain("staying in guest mode");
    expect(installed(here, "--platform", "codex").status()).toBe("");
    expect(modes(here)).toEqual(["claude guest", "codex guest"]);
  });

  test("of one client does not change the other's committed files", () => {
    const here = guest(installed(repo()).commit(), "codex");
    expect(here.status()).toBe("");
    expect(modes(here)).toEqual(["claude normal", "codex guest"]);
    expect(installed(here, "--uninstall", "--platform", "codex").status()).toBe("");
  });

  test("ends with --no-guest, which moves the policy with its edits and leaves the notes", () => {
    const here = prependToBody(guest(repo(), "claude"), "CLAUDE.local.md", "my rule").append(
      "CLAUDE.local.md",
      "my note\n",
    );
    expect(here.dom("--no-guest", "--dry-run").stdout).toContain("remove mode marker");
    expect(modes(here)).toEqual(["claude guest"]);
    expect(here.dom("--no-guest").stdout).toContain("converting guest install");
    expect(here.read("CLAUDE.md")).toContain("my rule");
    expect(here.read("CLAUDE.md")).not.toContain("guest");
    expect(here.read("CLAUDE.local.md")).toBe("my note\n");
    expect(here.status()).not.toContain("CLAUDE.local.md");
    expect(modes(here)).toEqual(["claude normal"]);
  });

  test("can go from normal to guest and back, across a release", () => {
    const here = guest(installed(repo()), "claude");
    expect(here.status()).toBe("");
    upstream(here).append("policy.md", "new line\n");
    expect(actions(here, "--no-guest")["CLAUDE.md"]).toBe("merged");
    expect(here.read("CLAUDE.md")).toContain("new line");
    expect(installed(guest(here), "--uninstall").tree()).toEqual({});
  });

  test("a scoped uninstall keeps the other client hidden", () => {
    const here = installed(guest(repo()), "--uninstall", "--platform", "codex");
    expect(here.status()).toBe("");
    expect(modes(here)).toEqual(["claude guest"]);
    expect(here.read(EXCLUDE)).toBe(guest(repo(), "claude").read(EXCLUDE));
  });

  test("a file whose markers are refused stays hidden", () => {
    const here = guest(repo(), "claude").edit("CLAUDE.local.md", END, "");
    expect([here.dom("--uninstall").code, here.has(".claude"), here.status()]).toEqual([3, false, ""]);
    installed(here.append("CLAUDE.local.md", `${END}\n`), "--uninstall");
    expect([here.tree(), here.read(EXCLUDE).includes("domestique")]).toEqual([{}, false]);
  });
});

describe("tracked files", () => {
  test("are reported and never changed, even by --force", () => {
    const here = repo({
      "CLAUDE.local.md": "host\n",
      [REVIEWER]: installed(folder()).append(REVIEWER, "host\n").read(REVIEWER),
    });
    const { code, stderr } = here.dom("--guest", "--force");
    expect([code, stderr.match(/already tracked/g).length, here.status()]).toEqual([0, 2, ""]);
    expect(here.read(".claude/rules/domestique.md")).toContain(BEGIN);
    expect(actions(here)).toEqual({});
    expect(installed(here, "--uninstall", "--force").status()).toBe("");
  });

  test("of a team's install stay, through a guest's upgrade and uninstall", () => {
    const here = installed(repo(), "--platform", "both").commit();
    const before = here.tree();
    upstream(here).append("roles/reviewer.md", "new line\n");
    for (const args of [["--guest"], ["--force"], []]) expect(installed(here, ...args).status()).toBe("");
    expect(here.has("CLAUDE.local.md")).toBe(false);
    expect(installed(here, "--uninstall", "--force").tree()).toEqual(before);
  });
});

describe("one exclude file", () => {
  test("serves several work trees", () => {
    const main = repo();
    for (const name of ["one", "two"]) main.git("worktree", "add", "-q", `../${name}`);
    const [one, two] = [guest(main.at("../one")), guest(main.at("../two"), "codex")];
    expect(main.read(EXCLUDE)).toContain("/CLAUDE.local.md");
    installed(main, "--uninstall");
    expect([one.status(), two.status()]).toEqual(["", ""]);
    installed(two, "--uninstall");
    expect([one.status(), two.tree()]).toEqual(["", {}]);
    expect(installed(one, "--uninstall").at(main.path).read(EXCLUDE)).not.toContain("domestique");
  });

  test("serves subdirectories of any name, and hides no other package's files", () => {
    const here = repo().write({ [`ab/${REVIEWER}`]: "own\n" });
    const status = here.status();
    const packages = ["a*", "[x] é #!", ":(top)"].map((name) => guest(here.at(name)));
    expect(here.status()).toBe(status);
    installed(packages[0], "--uninstall");
    expect(here.status()).toBe(status);
  });

  test("drops the section of a folder that has moved", () => {
    const here = repo();
    guest(here.at("old"));
    renameSync(here.join("old"), here.join("new"));
    installed(installed(here.at("new")), "--uninstall");
    expect(here.read(EXCLUDE)).not.toContain("domestique");
  });

  test("is the submodule's own", () => {
    const outer = repo();
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repo().path, "inner");
    const inner = guest(outer.commit().at("inner"));
    expect([inner.status(), outer.status(), inner.has(IMPLEMENTER)]).toEqual(["", "", true]);
  });

  test("keeps the user's rules when its END line is gone", () => {
    const here = guest(repo()).edit(EXCLUDE, "# END domestique\n", "own-rule\n");
    const before = here.read(EXCLUDE);
    expect([here.dom("--uninstall").code, here.read(EXCLUDE), here.tree()]).toEqual([3, before, {}]);
  });
});

describe("beside a normal install", () => {
  test("a guest's runs leave the team's other client alone, unless they name it", () => {
    const here = installed(repo(), "--platform", "codex").commit();
    upstream(here).append("roles/reviewer.md", "new line\n");
    for (const args of [["--guest", "--platform", "claude"], ["--force"]]) {
      expect(installed(here, ...args).status()).toBe("");
    }
    expect(installed(here, "--platform", "codex").status()).toContain(" M .codex/agents/reviewer.toml");
  });

  test("turning guest takes uncommitted entries out of tracked files, and hides the rest", () => {
    const here = repo({ "CLAUDE.md": "host\n", ".claude/settings.json": "{}\n" });
    const before = here.tree();
    expect(guest(installed(here, "--platform", "both", "--with", "guard")).status()).toBe("");
    expect(treeWithoutSideFiles(installed(here, "--uninstall"))).toEqual(before);
  });

  test("a guest's own policy goes when the team commits an install", () => {
    const here = repo();
    here.git("clone", "-q", ".", "../team");
    installed(here.at("../team")).commit();
    installed(here, "--guest", "--with", "lead").git("pull", "-q", "../team", "main");
    expect([installed(here).has("CLAUDE.local.md"), here.status()]).toEqual([false, ""]);
    expect(installed(here, "--uninstall").status()).toBe("");
  });

  test("in another work tree, the user hears that its files are hidden too", () => {
    const here = repo();
    here.git("worktree", "add", "-q", "../other");
    guest(here.at("../other"), "claude");
    expect(here.dom("--no-guest").stderr).toContain("another work tree hides these files");
    expect(modes(here)).toEqual(["claude normal"]);
    expect(modes(here.at("../other"))).toEqual(["claude guest"]);
  });
});

test("a guest's backups stay hidden until they are deleted", () => {
  const here = repo({ ".gitignore": "CLAUDE.local.md\n" }).write({ "CLAUDE.local.md": "private\n" });
  installed(appendToBlock(guest(here), "CLAUDE.local.md", "mine"), "--uninstall");
  expect(here.status()).toBe("");
  installed(here.remove(here.find(/\.bak\./)[0]), "--uninstall");
  expect(here.read(EXCLUDE)).not.toContain("domestique");
});

test("a guest is refused where the client's folder is a submodule", () => {
  const here = repo();
  here.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repo({ a: "" }).path, ".claude");
  expect([here.commit().dom("--guest").code, here.status()]).toEqual([1, ""]);
});
