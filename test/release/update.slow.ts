import { chmodSync, copyFileSync, cpSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stampVersion } from "../support/install.ts";
import { BINARY, PROJECT, repo } from "../support/sandbox.ts";
import { ARCHIVE, cutShort, installed, otherBuild, publish, serve, stall, VERSION } from "./support.ts";

const REVIEWER = ".claude/agents/reviewer.md";
const NEW_RULE = "A rule from the next release.";

/** An installed repo, a copy of the binary that may be replaced, and a newer release whose reviewer has a new last line. */
function beforeUpdate(alsoChanged = (text) => text) {
  const here = repo();
  here.dom("--platform", "claude");
  const bin = here.at("../home/.local/bin");
  copyFileSync(BINARY, bin.join("domestique"));
  const templates = here.at("../templates");
  cpSync(join(PROJECT, "templates"), templates.path, { recursive: true });
  const [role] = templates.find(/^loop\/.*reviewer\.md$/);
  templates.write({ [role]: `${alsoChanged(templates.read(role))}\n${NEW_RULE}\n` });
  const release = publish(here.at("../release"), "99.0.0", otherBuild("99.0.0", templates));
  const update = (args, env = {}) => here.start(bin.join("domestique"), ["update", ...args], { env }).done;
  const version = (name = "domestique") => here.run(bin.join(name), ["--version"]).stdout.trim();
  const binFiles = () => here.run("ls", ["-A", bin.path]).stdout.trim().split("\n");
  return { here, bin, release, update, version, binFiles };
}

describe("with a newer release", () => {
  test("it keeps the old binary, previews, and merges the new templates with local edits", async () => {
    const { here, release, update, version, binFiles } = beforeUpdate();
    here.edit(REVIEWER, /^description: .*/m, "description: Ours");
    const { code, stdout } = await update([], { DOMESTIQUE_UPDATE_SOURCE: (await serve(release)).url });
    expect(code).toBe(0);
    expect(stdout).toMatch(/Preview.*reviewer\.md.*Applying.*reviewer\.md/s);
    expect(here.read(REVIEWER)).toContain("description: Ours");
    expect(here.read(REVIEWER)).toContain(NEW_RULE);
    expect([version(), version("domestique.previous")]).toEqual(["99.0.0", VERSION]);
    expect(binFiles()).toEqual(["domestique", "domestique.previous"]);
  });

  test("--json prints one document, with an entry for each folder", async () => {
    const { release, update } = beforeUpdate();
    const { code, json } = await update(["--source", release.path, "--json", ".", "./gone"]);
    expect([code, json.exitCode]).toEqual([1, 1]);
    expect(json.installs).toMatchObject([
      { folder: ".", exitCode: 0, changes: expect.arrayContaining([{ path: REVIEWER, action: "updated" }]) },
      { folder: "./gone", exitCode: 1, error: expect.stringContaining("not a directory") },
    ]);
  });

  test("--dry-run previews the new templates and replaces nothing", async () => {
    const { here, release, update, version, binFiles } = beforeUpdate();
    const before = here.tree();
    const { code, stdout } = await update(["--source", release.path, "--dry-run"]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/Would update.*reviewer\.md/s);
    expect([here.tree(), version(), binFiles()]).toEqual([before, VERSION, ["domestique"]]);
  });

  test("it follows a redirect to an archive that is labelled as gzip-encoded", async () => {
    const { release, update, version } = beforeUpdate();
    const { url } = await serve(release, {
      [ARCHIVE]: (response) => response.writeHead(302, { location: "/stored" }).end(),
      stored: (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(release.read(ARCHIVE, null)),
    });
    expect([(await update(["--source", url])).code, version()]).toEqual([0, "99.0.0"]);
  });

  test("a password and a token in the address are sent, and never printed", async () => {
    const { release, update } = beforeUpdate();
    const guarded = (name) => (response) =>
      response.writeHead(response.req.headers.authorization ? 200 : 401).end(release.read(name, null));
    const routes = ["manifest.json", ARCHIVE].map((name) => [`${name}?token=secret`, guarded(name)]);
    const source = (await serve(release, Object.fromEntries(routes))).url.replace("//", "//me:secret@");
    const refused = await update(["--source", `${source}/elsewhere?token=secret`]);
    const updated = await update(["--source", `${source}?token=secret`]);
    expect([refused.code, updated.code]).toEqual([4, 0]);
    expect(refused.output + updated.output).not.toContain("secret");
  });

  test.runIf(process.platform === "linux" && installed("script"))(
    "a terminal gets a progress bar that cannot wrap, and a pipe gets none",
    async () => {
      const { here, bin, release, update } = beforeUpdate();
      const args = ["--dry-run", "--source", (await serve(release)).url];
      const command = [bin.join("domestique"), "update", ...args].join(" ");
      const { stdout } = await here.start("script", ["-qec", command, "/dev/null"]).done;
      expect(stdout).toContain("\r\x1b[?7lDownloading");
      expect((await update(args)).output).not.toContain("Downloading");
    },
  );

  test("an interrupted download leaves nothing", async () => {
    const { here, bin, release, binFiles } = beforeUpdate();
    const { url, requests } = await serve(release, { [ARCHIVE]: stall });
    const { child, done } = here.start(bin.join("domestique"), ["update", "--source", url]);
    await expect.poll(() => requests, { timeout: 60_000 }).toContain(ARCHIVE);
    child.kill("SIGINT");
    await done;
    expect(binFiles()).toEqual(["domestique"]);
  });

  test("a conflict exits 3 and leaves the file; --force takes the template", async () => {
    const { here, release, update } = beforeUpdate((text) => text.replace(/^description: .*/m, "description: New"));
    const edited = here.edit(REVIEWER, /^description: .*/m, "description: Ours").read(REVIEWER);
    expect((await update(["--source", release.path])).code).toBe(3);
    expect(here.read(REVIEWER)).toBe(edited);
    expect((await update(["--keep-binary", "--force"])).code).toBe(0);
    expect(here.read(REVIEWER)).toContain(NEW_RULE);
  });

  test("a folder with no install is left alone, and one that fails does not stop the rest", async () => {
    const { here, release, update } = beforeUpdate();
    const plain = here.at("../-plain");
    const { code, stderr } = await update(["--source", release.path, "../missing", plain.path, "."]);
    expect(code).toBe(1);
    expect(stderr).toContain("missing");
    expect(here.has("../missing")).toBe(false);
    expect(plain.tree()).toEqual({});
    expect(here.read(REVIEWER)).toContain(NEW_RULE);
  });

  test("update.sh works from cron's home directory and bare environment", () => {
    const { here, release, version } = beforeUpdate();
    const home = here.at(here.home);
    const cron = ["-i", `HOME=${here.home}`, "PATH=/usr/bin:/bin", join(PROJECT, "scripts/update.sh")];
    expect(home.run("env", [...cron, "--source", release.path]).code).toBe(0);
    expect([version(), home.has(".claude")]).toEqual(["99.0.0", false]);
    expect(home.run("env", [...cron, "--keep-binary", here.path]).code).toBe(0);
    expect(here.read(REVIEWER)).toContain(NEW_RULE);
  });

  test("the global install is updated only under --global", async () => {
    const { here, release, update } = beforeUpdate();
    here.dom("--global");
    expect((await update(["--source", release.path, here.home])).code).toBe(0);
    expect(here.read(join(here.home, REVIEWER))).not.toContain(NEW_RULE);
    expect((await update(["--keep-binary", "--global"])).code).toBe(0);
    expect(here.read(join(here.home, REVIEWER))).toContain(NEW_RULE);
    expect(here.read(REVIEWER)).not.toContain(NEW_RULE);
  });

  test("two updates at once both succeed, and clear what a killed one left", async () => {
    const { bin, release, update, version, binFiles } = beforeUpdate();
    bin.write({ ".domestique-update-4194305-x/domestique": "half" });
    const both = await Promise.all([1, 2].map(() => update(["--source", release.path, release.path])));
    expect(both.map(({ code }) => code)).toEqual([0, 0]);
    expect([version("domestique.previous"), binFiles().length]).toEqual([VERSION, 2]);
  });

  test.skipIf(process.getuid() === 0)(
    "a binary in a read-only folder can preview, but not replace itself",
    async () => {
      const { bin, release, update, version } = beforeUpdate();
      chmodSync(bin.path, 0o555);
      const refused = await update(["--source", release.path]);
      const previewed = await update(["--source", release.path, "--dry-run"]);
      chmodSync(bin.path, 0o755);
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("--keep-binary") });
      expect([previewed.code, version()]).toEqual([0, VERSION]);
    },
  );

  test("wrong usage is refused before the binary is replaced", async () => {
    const { release, update, version } = beforeUpdate();
    expect((await update(["--source", release.path, "--guest", "--no-guest"])).code).toBe(2);
    expect((await update(["--source", release.path, "--platform", "vim"])).code).toBe(2);
    expect(version()).toBe(VERSION);
  });
});

test("a bad source exits 4, names the cause and changes nothing", async () => {
  const { here, bin, release, update, binFiles } = beforeUpdate();
  const served = async (routes) => (await serve(release, routes)).url;
  const other = (name, version, binary) => publish(here.at(`../${name}`), version, binary).path;
  const files = here.at("../files").write({ empty: "", stranger: "#!/bin/sh\necho 99.0.0\n" });
  const sources = [
    ["", "--source is empty"],
    ["https://", "not a valid URL"],
    ["file:///%zz", "Could not read"],
    ["../nowhere", "does not exist"],
    [files.path, "manifest.json"],
    [files.join("empty"), "not a domestique binary"],
    [files.join("stranger"), "not a domestique binary"],
    [other("broken", "99.0.0", "\x7fELF"), "not a domestique binary"],
    [other("mislabelled", "99.0.0", otherBuild("98.0.0")), "lists 99.0.0 but holds 98.0.0"],
    [`${await served()}/elsewhere`, "404"],
    [await served({ "manifest.json": (response) => response.end("<html>") }), "not a domestique manifest"],
    [await served({ "manifest.json": (response) => response.end(" ".repeat(2e6)) }), "over 1 MB"],
    [
      await served({ "manifest.json": (response) => response.end('{"version":"99.0.0","sha256":{}}') }),
      "no binary for",
    ],
    [await served({ [ARCHIVE]: (response) => response.end("other") }), "SHA-256"],
    [await served({ [ARCHIVE]: cutShort }), "Could not fetch"],
  ];
  const state = () => [here.tree(), statSync(bin.join("domestique")).ino, binFiles()];
  const before = state();
  const refusal = (cause) => ({ code: 4, stderr: expect.stringContaining(cause) });
  for (const [source, cause] of sources) {
    expect(await update(["--source", source, "--platform", "both"])).toMatchObject(refusal(cause));
  }
  const stalled = { DOMESTIQUE_UPDATE_SOURCE: await served({ [ARCHIVE]: stall }), DOMESTIQUE_UPDATE_TIMEOUT: "0.3" };
  expect(await update([], stalled)).toMatchObject(refusal("sent nothing for 0.3 s"));
  expect(state()).toEqual(before);
});

describe("with nothing newer", () => {
  test("a binary from a checkout applies its own templates", async () => {
    const { here, update } = beforeUpdate();
    here.remove(REVIEWER);
    expect(await update([])).toMatchObject({ code: 0, stdout: expect.stringContaining("built from a checkout") });
    expect(here.has(REVIEWER)).toBe(true);
  });

  test.each([VERSION, "0.1.0"])("release %s is not downloaded, and --quiet is silent", async (offered) => {
    const { here, release, update } = beforeUpdate();
    const { url, requests } = await serve(publish(release, offered, otherBuild(offered)));
    const before = here.tree();
    expect(await update(["--source", `${url}/install.sh`, "--quiet"])).toMatchObject({ code: 0, output: "" });
    expect([requests, here.tree()]).toEqual([["manifest.json"], before]);
  });

  test("a local binary is taken if it differs, unless it is older", async () => {
    const { here, update, binFiles } = beforeUpdate();
    const builds = here.at("../builds").write({ older: otherBuild("0.1.0"), rebuilt: otherBuild(VERSION) });
    chmodSync(builds.join("rebuilt"), 0o644);
    expect((await update(["--source", builds.join("older")])).stdout).toContain("Keeping");
    expect((await update(["--source", BINARY], { PATH: "" })).stdout).toContain("is current");
    expect(binFiles()).toEqual(["domestique"]);
    expect((await update(["--source", builds.join("rebuilt")])).stdout).toContain("Updated domestique");
  });

  test("a teammate's newer templates are rolled back only under --force", () => {
    const { here } = beforeUpdate();
    here.run(BINARY, [], { env: { DOMESTIQUE_TEMPLATES: here.join("../templates") } });
    stampVersion(here, "99.0.0");
    expect(here.dom("update", "--keep-binary")).toMatchObject({ code: 1, stderr: expect.stringContaining("newer") });
    expect(here.read(REVIEWER)).toContain(NEW_RULE);
    expect(here.dom("update", "--keep-binary", "--force").code).toBe(0);
    expect(here.read(REVIEWER)).not.toContain(NEW_RULE);
  });

  test("--platform installs that client, and a later update adds no other", () => {
    const here = repo();
    expect(here.dom("update", "--source", BINARY, "--platform", "codex", "--guest").code).toBe(0);
    expect(here.dom("update", "--source", BINARY).code).toBe(0);
    expect([here.has(".codex/agents/reviewer.toml"), here.has(".claude"), here.status()]).toEqual([true, false, ""]);
  });
});

test("a repo in the middle of a rebase is left alone", () => {
  const here = repo();
  here.dom();
  here.commit().remove(".claude/agents/reviewer.md").at(".git/rebase-merge");
  expect(here.dom("update", "--quiet")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("middle of a rebase"),
  });
  expect(here.has(".claude/agents/reviewer.md")).toBe(false);
});

test("a held binary looks at no source until the hold ends", () => {
  const here = repo();
  expect(here.dom("update", "--hold").stdout).toContain("is held");
  expect(here.dom("update", "--source", "../nowhere").code).toBe(0);
  expect(here.dom("update", "--no-hold", "--source", "../nowhere").code).toBe(4);
});
