import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, PROJECT, repo } from "../support/sandbox.ts";
import { ARCHIVE, cutShort, installed, otherBuild, publish, serve, VERSION } from "./support.ts";

const SCRIPT = readFileSync(join(PROJECT, "install.sh"), "utf8");
const BASH = process.env.DOMESTIQUE_TEST_BASH ?? "bash";

/** A repo with no domestique on PATH, and a served release whose binary is a small stand-in. */
async function withRelease(routes = {}, binary = otherBuild("7.0.0")) {
  const here = repo().remove("../bin/domestique");
  const release = publish(here.at("../release"), "7.0.0", binary);
  const { url, requests } = await serve(release, routes);
  const script = SCRIPT.replace("RELEASE_URL=''", `RELEASE_URL='${url}'`);
  const pipe = (args = [], env = {}, input = script) => here.start(BASH, ["-s", "--", ...args], { input, env }).done;
  return { here, release, requests, script, pipe, bin: here.at("../home/.local/bin") };
}

test("a real release installs through a pipe, and then updates from its own address", async () => {
  const here = repo().remove("../bin/domestique");
  const release = here.at("../release");
  const { url, requests } = await serve(release);
  const flags = ["--out", release.path, "--base-url", `${url}/`, "--targets", "host"];
  expect(here.run(join(PROJECT, "node_modules/.bin/bun"), [join(PROJECT, "scripts/release.ts"), ...flags]).code).toBe(
    0,
  );
  expect(JSON.parse(release.read("manifest.json")).version).toBe(VERSION);

  const piped = `curl -fsSL ${url}/install.sh | ${BASH} -s -- --platform codex`;
  expect(await here.start("sh", ["-c", piped]).done).toMatchObject({ code: 0 });
  expect(here.has(".codex/agents/implementer.toml")).toBe(true);
  expect(here.has(".claude")).toBe(false);

  requests.length = 0;
  const update = await here.start(join(here.home, ".local/bin/dom"), ["update", "--quiet"]).done;
  expect(update).toMatchObject({ code: 0, output: "" });
  expect(requests).toEqual(["manifest.json"]);
});

test("with no arguments it installs the binary alone, and says what comes next", async () => {
  const { here, pipe } = await withRelease();
  const { code, stderr } = await pipe();
  expect(code).toBe(0);
  expect(stderr).toMatch(/is not on PATH.*Next, in a repository/s);
  expect(here.tree()).toEqual({});
  expect(here.at("../home").find(/[^/]$/)).toEqual([".local/bin/dom", ".local/bin/domestique"]);
});

test("it installs twice into a folder with an awkward name", async () => {
  const { here, pipe } = await withRelease();
  const bin = here.at("../it's $my bin");
  const env = { DOMESTIQUE_BIN_DIR: bin.path, PATH: `${bin.path}:${here.env.PATH}` };
  await pipe([], env);
  expect((await pipe([], env)).stderr).not.toContain("Warning");
  expect(here.run(bin.join("dom"), ["--version"]).stdout).toBe("7.0.0\n");
});

test("it leaves another program called dom, and a domestique that npm owns", async () => {
  const { bin, pipe } = await withRelease();
  bin.write({ dom: "mine" });
  expect((await pipe()).stderr).toContain("left alone");
  expect(bin.read("dom")).toBe("mine");

  const before = bin.remove("domestique").link("domestique", "../lib/node_modules/domestique/main.js").tree();
  expect(await pipe()).toMatchObject({ code: 1, stderr: expect.stringContaining("npm uninstall") });
  expect(bin.tree()).toEqual(before);
});

test("it does not hide a dom that is elsewhere on PATH, unless that is domestique too", async () => {
  const { here, bin, pipe } = await withRelease();
  here.program("dom", "echo mine");
  expect([(await pipe()).stderr, bin.has("dom")]).toEqual([expect.stringContaining("left alone"), false]);

  here.program("domestique", "echo older").remove("../bin/dom").link("../bin/dom", "domestique");
  expect([(await pipe()).stderr, bin.has("dom")]).toEqual([expect.stringContaining("comes first on PATH"), true]);
});

test("a tilde that no shell expanded means the home directory", async () => {
  const { here, pipe } = await withRelease();
  await pipe([], { DOMESTIQUE_BIN_DIR: "~/tools" });
  expect([here.has("../home/tools/domestique"), here.tree()]).toEqual([true, {}]);
});

test.each([
  ["is cut short", { [ARCHIVE]: cutShort }, "could not download"],
  ["stalls", { [ARCHIVE]: (response) => response.flushHeaders() }, "could not download"],
  ["has the wrong sum", { [ARCHIVE]: (response) => response.end("other") }, "SHA-256"],
  ["is not in the manifest", { "manifest.json": (response) => response.end("<html>") }, "lists no"],
  ["does not run", {}, "does not run here"],
])("a download that %s leaves the old binary", async (_, routes, message) => {
  const { bin, pipe } = await withRelease(routes, "#!/bin/sh\nexit 1\n");
  const before = bin.write({ domestique: "old" }).tree();
  const result = await pipe(["."], { DOMESTIQUE_UPDATE_TIMEOUT: "1" });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(bin.tree()).toEqual(before);
});

test("a script that is cut short does nothing", async () => {
  const { bin, pipe, requests, script } = await withRelease();
  const end = script.lastIndexOf("}");
  for (const length of [300, end >> 1, end - 6, end - 1, end]) await pipe(["."], {}, script.slice(0, length));
  expect(requests).toEqual([]);
  expect(bin.tree()).toEqual({});
});

test("piped, it runs nothing from the current directory", async () => {
  const { here, pipe } = await withRelease();
  const planted = "#!/bin/sh\ntouch ran\n";
  here.write({ "scripts/build.ts": "", main: "", bash: "", uname: planted }).program("npm", "touch ran");
  here.run("chmod", ["+x", "uname"]);
  expect((await pipe([], {}, SCRIPT)).stderr).toContain("names no release");
  expect((await pipe([], { PATH: `.:${here.env.PATH}` })).code).toBe(0);
  expect(here.has("ran")).toBe(false);
});

test.each([
  ["Darwin", "arm64", "glibc", "darwin-arm64"],
  ["Darwin", "x86_64", "glibc", "darwin-x64"],
  ["Linux", "aarch64", "glibc", "linux-arm64"],
  ["Linux", "x86_64", "musl libc", "linux-x64-musl"],
])("%s on %s with %s takes %s", async (system, processor, libc, target) => {
  const { here, pipe } = await withRelease({ "manifest.json": (response) => response.end("{}") });
  here.program("uname", `[ $1 = -s ] && echo ${system} || echo ${processor}`);
  here.program("ldd", `echo ${libc} >&2; exit 1`).program("sysctl", "exit 1");
  expect((await pipe()).stderr).toContain(`domestique-${target}.gz`);
});

test.runIf(installed("shellcheck"))("the shell scripts pass shellcheck", () => {
  const scripts = ["install.sh", "scripts/update.sh", "scripts/prepare.sh", ".ci/run"];
  const paths = scripts.map((script) => join(PROJECT, script));
  expect(folder().run("shellcheck", paths)).toMatchObject({ code: 0, output: "" });
});
