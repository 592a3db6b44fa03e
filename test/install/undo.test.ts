import { chmodSync, renameSync } from "node:fs";
import { expect, test } from "vitest";
import { appendToBlock, conflicted, EXCLUDE, IMPLEMENTER, installed, REVIEWER } from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const edited = (here) => {
  appendToBlock(installed(here), "CLAUDE.md", "mine").append(REVIEWER, "mine\n");
  chmodSync(here.join(REVIEWER), 0o600);
  return here;
};

test.each([
  ["an install", (here) => here, ["--platform", "both"]],
  ["a guest install", (here) => here, ["--guest"]],
  ["--force", edited, ["--force"]],
  ["--uninstall --force", edited, ["--uninstall", "--force"]],
  ["a mode switch", (here) => installed(here, "--guest"), ["--no-guest"]],
  ["a resolve", conflicted, ["resolve", IMPLEMENTER, "--theirs"]],
])("undo takes back %s", (_, arrange, args) => {
  const here = arrange(repo({ "CLAUDE.md": "host" }));
  const before = [here.tree(), here.read(EXCLUDE)];
  expect(installed(here, ...args).tree()).not.toEqual(before[0]);
  installed(here, "undo");
  expect([here.tree(), here.read(EXCLUDE)]).toEqual(before);
  expect(here.dom("undo")).toMatchObject({ code: 1, stderr: expect.stringContaining("nothing to undo") });
});

test("runs that change nothing keep the record, outside git too", () => {
  const here = installed(folder());
  for (const args of [[], ["--uninstall", "--dry-run"], ["undo", "--dry-run"]])
    expect(installed(here, ...args).has(REVIEWER)).toBe(true);
  expect(installed(here, "undo").tree()).toEqual({});
});

test("undo refuses to overwrite a later edit", () => {
  const here = installed(repo()).append(REVIEWER, "mine\n");
  const before = here.tree();
  expect(here.dom("undo")).toMatchObject({ code: 1, stderr: expect.stringContaining(REVIEWER) });
  expect(here.tree()).toEqual(before);
});

test("undo follows a repo that has moved", () => {
  const here = installed(repo());
  renameSync(here.path, here.join("../moved"));
  expect(installed(here.at("../moved"), "undo").tree()).toEqual({});
});

test("undo keeps what others have since added to the exclude file, and a mode that the user has set", () => {
  const here = installed(repo().write({ "CLAUDE.local.md": "notes\n" }), "--guest");
  installed(here.append(EXCLUDE, "CLAUDE.local.md\n").at("sub"), "--guest");
  chmodSync(here.join("CLAUDE.local.md"), 0o600);
  expect(installed(here, "undo").status()).toBe("");
  expect(here.tree()["CLAUDE.local.md"]).toBe("100600 notes\n");
  expect(here.read(EXCLUDE)).not.toMatch(/^\/\.claude/m);
});

test("a guest's undo does not delete what git has come to track", () => {
  const here = installed(repo(), "--guest");
  here.git("add", "-f", IMPLEMENTER);
  expect([here.commit().dom("undo").code, here.status()]).toEqual([1, ""]);
});
