// A guest install belongs to the clone, whatever git does to the work tree.
import { describe, expect, test } from "vitest";
import {
  actions,
  EXCLUDE,
  IMPLEMENTER,
  installed,
  packsOf,
  prependToBody,
  REVIEWER,
  SIDE_FILE,
  upstream,
} from "../support/install.ts";
import { repo } from "../support/sandbox.ts";

const ROUTES = ".claude/.domestique/models.json";
const JOURNAL = "sessions/2027-01-02-1000-work.md";

/** A guest with a pack, a route, and edits that a run has seen. */
function guest(here = repo()) {
  installed(installed(here, "--guest", "--with", "guard"), "models", "set", "claude.implementer", "haiku");
  prependToBody(prependToBody(here, REVIEWER, "My check."), "CLAUDE.local.md", "My rule.");
  return installed(here.append("CLAUDE.local.md", "My note.\n"));
}

function expectSameGuest(here) {
  expect(here.status()).toBe("");
  expect(packsOf(here)).toEqual({ claude: ["guard", "loop"] });
  expect(here.read(REVIEWER)).toContain("My check.");
  expect(here.read(IMPLEMENTER)).toContain("model: haiku");
  expect(here.read("CLAUDE.local.md")).toMatch(/My rule\..*My note\./s);
  expect(actions(here)).toEqual({});
}

function worktreeOf(here) {
  here.git("worktree", "add", "-q", "../other");
  return here.at("../other");
}

test("after git clean, a bare run brings everything back", () => {
  const here = guest();
  const before = here.tree();
  here.git("clean", "-fdxq");
  expectSameGuest(installed(here));
  expect(here.tree()).toEqual(before);
});

test("what was cleaned away is upgraded as it comes back, and --force resets it for good", () => {
  const here = guest();
  here.git("clean", "-fdxq");
  upstream(here, { all: true }).append("roles/reviewer.md", "Newer.\n");
  expect(installed(here).read(REVIEWER)).toMatch(/My check\..*Newer\./s);
  installed(here, "--force", REVIEWER).git("clean", "-fdxq");
  expect(installed(here).read(REVIEWER)).not.toContain("My check.");
});

describe("a branch that tracks a file of the same name", () => {
  function withBranch() {
    const here = repo();
    here.git("switch", "-qc", "theirs");
    here
      .write({ [REVIEWER]: "Theirs.\n" })
      .commit()
      .git("switch", "-q", "main");
    guest(here).git("switch", "-q", "theirs");
    return here;
  }

  test("takes no edit with it", () => {
    const here = withBranch();
    here.git("switch", "-q", "main");
    expectSameGuest(installed(here));
  });

  test("gets the edit as a hidden backup, once, and gives it back later", () => {
    const here = withBranch();
    expect(here.dom().stderr).toContain("has written over your edits");
    expect(here.find(SIDE_FILE).map((path) => here.read(path))).toEqual([expect.stringContaining("My check.")]);
    expect(here.dom().stderr).not.toContain("written over");
    expect(here.status()).toBe("");
    here.git("switch", "-q", "main");
    expectSameGuest(installed(here));
  });
});

test("when the team adopts domestique, the guest's edits are kept, and stay hidden", () => {
  const here = repo();
  here.git("clone", "-q", ".", "../team");
  installed(here.at("../team")).commit();
  guest(here).git("pull", "-q", "../team", "main");
  expect(installed(here).status()).toBe("");
  for (const text of ["My check.", "My rule.", "My note."]) expect(JSON.stringify(here.tree())).toContain(text);
  expect(actions(here)).toEqual({});
});

describe("a new work tree", () => {
  test("gives the same answers before it has any files", () => {
    const other = worktreeOf(guest());
    expect(other.dom("status", "--json").json.clients).toMatchObject([
      {
        mode: "guest",
        packs: ["guard", "loop"],
        pins: [{ role: "implementer", model: "haiku" }, { role: "reviewer" }],
      },
    ]);
    expect(other.dom("models").stdout).toMatch(/implementer +haiku/);
  });

  test("gets the same guest, even with edits that no run has seen", () => {
    const here = guest().append(IMPLEMENTER, "Unseen.\n");
    const other = installed(worktreeOf(here));
    expectSameGuest(other);
    expect(other.read(IMPLEMENTER)).toContain("Unseen.");
  });

  test("owns the edited files that it was given: they are upgraded, and come back after git clean", () => {
    const here = guest();
    upstream(here, { all: true }).append("roles/reviewer.md", "Newer.\n");
    const other = installed(worktreeOf(here));
    other.git("clean", "-fdxq");
    expect(installed(other).read(REVIEWER)).toMatch(/My check\..*Newer\./s);
  });

  test("shares packs and routes with the main one", () => {
    const here = guest();
    const other = installed(worktreeOf(here), "--with", "journal");
    installed(other.edit(ROUTES, "haiku", "fable"));
    expect(packsOf(installed(here))).toEqual({ claude: ["guard", "journal", "loop"] });
    expect(here.read(IMPLEMENTER)).toContain("model: fable");
  });

  test("leaves its own edits to the clone when it is removed", () => {
    const here = guest();
    installed(installed(worktreeOf(here)).append(IMPLEMENTER, "Made there.\n"));
    here.git("worktree", "remove", "../other");
    expect(here.dom().stderr).toContain("the work tree other, which is gone");
    expect(here.find(SIDE_FILE).map((path) => here.read(path))).toEqual([expect.stringContaining("Made there.")]);
    expectSameGuest(here);
  });

  test("is uninstalled by itself, and the last one ends the guest install", () => {
    const here = installed(repo(), "--guest");
    const other = installed(worktreeOf(here));
    expect(here.dom("uninstall").stdout).toContain("still in these work trees: other");
    expect(installed(other, "uninstall").tree()).toEqual({});
    expect(here.dom("status", "--json").json.installed).toBe(false);
    expect(here.read(EXCLUDE)).not.toContain("domestique");
  });
});

test("a bare run in a subfolder is the same guest, and an install that is named there is a guest too", () => {
  const here = guest();
  here.git("clean", "-fdxq");
  expect(installed(here.at("src")).tree()).toEqual({});
  expectSameGuest(here);
  expect(installed(here, "./src").status()).toBe("");
});

test("a folder that is moved takes its guest along", () => {
  const here = repo();
  installed(here.at("old"), "--guest", "--platform", "both", "--with", "journal").append(REVIEWER, "Mine.\n");
  here.run("mv", ["old", "new"]);
  const packs = ["journal", "loop"];
  expect(packsOf(installed(here.at("new")))).toEqual({ claude: packs, codex: packs });
  expect(here.status()).toBe("");
});

test.each([[["--uninstall"]], [["--without", "journal"]]])("what %j leaves behind stays hidden", (args) => {
  const here = installed(guest(), "--with", "journal").write({ [JOURNAL]: "Private.\n" });
  expect(installed(here, ...args).status()).toBe("");
  expect(here.read(JOURNAL)).toBe("Private.\n");
});

test("a file of the host's that matches a guest's pattern stays visible", () => {
  const here = repo().write({ [JOURNAL]: "The host's.\n" });
  const status = here.status();
  installed(here, "--guest", "--with", "journal").write({ [JOURNAL.replace("work", "mine")]: "Private.\n" });
  expect(installed(here).status()).toBe(status);
  expect(installed(here, "--uninstall").status()).toBe(status);
});

test("a guest for one client does not hide the journals of the team's other client", () => {
  const here = installed(installed(repo(), "--with", "journal").commit(), "--platform", "codex", "--guest");
  expect(here.dom().stderr).toBe("");
  expect(here.write({ [JOURNAL]: "The team's.\n" }).status()).toBe(`?? ${JOURNAL}`);
});

test.each(["claude", "codex"])("a guest for %s cannot uninstall the team's files by repeating itself", (platform) => {
  const here = installed(installed(repo()).commit(), "--guest", "--platform", platform);
  for (let time = 0; time < 3; time++) expect(installed(here, "--uninstall").status()).toBe("");
  expect(installed(installed(here, "--no-guest"), "--uninstall").has(REVIEWER)).toBe(false);
});

test("a rule that comes later and shows a guest's files fails the run and the check", () => {
  const here = guest().write({ ".gitignore": "!.claude/agents/*.md\n" });
  for (const args of [[], ["--check"]])
    expect(here.dom(...args)).toMatchObject({ code: 3, stdout: expect.stringContaining(".gitignore:1") });
});

test("turning guest moves the policy with its edits, in one run", () => {
  const here = prependToBody(installed(repo({ "CLAUDE.md": "host\n" })), "CLAUDE.md", "My rule.");
  expect(installed(here, "--guest").read("CLAUDE.local.md")).toContain("My rule.");
  expect(here.status()).toBe("");
  expect(here.find(SIDE_FILE)).toEqual([]);
});

test("edits to the block in an ignored file of the user's own come back too", () => {
  const here = repo({ ".gitignore": "CLAUDE.local.md\n" }).write({ "CLAUDE.local.md": "Before us.\n" });
  const before = installed(prependToBody(installed(here, "--guest"), "CLAUDE.local.md", "My rule.")).tree();
  here.git("clean", "-fdxq");
  expect(installed(here).tree()).toEqual(before);
});

test("a guest's folder that was deleted does not make the install above it a guest", () => {
  const here = installed(repo());
  installed(here.at("package"), ".", "--guest");
  here.remove("package");
  expect(installed(here).status()).toContain(REVIEWER);
});

test("undo leaves a guest's journals hidden, however far back it goes", () => {
  const here = installed(installed(repo(), "--guest"), "--with", "journal").write({ [JOURNAL]: "Private.\n" });
  expect(installed(here, "undo").status()).toBe("");
  expect(installed(here, "undo").status()).toBe("");
  expect(here.find(/[^/]$/)).toEqual([JOURNAL]);
});

test("an older release goes on hiding what a later one hid", () => {
  const here = installed(repo(), "--guest", "--with", "journal");
  const record = ".git/domestique/guest/.clients/claude/main/manifest";
  here.edit(record, /^version .*/m, 'version "99.0.0" 0000000000000000');
  expect(here.dom().output).toContain("99.0.0");
  expect(here.write({ [JOURNAL]: "Private.\n" }).status()).toBe("");
});
