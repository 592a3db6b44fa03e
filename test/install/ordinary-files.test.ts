import { chmodSync, lstatSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  actions,
  BEGIN,
  END,
  IMPLEMENTER,
  installed,
  occurrences,
  prependToBody,
  REVIEWER,
  SIDE_FILE,
  treeWithoutSideFiles,
  upstream,
} from "../support/install.ts";
import { folder, repo } from "../support/sandbox.ts";

const bytes = (text) => Buffer.from(text, "latin1");
const BOM = "\xef\xbb\xbf";

function expectRoundTrip(content) {
  const here = folder({ "CLAUDE.md": content, "AGENTS.md": content });
  chmodSync(here.join("CLAUDE.md"), 0o640);
  const before = here.tree();
  expect(actions(here, "--platform", "both")["AGENTS.md"]).toBe("updated");
  expect(actions(here)).toEqual({});
  const installedText = here.read("AGENTS.md", "latin1");
  expect(treeWithoutSideFiles(installed(here, "--uninstall"))).toEqual(before);
  return installedText;
}

describe("a host file comes back byte for byte", () => {
  test.each(
    Object.entries({
      empty: "",
      "only a BOM": BOM,
      "only blank lines": "\n\n",
      "BOM and text": `${BOM}host\n`,
      "no final newline": "host",
      "blank lines at the end": "host\n\n\n",
      "mixed endings": "a\r\nb\nc",
      "CR endings": "a\rb\r",
      "Latin-1 and NUL": "caf\xe9\xa0\x85\0\n",
      "markers in a code fence": `~~~md\n${BEGIN}\nexample\n${END}\n~~~\n`,
      "markers in an indented example": `Example:\n\n    ${BEGIN}\n`,
      "an unclosed fence": "```\ncode",
      "front matter and an unclosed fence": "---\na: b\n---\n```\ncode\n",
    }),
  )("%s", (_, content) => {
    expect(expectRoundTrip(bytes(content))).toContain("Orchestration");
  });

  test("CRLF, which the block follows", () => {
    expect(expectRoundTrip("a\r\nb")).not.toMatch(/[^\r]\n/);
  });

  const data = process.env.DOMESTIQUE_TEST_DATA;
  test.skipIf(!data)("public instruction files", () => {
    const projects = JSON.parse(readFileSync(join(data, "real-files.json"), "utf8"));
    expect(projects.flatMap(({ files }) => files)).toHaveLength(27);
    for (const { files } of projects) {
      const here = repo();
      for (const { path, base64, symlink } of files) {
        if (symlink) here.link(path, symlink);
        else here.write({ [path]: Buffer.from(base64, "base64") });
      }
      const before = here.commit().tree();
      installed(here, "--guest", "--platform", "both", "--with", "guard,lead");
      expect([here.status(), installed(here, "--uninstall").tree()]).toEqual(["", before]);
      expect(actions(installed(here, "--platform", "both", "--with", "guard,lead"))).toEqual({});
      expect(treeWithoutSideFiles(installed(here, "--uninstall"))).toEqual(before);
    }
  });
});

describe("what an editor does on its own is not an edit", () => {
  test.each(
    Object.entries({
      CRLF: (text) => text.replaceAll("\n", "\r\n"),
      BOM: (text) => BOM + text,
      "no final newline": (text) => text.trimEnd(),
      "blanks and letter case on a marker": (text) => text.replace(BEGIN, `${BEGIN.toLowerCase()} \t`),
      "no blank lines inside the markers": (text) => text.replace(`${BEGIN}\n`, BEGIN).replace(`\n${END}`, END),
    }),
  )("%s", (_, save) => {
    const here = installed(folder(), "--platform", "both");
    for (const path of here.find(/[^/]$/)) here.write({ [path]: bytes(save(here.read(path, "latin1"))) });
    expect(here.dom("--check")).toMatchObject({ code: 0, stderr: "" });
    expect(installed(here, "--uninstall").tree()).toEqual({});
  });

  test("an autocrlf clone upgrades in CRLF, and a BOM stays where it is", () => {
    const origin = prependToBody(installed(repo()), IMPLEMENTER, "mine").commit();
    origin.git("clone", "-q", "-c", "core.autocrlf=true", ".", "../clone");
    const here = origin.at("../clone").edit(IMPLEMENTER, /^/, "\ufeff");
    upstream(here).append("roles/implementer.md", "theirs é\n").append("policy.md", "theirs\n");
    expect(actions(here)).toEqual({ [IMPLEMENTER]: "merged", "CLAUDE.md": "merged" });
    expect(here.read(IMPLEMENTER)).toMatch(/^\ufeff---\r\n.*mine\r\n.*theirs é\r\n$/s);
    expect(here.read(IMPLEMENTER) + here.read("CLAUDE.md")).not.toMatch(/[^\r]\n/);
    expect(occurrences(here.read("CLAUDE.md"), BEGIN)).toBe(1);
  });
});

describe("what cannot be handled is named and left alone", () => {
  test("UTF-16, and a merge of bytes that are not UTF-8", () => {
    const here = installed(folder())
      .write({ "CLAUDE.md": Buffer.from("\ufeffhost\n", "utf16le") })
      .append(REVIEWER, bytes("caf\xe9\n"));
    prependToBody(upstream(here), "roles/reviewer.md", "theirs");
    const before = here.tree();
    expect(here.dom()).toMatchObject({ code: 3, stdout: expect.stringMatching(/UTF-16.*not UTF-8/s) });
    expect(here.tree()).toMatchObject({ "CLAUDE.md": before["CLAUDE.md"], [REVIEWER]: before[REVIEWER] });
  });

  test("files past the size limits", () => {
    const here = installed(folder()).append(REVIEWER, "line\n".repeat(300_000));
    truncateSync(here.join("CLAUDE.md"), 2 ** 31);
    upstream(here).append("roles/reviewer.md", "theirs\n");
    expect(here.dom()).toMatchObject({ code: 3, stdout: expect.stringMatching(/32 MiB.*1 MiB/s) });
  });

  test("an instruction file in another letter case", () => {
    expect(folder({ "claude.md": "host\n" }).dom().stderr).toContain("claude.md is not CLAUDE.md");
  });
});

test("the user's own links are followed, and stay links", () => {
  const here = repo().link("CLAUDE.md", "../dotfiles/notes.txt").link(".claude", "../dotfiles/config");
  const dotfiles = here.at("../dotfiles").write({ "notes.txt": "host\n", "config/keep": "" });
  const before = dotfiles.tree();
  installed(here);
  expect([dotfiles.read("notes.txt").includes(BEGIN), dotfiles.has("config/agents/reviewer.md")]).toEqual([true, true]);
  installed(here, "--uninstall");
  expect(dotfiles.tree()).toEqual(before);
  expect(["CLAUDE.md", ".claude"].map((path) => lstatSync(here.join(path)).isSymbolicLink())).toEqual([true, true]);
});

test("a backup has its source's mode", () => {
  const here = folder({ "CLAUDE.md": "secret\n" });
  chmodSync(here.join("CLAUDE.md"), 0o600);
  expect(
    installed(installed(here).edit("CLAUDE.md", "\n<!-- END", "mine\n\n<!-- END"), "--force")
      .find(SIDE_FILE)
      .map((path) => statSync(here.join(path)).mode & 0o777),
  ).toEqual([0o600]);
});
