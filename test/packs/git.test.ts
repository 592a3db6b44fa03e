import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { newerTag } from "../../src/packs/git/fetch.ts";
import { parseSource } from "../../src/packs/git/url.ts";
import { KIT, LOGO, published, teammate } from "../support/collections.ts";
import { installed, REVIEWER, upstream } from "../support/install.ts";
import { BINARY, repo } from "../support/sandbox.ts";

const PDF = ".claude/skills/pdf/SKILL.md";
const release = (origin) => origin.edit("skills/pdf/SKILL.md", "Third.", "Third, improved.").commit();
const update = (here) => here.dom("update", "--keep-binary");

test.each([
  ["github:a/b", { url: "github:a/b" }],
  ["github:a/b/skills/pdf#v1", { url: "github:a/b", ref: "v1", folder: "skills/pdf" }],
  ["git@host:a/b.git#:x/", { url: "git@host:a/b.git", folder: "x" }],
  ["https://github.com/a/b/tree/main/x", { url: "https://github.com/a/b", ref: "main", folder: "x" }],
  ["https://me:p@ss@host/a.git#release/2", { url: "https://host/a.git", ref: "release/2" }],
  ["ssh://git@host/a", { url: "ssh://git@host/a" }],
])("%s is a source", (typed, source) => expect(parseSource(typed).source).toEqual(source));

test.each(["ext::sh", "github:a", "https://host/a?token=x", "github:a/b#--upload-pack=x", "github:a/b#main:../x"])(
  "%s is refused",
  (typed) => expect(() => parseSource(typed)).toThrow(/is not/),
);

test.each([
  ["v1.9.0", "v1.10.0"],
  ["v1.10.0-rc1", "v1.10.0"],
  ["v1.10.0", undefined],
  ["stable", undefined],
])("the tag after %s is %s", (tag, newer) => {
  expect(newerTag(tag, ["v1.9.0", "v1.10.0", "v2.0.0-beta", "other-3.0", "stable"])).toBe(newer);
});

test("update follows a branch and keeps an edit, and a bare run stays at the recorded commit", () => {
  const here = repo();
  const origin = published(here);
  installed(here, "--with", origin.url).edit(PDF, "First.", "First, my way.");
  release(origin.write({ "skills/pdf/logo.png": Buffer.concat([LOGO, LOGO]) }).remove("agents"));
  expect(installed(here).read(PDF)).not.toContain("improved");
  expect(update(here).code).toBe(0);
  expect(here.read(PDF)).toMatch(/my way.*improved/s);
  expect(here.read(".claude/skills/pdf/logo.png", null)).toHaveLength(LOGO.length * 2);
  expect(here.has(".claude/agents/scout.md")).toBe(false);
});

test("a script that upstream makes executable becomes so, until that is undone", () => {
  const here = repo();
  const origin = published(here, { ...KIT, "skills/pdf/run": "#!/bin/sh\n" });
  const before = installed(here, "--with", origin.url).tree();
  chmodSync(origin.join("skills/pdf/run"), 0o755);
  origin.commit();
  expect(update(here).code).toBe(0);
  expect(here.run(here.join(".claude/skills/pdf/run")).code).toBe(0);
  expect(installed(here, "undo").tree()).toEqual(before);
});

test("update leaves a tag, and reports a newer one", () => {
  const here = repo();
  const origin = published(here);
  origin.git("tag", "-a", "-m", "one", "v1.0");
  release(origin).git("tag", "v1.1");
  installed(here, "--with", `${origin.url}#v1.0`);
  expect(update(here).output).toContain(`--with ${origin.url}#v1.1`);
  expect(here.read(PDF)).not.toContain("improved");
  expect(installed(here, "--with", `${origin.url}#v1.1`).read(PDF)).toContain("improved");
});

test.each([7, 40])("a commit of %i characters and a subfolder give that skill, with the repo's licence", (length) => {
  const here = repo();
  const origin = published(here);
  const commit = origin.git("rev-parse", "HEAD").slice(0, length);
  release(origin);
  installed(here, "--with", `${origin.url}#${commit}:skills/pdf`);
  expect(update(here).code).toBe(0);
  expect(here.read(PDF)).toBe(KIT["skills/pdf/SKILL.md"]);
  expect(here.has(".claude/packs/pdf/LICENSE")).toBe(true);
  expect(here.has(".claude/agents/scout.md")).toBe(false);
});

test.each([
  ["#nosuch", 'no branch, tag or commit "nosuch"'],
  ["#main:nosuch", "has no files"],
  ["-gone", "cannot be fetched"],
])("a URL that ends in %s changes nothing", (end, message) => {
  const here = repo();
  expect(here.dom("--with", published(here).url + end)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining(message),
  });
  expect(here.status()).toBe("");
});

test("a credential is neither stored nor printed", () => {
  const here = repo();
  here.git("config", "--global", `url.${published(here).path}.insteadOf`, "https://me:hunter2@git.invalid/kit");
  const good = here.dom("--with", "https://me:hunter2@git.invalid/kit");
  const bad = here.dom("--with", "https://me:hunter2@git.invalid/kit-gone");
  expect(good.code).toBe(0);
  expect(good.output + bad.output).not.toContain("hunter2");
  expect(here.run("grep", ["-rl", "hunter2", here.scratch]).stdout).toBe(`${here.home}/.gitconfig\n`);
});

test("a fetch from a server that never answers times out", async () => {
  const server = createServer(() => {}).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/kit.git`;
  const result = await repo().start(BINARY, ["--with", url], { env: { DOMESTIQUE_FETCH_TIMEOUT: "0.3" } }).done;
  expect(result).toMatchObject({ code: 4, stderr: expect.stringContaining("DOMESTIQUE_FETCH_TIMEOUT") });
});

describe("in a fresh clone, with an empty cache and the pack's repo gone", () => {
  function cloned(files = KIT) {
    const here = repo();
    const origin = published(here, files);
    installed(here, "--with", origin.url);
    origin.remove(".");
    return teammate(here);
  }

  test("a bare run, status and --check find nothing to do, and uninstall takes it all", () => {
    const clone = cloned();
    for (const args of [[], ["status"], ["--check"]]) installed(clone, ...args);
    expect(clone.status()).toBe("");
    expect(installed(clone, "--uninstall").tree()).toEqual({});
  });

  test("deleted files come back as they were", () => {
    const clone = cloned().remove(".claude/skills/pdf");
    expect(clone.dom("--check").code).toBe(5);
    expect(installed(clone).status()).toBe("");
  });

  test("a part can be dropped", () => {
    const clone = installed(cloned(), "--without", "kit/pdf");
    expect(clone.has(".claude/skills/pdf")).toBe(false);
    expect(clone.has(".claude/agents/scout.md")).toBe(true);
  });

  test("another client has to wait for a fetch", () => {
    expect(cloned().dom("--platform", "codex").stderr).toContain("--with kit");
  });

  test("a role that the pack extends still takes our upgrades", () => {
    const clone = cloned({
      "pack.yaml": "description: x",
      "roles/reviewer.md": "---\nextends: reviewer\n---\nOur checklist.",
    });
    upstream(clone).append("roles/reviewer.md", "\nNew advice.\n");
    expect(installed(clone).read(REVIEWER)).toMatch(/New advice.*Our checklist/s);
  });
});

test.each([
  ["sha1", "sha256"],
  ["sha256", "sha1"],
])("a %s pack is fetched by branch and by commit where new repos are %s", (format, usual) => {
  const here = repo();
  const origin = here.at("../kit").write(KIT);
  origin.git("init", "-q", `--object-format=${format}`);
  const commit = origin.commit().git("rev-parse", "HEAD");
  for (const ref of ["", `#${commit}`, `#${commit.slice(0, 8)}`]) {
    const env = { GIT_DEFAULT_HASH: usual, XDG_CACHE_HOME: here.join(`../cache${ref}`) };
    const { code, output } = here.run("domestique", ["--with", `git+file://${origin.path}${ref}`], { env });
    expect(code, output).toBe(0);
  }
});

test("a file has the line endings that git would check it out with", () => {
  const here = repo();
  const origin = published(here, { ...KIT, ".gitattributes": "* text=auto\n*.cmd eol=crlf\n*.png eol=crlf\n" });
  installed(here, "--with", `${origin.url}#:skills/pdf`);
  origin.git("clone", "-q", ".", "../checkout");
  for (const path of ["skills/pdf/windows.cmd", "skills/pdf/logo.png", "skills/pdf/SKILL.md"])
    expect(here.read(`.claude/${path}`, "latin1"), path).toBe(origin.read(`../checkout/${path}`, "latin1"));
});
