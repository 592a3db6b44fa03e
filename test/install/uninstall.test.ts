import { expect, test } from "vitest";
import {
  actions,
  appendToBlock,
  BEGIN,
  CODEX_IMPLEMENTER,
  END,
  IMPLEMENTER,
  installed,
  REVIEWER,
  SIDE_FILE,
  upstream,
} from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

test("gives a tracked CLAUDE.md back, and leaves nothing for git to show", () => {
  const here = installed(installed(repo({ "CLAUDE.md": "host\n" }), "--platform", "both"), "--uninstall");
  expect(here.status()).toBe("");
  expect(here.find(/\/$/)).toEqual([]);
});

test("keeps an edited file under another name, unless forced", () => {
  const here = installed(folder()).append(REVIEWER, "mine\n");
  expect(here.dom("--uninstall").stdout).toMatch(/Kept \(modified\):\n.*reviewer/);
  expect(here.find(SIDE_FILE).map((path) => here.read(path))).toEqual([expect.stringMatching(/mine\n$/)]);
  const forced = installed(folder()).append(REVIEWER, "mine\n");
  expect(forced.dom("--uninstall", "--force").stdout).toContain("(modified, --force)");
  expect(forced.tree()).toEqual({});
});

test("backs up an edited block", () => {
  const here = installed(
    appendToBlock(installed(folder({ "CLAUDE.md": "host\n" })), "CLAUDE.md", "mine"),
    "--uninstall",
  );
  expect(here.read("CLAUDE.md")).toBe("host\n");
  expect(here.find(SIDE_FILE).some((path) => here.read(path).includes("mine"))).toBe(true);
});

test("prunes only the folders that it emptied and made", () => {
  const here = folder({ ".claude/settings.json": "{}", ".claude/agents/research.md": "own" });
  here.at(".agents/skills");
  const before = here.tree();
  expect(installed(installed(here, "--platform", "both"), "--uninstall").tree()).toEqual(before);
});

test("of one client leaves the other as it is", () => {
  const here = installed(folder(), "--platform", "both");
  upstream(here).append("roles/reviewer.md", "new line\n");
  installed(here, "--uninstall", "--platform", "codex");
  here.env.DOMESTIQUE_TEMPLATES = "";
  expect(here.tree()).toEqual(installed(folder()).tree());
});

test("in a dry run names the files and leaves them", () => {
  const here = installed(folder());
  const before = here.tree();
  expect(here.dom("--uninstall", "--dry-run").stdout).toMatch(/\[dry-run\].*implementer\.md/);
  expect(here.tree()).toEqual(before);
});

test("finds nothing where nothing is installed, whatever the files are called", () => {
  const copy = installed(folder(), "--platform", "codex").read(CODEX_IMPLEMENTER);
  const here = folder({ [CODEX_IMPLEMENTER]: copy, "CLAUDE.md": `\`\`\`\n${BEGIN}\n${END}\n\`\`\`\n` });
  const before = here.tree();
  expect(here.dom("--uninstall")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("no domestique install detected"),
  });
  expect(here.tree()).toEqual(before);
  expect(installed(installed(folder()), "--uninstall").dom("--uninstall").stdout).toContain(
    "no domestique install detected",
  );
});

test("without state removes only what is exactly ours", () => {
  const here = installed(folder()).remove(".claude/.domestique").append(REVIEWER, "mine\n");
  expect(installed(here, "--uninstall", "--force").find(/[^/]$/)).toEqual([REVIEWER]);
});

test("the user's own file of our name survives install, upgrade, --force and uninstall", () => {
  const own = {
    [REVIEWER]: "---\nname: reviewer\ndescription: Mine\n---\nMy own.\n",
    [CODEX_IMPLEMENTER]: 'name = "mine"\n',
  };
  const here = repo(own);
  expect(actions(here, "--platform", "both")).toMatchObject({ [REVIEWER]: "kept", [CODEX_IMPLEMENTER]: "kept" });
  upstream(here).append("roles/reviewer.md", "new line\n").append("roles/implementer.md", "new line\n");
  for (const args of [[], ["--force"], ["--uninstall", "--force"]]) installed(here, ...args);
  expect(here.status()).toBe("");
});

test.each([
  ["BEGIN marker without its END", END, ""],
  ["END marker without its BEGIN", BEGIN, ""],
  ["duplicate BEGIN marker", BEGIN, `${BEGIN}\n${BEGIN}`],
  ["duplicate END marker", END, `${END}\n${END}`],
  ["markers in wrong order (END before BEGIN)", /<!-- BEGIN.*END domestique -->/s, `${END}\n${BEGIN}`],
])("%s: that file is refused, and the rest is done", (problem, from, to) => {
  const here = installed(folder()).edit("CLAUDE.md", from, to).remove(IMPLEMENTER);
  const broken = here.tree()["CLAUDE.md"];
  expect([here.dom().code, here.has(IMPLEMENTER)]).toEqual([3, true]);
  const { code, stdout } = here.dom("--uninstall");
  expect(stdout).toContain(`Conflicted:\n    - CLAUDE.md (${problem}`);
  expect([code, here.tree()]).toEqual([3, { "CLAUDE.md": broken }]);
});

test(".beads stays unless purged, and a purge can be undone", () => {
  const here = installed(repo()).write({ ".beads/db": "issues" });
  expect(here.dom("--uninstall").stderr).toContain("left in place");
  expect(here.dom("--uninstall", "--purge-beads").stdout).toContain(".beads (--purge-beads)");
  expect(here.tree()).toEqual({});
  expect(installed(here, "undo").read(".beads/db")).toBe("issues");
});

test("a tracked .beads is not purged by a guest, or where nothing is installed", () => {
  const here = repo({ ".beads/db": "issues" });
  expect(installed(here, "--uninstall", "--purge-beads").status()).toBe("");
  expect(installed(installed(here, "--guest"), "--uninstall", "--purge-beads").status()).toBe("");
});

test("the target after -- is the target", () => {
  const here = installed(folder({ ".beads/db": "" }));
  installed(here.at("-sub"), ".");
  installed(here, "--uninstall", "--purge-beads", "--", "-sub");
  expect([here.has(IMPLEMENTER), here.has(".beads"), here.at("-sub").tree()]).toEqual([true, true, {}]);
});
