import { chmodSync, existsSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { sync } from "../../src/installer/sync.ts";
import { undo } from "../../src/installer/undo.ts";
import { inProcess } from "../support/in-process.ts";
import {
  BEGIN,
  EXCLUDE,
  IMPLEMENTER,
  installed,
  occurrences,
  REVIEWER,
  SIDE_FILE,
  treeWithoutSideFiles,
} from "../support/install.ts";
import { BINARY, repo } from "../support/sandbox.ts";

const fault = vi.hoisted(() => ({ countdown: Number.POSITIVE_INFINITY, dead: false }));

vi.mock("node:fs", async (original) => {
  const fs = await original();
  const failing =
    (name) =>
    (path, content, ...rest) => {
      fault.countdown--;
      if (fault.countdown >= 0 || (fault.countdown < -1 && !fault.dead)) return fs[name](path, content, ...rest);
      if (name === "writeFileSync" && fault.countdown === -1)
        fs[name](path, content.slice(0, content.length / 2), ...rest);
      throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
    };
  const writers = ["writeFileSync", "renameSync", "mkdirSync", "rmSync", "unlinkSync", "chmodSync"];
  return { ...fs, ...Object.fromEntries(writers.map((name) => [name, failing(name)])) };
});

const PENDING = ".git/domestique/installs/.run/pending.json";
const guestInstall = { platforms: ["claude", "codex"], guest: true };

describe.each([
  ["a full disk", false],
  ["a kill", true],
])("%s at each write", (_, dead) => {
  test.each([
    ["a guest install", undefined, guestInstall],
    ["a guest uninstall", guestInstall, { uninstall: true }],
    ["an upgrade with a merge", { platforms: ["claude"] }, {}],
  ])("of %s tears nothing, and a bare run finishes it", async (_, first, request) => {
    const here = repo({ "CLAUDE.md": "host" });
    const { target, pack } = inProcess(here);
    const state = () => ({ ...treeWithoutSideFiles(here), [EXCLUDE]: here.read(EXCLUDE) });
    if (first) await sync(target, first);
    if (first && !first.guest) {
      here.edit(IMPLEMENTER, "model: sonnet", "model: haiku");
      for (const role of pack.roles) role.body += "theirs\n";
      pack.policy += "theirs\n";
    }
    const before = state();
    await sync(target, request);
    const after = state();
    await undo(target, false);

    let step = 0;
    for (let failed = true; failed; step++) {
      Object.assign(fault, { countdown: step, dead });
      await sync(target, request).catch(() => {});
      failed = fault.countdown < 0;
      fault.countdown = Number.POSITIVE_INFINITY;

      for (const [path, content] of Object.entries(state()))
        expect([before[path], after[path]], `${path} at ${step}`).toContain(content);
      if (request.guest || first?.guest) expect(here.status(), `step ${step}`).toBe("");
      if (here.has(PENDING)) await sync(target, {});
      else if (JSON.stringify(state()) === JSON.stringify(before)) continue;
      expect(state(), `step ${step}`).toEqual(after);
      await undo(target, false);
      expect(state(), `undo at ${step}`).toEqual(before);
    }
    expect(step).toBeGreaterThan(10);
  });
});

test("an edit made after a crash is merged, not overwritten", async () => {
  const here = repo();
  const { target, pack } = inProcess(here);
  await sync(target, {});
  pack.roles[1].body += "theirs\n";
  for (let step = 0; !here.has(PENDING); step++) {
    Object.assign(fault, { countdown: step, dead: true });
    await sync(target, {}).catch(() => {});
    fault.countdown = Number.POSITIVE_INFINITY;
  }
  here.edit(REVIEWER, "model: opus", "model: fable");
  await sync(target, {});
  expect(here.read(REVIEWER)).toMatch(/model: fable.*theirs/s);
});

test("after a real kill, a guest is unseen and a bare run takes the dead run's lock and finishes", async () => {
  const whole = installed(repo(), "--guest", "--platform", "both").tree();
  for (let files = 0; files < 6; files++) {
    const here = repo();
    const { child, done } = here.start(BINARY, ["--guest", "--platform", "both"]);
    const cue = here.join(Object.keys(whole)[files * 4]);
    for (const deadline = Date.now() + 20_000; !existsSync(cue) && Date.now() < deadline; );
    child.kill("SIGKILL");
    await done;
    expect(here.status()).toBe("");
    expect(here.dom("--dry-run").stdout).toContain("claude: mode=guest");
    expect([installed(here).tree(), here.status()]).toEqual([whole, ""]);
  }
});

test("runs at once take turns", async () => {
  const here = repo({ "CLAUDE.md": "host\n" });
  const runs = [
    ...["claude", "codex", "both", "claude"].map((platform) =>
      here.start(BINARY, ["--no-guest", "--platform", platform]),
    ),
    ...["a", "b", "c"].map((name) => here.at(name).start(BINARY, [".", "--guest"])),
  ];
  for (const { done } of runs) expect(await done).toMatchObject({ code: 0 });
  expect(occurrences(here.read("CLAUDE.md"), BEGIN)).toBe(1);
  expect(here.find(SIDE_FILE)).toEqual([]);
  expect(here.status()).not.toMatch(/\?\? [abc]\//);
  expect(here.dom("--check").stdout).toMatch(/platforms=both.*Summary \(planned\):\n {2}Skipped/s);
});

test.each([
  ["is read-only", (here) => chmodSync(here.write({ "AGENTS.md": "host\n" }).join("AGENTS.md"), 0o444)],
  ["is read-only", (here) => chmodSync(here.at(".codex").path, 0o555)],
  ["is a directory", (here) => here.at(".codex/agents/reviewer.toml")],
  ["is a file", (here) => here.write({ ".agents": "" })],
])("a path that %s is found before the first write", (problem, arrange) => {
  const here = repo();
  arrange(here);
  const before = here.tree();
  expect(here.dom("--platform", "both")).toMatchObject({ code: 1, stderr: expect.stringContaining(problem) });
  expect(here.tree()).toEqual(before);
  expect(here.dom("--platform", "both", "--dry-run").code).toBe(problem === "is read-only" ? 0 : 1);
});

describe("an uninstall that was cut short", () => {
  async function killedUninstall() {
    const here = installed(repo()).commit();
    const { target } = inProcess(here);
    for (let step = 0; here.has(IMPLEMENTER); step++) {
      Object.assign(fault, { countdown: step, dead: true });
      await sync(target, { uninstall: true }).catch(() => {});
      fault.countdown = Number.POSITIVE_INFINITY;
    }
    expect(here.has(PENDING)).toBe(true);
    // The kill was only simulated, so the process that holds the lock is still alive.
    return here.remove(".git/domestique/install.lock");
  }

  test("is not finished by an update", async () => {
    const here = await killedUninstall();
    const before = here.tree();
    expect(here.dom("update", "--quiet", ".")).toMatchObject({ code: 1, stderr: expect.stringContaining("cut short") });
    expect(here.tree()).toEqual(before);
  });

  test("is dropped once git has put the files back", async () => {
    const here = await killedUninstall();
    here.git("checkout", "-q", ".");
    expect(here.dom("update", "--quiet", ".").code).toBe(0);
    expect(here.status()).toBe("");
  });
});

test("a record that a power cut left empty blocks nothing", () => {
  expect(installed(repo().write({ [PENDING]: "" })).has(REVIEWER)).toBe(true);
});
