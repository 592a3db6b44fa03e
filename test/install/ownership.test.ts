import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { actions, appendToBlock, IMPLEMENTER, installed, REVIEWER, upstream } from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const template = () => installed(folder()).read(REVIEWER);

test.each([
  ["an exact copy of ours", "", undefined],
  ["an edited copy of ours", "mine\n", "adopted"],
])("%s that was there first gets upgrades, but is never hidden or removed", (_, edit, action) => {
  const here = repo().write({ [REVIEWER]: template().replace("\n\n", `\n\n${edit}`) });
  const status = here.status();
  expect([actions(here, "--guest")[REVIEWER], here.status()]).toEqual([action, status]);
  upstream(here).append("roles/reviewer.md", "theirs\n");
  expect(installed(installed(here), "--uninstall", "--force").read(REVIEWER)).toMatch(/theirs\n$/);
});

test("with the state gone, the user's own file is neither adopted nor forced", () => {
  const here = installed(folder())
    .remove(".claude/.domestique")
    .write({ [REVIEWER]: "My own.\n" });
  expect(actions(here)[REVIEWER]).toBe("kept");
  upstream(here).append("roles/reviewer.md", "theirs\n");
  expect(installed(here, "--force").read(REVIEWER)).toBe("My own.\n");
});

test("files of ours that the user moved to their dotfiles stay, with their links", () => {
  const here = installed(repo());
  const dotfiles = here.at("../dotfiles");
  for (const [path, name] of [
    [REVIEWER, "reviewer.md"],
    ["CLAUDE.md", "CLAUDE.md"],
  ]) {
    renameSync(here.join(path), dotfiles.join(name));
    here.link(path, dotfiles.join(name));
  }
  installed(here, "--uninstall");
  expect([here.read(REVIEWER), here.read("CLAUDE.md")]).toEqual([template(), ""]);
});

test("parity's copy of CLAUDE.md stays once the user has written in it", () => {
  const here = installed(repo({ "CLAUDE.md": "host\n" }), "--with", "parity").append("AGENTS.md", "mine\n");
  expect(installed(here, "--uninstall").read("AGENTS.md")).toBe("host\nmine\n");
});

test("turning guest leaves a block that the team has committed without its state", () => {
  const here = installed(repo({ ".gitignore": ".claude/\n" })).commit();
  expect([installed(here, "--guest").status(), here.has("CLAUDE.local.md")]).toEqual(["", false]);
});

test("while one block of a file is in conflict, its other blocks wait", () => {
  const here = installed(folder(), "--with", "lead").edit("CLAUDE.md", "Test: (fill in)", "Test: mine");
  const before = appendToBlock(here, "CLAUDE.md", "my rule").write({ "go.mod": "module x\n" }).read("CLAUDE.md");
  expect([here.dom("--with", "journal").code, here.read("CLAUDE.md")]).toEqual([3, before]);
  expect(here.read("CLAUDE.md.new")).toMatch(/Test: mine.*go test/s);
});

test("the patterns of a work tree that is gone are dropped", () => {
  const here = repo();
  here.git("worktree", "add", "-q", "../other");
  installed(here.at("../other"), "--guest");
  here.git("worktree", "remove", "--force", "../other");
  expect(installed(here).read(".git/info/exclude")).not.toContain("other:");
  expect(installed(here, "--no-guest").status()).toContain(IMPLEMENTER);
});

test("undo does not follow a link that has taken a folder's place", () => {
  const here = installed(repo());
  renameSync(here.join(".claude/agents"), here.join("../elsewhere"));
  expect(here.link(".claude/agents", "../../elsewhere").dom("undo").code).toBe(1);
  expect(here.has("../elsewhere/reviewer.md")).toBe(true);
});
