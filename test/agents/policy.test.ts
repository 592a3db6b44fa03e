// One table of what a confined command may do with each file, held against this system's sandbox and against Seatbelt's profile.
import { readlinkSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { exec } from "../../src/platform/exec.ts";
import { isOnPath } from "../../src/platform/programs.ts";
import { withCaches } from "../../src/sandbox/cache-layers.ts";
import { sandboxPolicy } from "../../src/sandbox/policy.ts";
import { sandboxPrefix } from "../../src/sandbox/sandbox.ts";
import { seatbeltPrefix } from "../../src/sandbox/seatbelt.ts";
import { repo } from "../support/sandbox.ts";
import { profileIn } from "./seatbelt-profile.ts";
import { enter, hasSandbox } from "./support.ts";

/** Paths are from the checkout. */
const TABLE = {
  "src/app.js": "write",
  ".git/objects/info/packs": "write",
  ".git/config": "read",
  ".git/hooks/pre-commit": "read",
  "../scratch/tmp/file": "write",
  "../scratch/settings.json": "hidden",
  "../tmp/other-program": "hidden",
  "../users/.env": "hidden",
  "../home/.aws/credentials": "hidden",
  "../home/notes": "hidden",
  "../home/.npmrc": "read",
  "../home/.nvm/alias": "read",
  "../home/.npm/entry": "hidden",
  "../home/shown/file": "read",
  "../home/shown/output/file": "write",
  "../home/shown-not/file": "hidden",
};
const PATHS = Object.keys(TABLE);
const MARK = "# canary\n";

function policyFor(checkout, settings = {}) {
  enter(checkout);
  const { path: scratch } = checkout.at("../scratch");
  return sandboxPolicy(checkout.path, { settings, hidden: [checkout.join("../users")] }, scratch);
}

function withTable(more) {
  const checkout = repo().program("npm", "");
  checkout.write(Object.fromEntries(PATHS.map((path) => [path, MARK])));
  const settings = { sandbox_read: ["~/shown"], sandbox_write: ["~/shown/output"], ...more };
  return { checkout, policy: policyFor(checkout, settings) };
}

const accessOf = (canRead, canWrite) => (canWrite ? "write" : canRead ? "read" : "hidden");

test.runIf(hasSandbox || process.platform === "darwin")("this system's sandbox holds each row", async () => {
  const { checkout, policy } = withTable();
  const script = 'for path; do grep -q canary "$path" && echo "$path"; echo changed >> "$path"; done';
  const [program, ...args] = [...sandboxPrefix(policy), "sh", "-c", script, "sh", ...PATHS];
  const read = (await exec(program, args, { cwd: checkout.path })).stdout.split("\n");
  const found = PATHS.map((path) => [path, accessOf(read.includes(path), checkout.read(path) !== MARK)]);
  expect(Object.fromEntries(found)).toEqual(TABLE);
});

test("Seatbelt's profile holds each row", () => {
  const { checkout, policy } = withTable();
  const allows = profileIn(seatbeltPrefix(policy));
  const found = PATHS.map((path) => {
    const file = { path: checkout.join(path) };
    const canWrite = ["file-write-data", "file-write-unlink"].some((operation) => allows(operation, file));
    return [path, accessOf(allows("file-read-data", file), canWrite)];
  });
  expect(Object.fromEntries(found)).toEqual(TABLE);
});

test.each([
  ["read the system", "file-read-data", { path: "/usr/bin/git" }, true],
  ["change the system", "file-write-data", { path: "/usr/local/bin/git" }, false],
  ["write to /dev/null", "file-write-data", { path: "/dev/null" }, true],
  ["signal its own processes", "signal", { target: "same-sandbox" }, true],
  ["signal another process", "signal", { target: "others" }, false],
  ["start an app", "lsopen", {}, false],
  ["read the clipboard", "mach-lookup", { "global-name": "com.apple.pasteboard.1" }, false],
  ["reach the loopback", "network-outbound", { host: "localhost" }, true],
  ["reach Docker", "network-outbound", { path: "/private/var/run/docker.sock" }, false],
  ["reach the internet", "network-outbound", { host: "example.com" }, "if online"],
  ["verify a certificate", "mach-lookup", { "global-name": "com.apple.trustd.agent" }, "if online"],
])("under Seatbelt, may a command %s? (%s)", (_, operation, subject, expected) => {
  const on = (network) => profileIn(seatbeltPrefix({ rules: [], network }))(operation, subject);
  expect({ offline: on("private"), online: on("host") }).toEqual({
    offline: expected === true,
    online: expected !== false,
  });
});

test("under Seatbelt, a setup of changed code reaches the internet and the user's registry, and no other local port", () => {
  const localServers = [{ host: "localhost", port: 4873 }];
  const allows = profileIn(seatbeltPrefix({ rules: [], network: "public", localServers }));
  const reaches = (host, port) => allows("network-outbound", { host, port });
  expect([reaches("example.com", 443), reaches("localhost", 4873), reaches("localhost", 5432)]).toEqual([
    true,
    true,
    false,
  ]);
});

test.runIf(isOnPath("strace"))("on macOS, tools do not come upon a hidden file, which would give EPERM", async () => {
  const checkout = repo().program("npm", "");
  const home = checkout.at(checkout.home);
  const hidden = { ".work": "[user]\nname = Rider\n", ".yarnrc.yml": "npmAuthToken: in-yarn\n", ".anyrc": "" };
  home.write({ ...hidden, ".nvm/alias": "lts\n", ".config/git/config": "[user]\nemail = rider@example.com\n" });
  home.write({ ".gitconfig": `[include]\npath = ${home.join(".work")}\n` });
  vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => vi.restoreAllMocks());
  const { env, commandEnv } = policyFor(checkout);

  const denial = [
    "-fqq",
    "-o",
    "/dev/null",
    "-e",
    "inject=%file:error=EPERM",
    ...Object.keys(hidden).flatMap((name) => ["-P", home.join(name)]),
  ];
  const script =
    'git config user.name; git config user.email; cat ~/.nvm/alias ~/.yarnrc.yml ~/.anyrc; dirname "$(mktemp -d -t x)"';
  const { stdout, stderr } = await exec("strace", [...denial, "sh", "-c", script], {
    cwd: checkout.path,
    env: { ...env, ...commandEnv },
  });
  expect(stdout).toBe(`Rider\nrider@example.com\nlts\n${env.TMPDIR}\n`);
  expect(stderr).toMatch(/^(?:cat: .*: No such file or directory\n){2}$/);
});

test("on macOS, tools are led to copies of the user's caches, and Seatbelt lets them write only those", async () => {
  const checkout = repo().program("npm", "").program("cargo", "");
  const home = checkout.at(checkout.home).write({ ".npm/entry": "mine", "rust/registry/crate": "mine" });
  enter(checkout, { CARGO_HOME: home.join("rust") });
  vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => vi.restoreAllMocks());
  const { confinement, env } = await withCaches({ settings: {} }, {}, "npm ci && cargo fetch", async (it) => it);
  const policy = sandboxPolicy(checkout.path, confinement, checkout.at("../scratch").path, env);
  const allows = profileIn(seatbeltPrefix(policy));

  for (const path of [`${readlinkSync(`${policy.commandEnv.HOME}/.npm`)}/entry`, `${env.CARGO_HOME}/registry/crate`]) {
    expect(checkout.read(path)).toBe("mine");
    expect(allows("file-write-unlink", { path }), path).toBe(true);
  }
  for (const path of [home.join(".npm/entry"), home.join("rust/registry/crate")])
    expect(allows("file-write-unlink", { path }), path).toBe(false);
});
