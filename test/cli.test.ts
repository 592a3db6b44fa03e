import { expect, test } from "vitest";
import { folder } from "./support/sandbox.ts";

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
  [["--platform", "vim"], /claude, codex or both/],
  [["--with", "nope"], /no pack "nope"/],
  [["--global", "."], /--global/],
  [["--dryrun"], /Did you mean --dry-run/],
  [["udno"], /Did you mean `domestique undo`/],
  [[".", "."], /too many arguments/],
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
