import { chmodSync, existsSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import {
  actions,
  appendToBlock,
  CODEX_IMPLEMENTER,
  conflicted,
  END,
  IMPLEMENTER,
  installed,
  REVIEWER,
  rewriteHeading,
  SIDE_FILE,
  upstream,
} from "../support/install.ts";
import { folder, onTerminal, repo } from "../support/sandbox.ts";

const NEW = `${IMPLEMENTER}.new`;
const HUNK = /<{7} .*>{7} .*?\n/s;
const DIFF3 = /^<{7} .*mine.*^\|{7} .*^={7}$.*theirs.*^>{7} /ms;

const settle = (here, path, blend) =>
  here.write({ [path]: here.read(`${path}.new`).replace(HUNK, blend) }).remove(`${path}.new`);

test("a clash leaves the file, and writes a .new and a backup", () => {
  const here = rewriteHeading(installed(folder(), "--platform", "both"), IMPLEMENTER, "mine");
  rewriteHeading(here, "CLAUDE.md", "mine").edit(CODEX_IMPLEMENTER, /description = .*/, 'description = "mine"');
  for (const path of ["policy.md", "roles/implementer.md"]) rewriteHeading(upstream(here), path, "theirs");
  upstream(here).edit("roles/implementer.md", /description: .*/, "description: theirs");
  const before = here.tree();
  expect(here.dom("--dry-run").code).toBe(3);
  expect(here.dom().code).toBe(3);
  for (const path of [IMPLEMENTER, "CLAUDE.md", CODEX_IMPLEMENTER]) {
    expect(here.tree()[path]).toBe(before[path]);
    expect(here.read(`${path}.new`)).toMatch(DIFF3);
    expect(here.find(new RegExp(`^${path}.bak`)).map((backup) => here.read(backup))).toEqual([here.read(path)]);
  }
});

test("while it is open, runs exit 3 and leave a half-edited .new alone", () => {
  const here = conflicted(folder()).append(NEW, "halfway\n");
  const before = here.tree();
  upstream(here).append("roles/implementer.md", "more\n");
  expect([here.dom().code, here.dom().code]).toEqual([3, 3]);
  expect(here.tree()).toEqual(before);
});

test.each(["theirs\n", "mine\ntheirs\n", "something else\n", ""])("the blend %j settles it for good", (blend) => {
  const here = settle(conflicted(folder()), IMPLEMENTER, blend);
  const resolution = here.read(IMPLEMENTER);
  const { code, stderr } = here.dom();
  expect([code, here.read(IMPLEMENTER)]).toEqual([0, resolution]);
  expect(stderr.includes("leaves out 1 upstream line")).toBe(!blend.includes("theirs"));
  expect(actions(here)).toEqual({});
  upstream(here).append("roles/implementer.md", "next release\n");
  expect(installed(here).read(IMPLEMENTER).replace("next release\n", "")).toBe(resolution);
  expect(here.read(IMPLEMENTER)).toContain("next release");
});

test("a block's conflict settles the same way", () => {
  const here = rewriteHeading(installed(folder({ "CLAUDE.md": "host\n" })), "CLAUDE.md", "mine");
  rewriteHeading(upstream(here), "policy.md", "theirs");
  expect(here.dom().code).toBe(3);
  expect(installed(settle(here, "CLAUDE.md", "blend\n")).read("CLAUDE.md")).toMatch(/^host\n.*blend/s);
  expect(actions(here)).toEqual({});
});

test("deleting the .new alone, or leaving markers in, settles nothing", () => {
  const here = conflicted(folder()).remove(NEW);
  expect(here.dom().code).toBe(3);
  here.write({ [IMPLEMENTER]: here.read(NEW).replace(/^<{7}.*\n/m, "") }).remove(NEW);
  expect(here.dom()).toMatchObject({ code: 3, stdout: expect.stringContaining("markers") });
  expect(here.find(/\.bak\./)).toHaveLength(1);
  expect(installed(here, "resolve", IMPLEMENTER, "--ours").read(IMPLEMENTER)).toMatch(/---\n\nmine\n\n\w/);
});

test("a teammate who gets the open conflict without its .new is shown it too", () => {
  const origin = conflicted(repo({ ".gitignore": "*.new\n*.bak.*\n" })).commit();
  origin.git("clone", "-q", ".", "../clone");
  expect(origin.at("../clone").dom().code).toBe(3);
  expect(origin.at("../clone").read(NEW)).toMatch(DIFF3);
});

test.each([
  ["ours", "mine"],
  ["theirs", "theirs"],
])("resolve --%s takes that side and keeps the clean changes of both", (side, last) => {
  const here = rewriteHeading(installed(folder()), IMPLEMENTER, "mine").edit(IMPLEMENTER, "Grep", "Grep, WebFetch");
  rewriteHeading(upstream(here), "roles/implementer.md", "theirs").append("roles/implementer.md", "clean change\n");
  expect(here.dom().code).toBe(3);
  installed(here.at(".claude"), "resolve", "agents/implementer.md", `--${side}`);
  expect(here.read(IMPLEMENTER)).toMatch(new RegExp(`WebFetch.*\n${last}\n.*clean change\n$`, "s"));
  expect(here.has(NEW)).toBe(false);
  expect(actions(here)).toEqual({});
});

test("resolve keeps a half-edited .new as a backup, and needs a conflict and one side", () => {
  const here = conflicted(folder()).append(NEW, "halfway\n");
  expect(here.dom("resolve", IMPLEMENTER).code).toBe(2);
  expect(here.dom("resolve", "CLAUDE.md", "--ours")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no conflict"),
  });
  installed(here, "resolve", IMPLEMENTER, "--theirs");
  expect(here.find(/\.bak\./).some((path) => here.read(path).includes("halfway"))).toBe(true);
});

test("uninstall keeps the edit once, and clears the conflict away", () => {
  const here = installed(conflicted(folder()), "--uninstall");
  expect(here.find(/[^/]$/)).toEqual([expect.stringMatching(/implementer\.md\.uninstalled\.\d{14}$/)]);
});

test("copies of a private file are private", () => {
  const here = rewriteHeading(installed(folder()), "CLAUDE.md", "mine");
  chmodSync(here.join("CLAUDE.md"), 0o600);
  rewriteHeading(upstream(here), "policy.md", "theirs");
  here.dom();
  const copies = [...here.find(SIDE_FILE), ".claude/.domestique/snapshots"];
  expect(copies.map((path) => statSync(here.join(path)).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
});

test("what the user writes while a conflict is open is backed up, once, before a .new can replace it", () => {
  const here = rewriteHeading(installed(folder()), "CLAUDE.md", "mine");
  rewriteHeading(upstream(here), "policy.md", "theirs");
  here.dom();
  expect(here.append("CLAUDE.md", "later\n").dom().stderr).toContain("may have edits");
  here.dom();
  expect(here.find(/\.bak\./).map((path) => here.read(path).includes("later"))).toEqual([false, true]);
});

test("a copy that the user named is never taken for our backup", () => {
  const here = conflicted(folder());
  here.write({ [`${IMPLEMENTER}.bak.mine`]: here.read(IMPLEMENTER) });
  expect(installed(here, "--uninstall", "--force").find(/[^/]$/)).toEqual([`${IMPLEMENTER}.bak.mine`]);
});

test("a global conflict is resolved by the path that is listed", () => {
  const here = installed(folder(), "--global");
  rewriteHeading(here.at(here.home), IMPLEMENTER, "mine");
  rewriteHeading(upstream(here), "roles/implementer.md", "theirs");
  expect(here.dom("--global").code).toBe(3);
  expect(actions(installed(here, "resolve", IMPLEMENTER, "--ours"), "--global")).toEqual({});
});

test("a file's time settles nothing, and the run names the command that keeps one's own side", () => {
  const here = settle(conflicted(repo()), IMPLEMENTER, "mine\n");
  expect(here.dom()).toMatchObject({ code: 3, stdout: expect.stringContaining(`resolve ${IMPLEMENTER} --ours`) });
  expect(here.read(NEW)).toMatch(DIFF3);
});

test("a switch of branch and back settles nothing", () => {
  const here = conflicted(repo()).remove(NEW).commit();
  here.git("checkout", "-q", "HEAD~");
  here.git("checkout", "-q", "main");
  expect(here.dom().code).toBe(3);
});

function twoConflicts() {
  const here = installed(repo()).commit();
  for (const role of ["implementer", "reviewer"]) {
    rewriteHeading(here, `.claude/agents/${role}.md`, "mine").commit();
    rewriteHeading(upstream(here), `roles/${role}.md`, "theirs");
  }
  expect(here.dom().code).toBe(3);
  return here;
}

test.each([[["--all"]], [[IMPLEMENTER, `${REVIEWER}.new`]]])(
  "resolve %j --ours leaves no stray file, and says what it leaves out",
  (files) => {
    const here = twoConflicts();
    const { code, stderr } = here.dom("resolve", ...files, "--ours");
    expect(code).toBe(0);
    expect(stderr).toContain(`${REVIEWER} leaves out 1 line(s), from "theirs", of the new template`);
    expect(here.find(SIDE_FILE)).toEqual([]);
    expect(here.dom("resolve", "--all", "--ours")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no conflict"),
    });
  },
);

test("resolve --theirs names the backup that has what it leaves out", () => {
  const here = twoConflicts();
  const [, backup] = /from "mine", of yours\. Your version is in (\S+)\.$/m.exec(
    here.dom("resolve", "--all", "--theirs").stderr,
  );
  expect(here.read(backup)).toMatch(/^mine$/m);
});

test.runIf(process.platform === "linux" && existsSync("/usr/bin/script"))(
  "on a terminal, resolve shows both sides and asks",
  async () => {
    const here = twoConflicts();
    const { code, stdout } = await onTerminal(here, "domestique resolve --all", [
      [`in ${IMPLEMENTER}?`, "j\r"],
      [`in ${REVIEWER}?`, "jj\r"],
    ]);
    expect(stdout).toMatch(/Yours:\s+mine\s+New:\s+theirs/);
    expect([code, here.has(NEW), here.has(`${REVIEWER}.new`)]).toEqual([3, false, true]);
    expect(here.read(IMPLEMENTER)).toMatch(/^theirs$/m);
  },
);

test("what the user only added is carried into a rewritten template, and the summary says where", () => {
  const here = appendToBlock(installed(folder(), "--platform", "both"), "CLAUDE.md", "Ask first.");
  here.append(IMPLEMENTER, "Use pnpm.\n").edit(CODEX_IMPLEMENTER, /"""\n$/, 'Use C:\\\\pnpm.\n"""\n');
  upstream(here)
    .write({ "policy.md": "## Orchestration\n\nAll new.\n" })
    .edit("roles/implementer.md", /\n---\n.*/s, "\n---\n\nAll new.\n");
  const { code, stdout } = here.dom();
  expect(code).toBe(0);
  expect(stdout).toContain(`${IMPLEMENTER} (your "Use pnpm." is at the end)`);
  expect(here.read(IMPLEMENTER)).toMatch(/---\n\nAll new\.\n\nUse pnpm\.\n$/);
  expect(here.read(CODEX_IMPLEMENTER)).toMatch(/"""\nAll new\.\n\nUse C:\\\\pnpm\.\n"""\n$/);
  expect(here.read("CLAUDE.md")).toContain(`All new.\n\nAsk first.\n\n${END}`);
  expect(actions(here)).toEqual({});
});
