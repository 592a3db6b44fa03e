import { expect, test } from "vitest";
import { folder, repo } from "./support/sandbox.ts";

test("the binary loads nothing from the folder that it runs in", () => {
  const here = folder({
    ".env": "DOMESTIQUE_TEMPLATES=/nowhere\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("fs").writeFileSync("ran", "")\n',
  });
  expect(here.dom("--version").stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect(here.has("ran")).toBe(false);
});

test.each([
  [["--guest", "--no-guest"], /--guest and --no-guest/],
  [["--platform=both", "--guest", "--no-guest"], /--guest and --no-guest/],
  [["--purge-beads"], /--purge-beads/],
  [["--uninstall", "--guest"], /Error: --uninstall is only combinable with/],
  [["--uninstall", "--no-guest"], /Error: --uninstall is only combinable with/],
  [["--uninstall", "--with-beads"], /Error: --uninstall is only combinable with/],
  [["--platform"], /--platform/],
  [["--platform", "vim"], /--platform takes claude, codex/],
  [["--with", "nope"], /no pack "nope"/],
  [["--with", "beads"], /--with-beads/],
  [["--platform", ""], /--platform takes claude, codex/],
  [["--global", "."], /--global/],
  [["undo", "--global", "."], /--global/],
  [["--dryrun"], /Did you mean --dry-run/],
  [["udno"], /Did you mean `domestique undo`/],
  [[".", "."], /Name one folder/],
])("%j is wrong usage, and writes nothing", (args, message) => {
  const here = folder();
  expect(here.dom(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(here.tree()).toEqual({});
});

test("any spelling of the options gives the same plan", () => {
  const here = folder();
  here.at("sub");
  const plain = here.dom("./sub", "--platform", "both", "--no-guest", "--with", "sprint,models", "--dry-run", "--json");
  const other = here.dom(
    "--platform=BOTH",
    "--no-guest",
    "--with=sprint",
    "--with",
    "models",
    "--dry-run",
    "--json",
    "sub",
  );
  expect(other.json).toEqual(plain.json);
  expect(plain.code).toBe(0);
});

test("a command name wins over a directory, which ./ reaches", () => {
  const here = folder();
  expect(here.at("undo").at("..").dom("undo").stderr).toContain("nothing to undo");
  expect([here.dom("./undo").code, here.has("undo/CLAUDE.md")]).toEqual([0, true]);
  expect(here.dom("./missing")).toMatchObject({ code: 1, stderr: expect.stringContaining("not a directory") });
});

test("an option before a command counts as the command's", () => {
  const here = repo();
  here.dom();
  const before = here.tree();
  expect(here.dom("--dry-run", "--json", "undo").json).toMatchObject({ dryRun: true, exitCode: 0 });
  expect(here.dom("--dry-run", "models", "--json", "set", "claude.reviewer", "fable").json).toMatchObject({
    dryRun: true,
    routes: [{ client: "claude", role: "reviewer", model: "fable" }],
  });
  expect(here.dom("--dry-run", "fleet", "on")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no --dry-run"),
  });
  expect([here.dom("fleet", "--json").json.on, here.tree()]).toEqual([false, before]);
});

test.each([
  [["./missing"], 1],
  [["--platform", "vim"], 2],
  [["status", "--nope"], 2],
  [["undo"], 1],
  [["run", "missing.yaml"], 2],
  [["update", "--source", "./missing"], 4],
])("%j --json prints its error as a document", (args, exitCode) => {
  const { code, json, stderr } = repo().dom(...args, "--json");
  expect([code, json.exitCode, stderr]).toEqual([exitCode, exitCode, `Error: ${json.error}\n`]);
});

test("a subfolder is pointed to the install above it", () => {
  const here = repo();
  here.dom();
  const sub = here.at("src");
  expect(sub.dom("undo").stderr).toContain("`domestique undo ..`");
  expect(sub.dom("--uninstall").stdout).toContain("`domestique .. --uninstall`");
  expect(sub.dom("update").stdout).toContain("`domestique update ..`");
  expect(sub.dom()).toMatchObject({ code: 2, stderr: expect.stringContaining("`domestique ..`") });
  expect(sub.tree()).toEqual({});
  expect(sub.dom(".").code).toBe(0);
  expect(sub.dom()).toMatchObject({ code: 0, stderr: "" });
});

test("an install says what to do next, once, and a rerun lists only what is edited", () => {
  const here = repo();
  expect(here.dom("--platform", "both").stdout).toMatch(/Done\.\nIn Claude Code: .*\/decompose/);
  expect(here.dom("--with", "guard").stdout).toMatch(/Done\.\nIn Codex: approve any new hooks in \/hooks\n$/);
  here.append(".claude/agents/reviewer.md", "Mine.\n");
  expect(here.dom().stdout).toMatch(/Skipped:\n.*reviewer\.md.*\n +- \d+ already current\nDone\.\n$/);
});

test("models takes --global for --user, and reports a change as JSON", () => {
  const here = repo();
  here.dom("--guest");
  expect(here.dom("models", "set", "claude.reviewer", "fable", "--global", "--json").json).toMatchObject({
    routes: [{ model: "fable", place: expect.stringContaining(".config/domestique/models.json") }],
    changes: expect.arrayContaining([
      expect.objectContaining({ path: ".claude/agents/reviewer.md", action: "updated" }),
    ]),
  });
});

test("help shows a command's options", () => {
  expect(folder().dom("help", "doctor")).toMatchObject({ code: 0, stdout: expect.stringContaining("--network") });
});

test("--check on a fresh clone shows no git hook as a change", () => {
  const here = repo();
  here.dom("--with", "release-gate");
  here.remove(".git/hooks/pre-push");
  expect(here.dom("--check", "--diff", "--quiet")).toMatchObject({ code: 0, output: "" });
});
