// The real hook managers are in test/clients/hook-managers.test.ts.
import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { installed, session } from "../hooks/support.ts";
import { repo } from "../support/sandbox.ts";
import { AWS_KEY } from "./dummies.ts";
import { commit, leak, push, SWITCHED_OFF, withRemote, withScript } from "./support.ts";

test.each([
  ["a shell script", ".git/hooks", "#!/bin/sh\ncat > ../refs\nexit 0"],
  [
    "another language",
    ".git/hooks",
    "#!/usr/bin/env node\nfs = require('fs'); fs.writeFileSync('../refs', fs.readFileSync(0))",
  ],
  ["core.hooksPath", "my hooks", "#!/usr/bin/env bash\nset -eu\nexec cat > ../refs\n"],
])("the user's own hook still runs, and comes back whole: %s", (_, hooks, script) => {
  const project = withRemote(withScript(repo(), `${hooks}/pre-push`, script));
  if (hooks !== ".git/hooks") project.git("config", "core.hooksPath", hooks);
  const before = project.tree(hooks);
  project.dom("--with", "release-gate,parity");
  expect(project.dom("--check").code).toBe(0);
  expect(push(project).code).toBe(0);
  expect(project.read("../refs")).toMatch(/^HEAD \w+ refs\/heads\/main 0+\n$/);
  project.write({ leak: AWS_KEY }).git("add", "leak");
  commit(project);
  expect(push(project).code).toBe(1);
  project.dom("--uninstall");
  expect(project.tree(hooks)).toEqual(before);
});

test("a Node hook still starts in an ES module package", () => {
  const project = repo({ "package.json": '{"type":"module"}' });
  withScript(project, ".git/hooks/pre-commit", "#!/usr/bin/env node\nconsole.log('mine')\n").dom("--with", "parity");
  expect(commit(project, "--allow-empty")).toMatchObject({ code: 0, stderr: expect.stringContaining("mine") });
});

test("a hook that goes by its own name is not renamed", () => {
  const project = withScript(repo(), ".git/hooks/pre-commit", "#!/usr/bin/env ruby\ntype = File.basename($0)\n");
  const before = project.tree(".git/hooks");
  expect(project.dom("--with", "parity").output).toContain("The pre-commit check is off");
  expect(project.tree(".git/hooks")).toEqual(before);
});

test("a hook that was switched off stays off", () => {
  const project = withRemote(withScript(repo(), ".git/hooks/pre-push", "#!/bin/sh\nexit 1\n", 0o644));
  const before = project.tree(".git/hooks");
  project.dom("--with", "release-gate");
  expect(push(project).code).toBe(0);
  project.dom("--without", "release-gate");
  expect(project.tree(".git/hooks")).toEqual(before);
});

test.each(["--guest", "--no-guest"])("with %s, a committed hook runs after the check and is not edited", (mode) => {
  const project = withRemote(withScript(repo(), "hooks/pre-push", "#!/bin/sh\necho theirs >&2\n").commit());
  project.git("config", "core.hooksPath", "hooks");
  const config = project.read(".git/config");
  project.dom(mode, "--with", "release-gate");
  expect(project.git("diff", "--name-only")).toBe("");
  expect(push(project)).toMatchObject({ code: 0, output: "theirs\n" });
  expect(push(leak(project)).stderr).toContain("BLOCKED");
  project.dom("--uninstall");
  expect(project.read(".git/config")).toBe(config);
  expect(project.has(".git/domestique/hooks")).toBe(false);
});

test("a clone keeps the check and the user's hooks wherever it is moved, and when it is back", () => {
  const project = withRemote(withScript(repo(), "hooks/pre-push", "#!/bin/sh\necho theirs >&2\n").commit());
  project.git("config", "core.hooksPath", "hooks");
  project.dom("--with", "release-gate");
  project.commit().git("worktree", "add", "-q", "../at-home");
  const expectGate = (place) => {
    expect(push(place), place.path).toMatchObject({ code: 0, output: "theirs\n" });
    expect(push(leak(place)).stderr, place.path).toContain("BLOCKED");
    place.git("reset", "-q", "--hard", "HEAD~");
  };
  renameSync(project.path, project.join('../[ü] "moved"'));
  const moved = project.at('../[ü] "moved"');
  expectGate(moved);
  moved.git("worktree", "add", "-q", "../away");
  expectGate(moved.at("../away"));
  moved.dom();
  renameSync(moved.path, project.path);
  expectGate(project);
  expectGate(project.at("../at-home"));
});

test("a moved clone keeps the check when husky sets core.hooksPath there", () => {
  const project = withRemote(installed("release-gate"));
  renameSync(project.path, project.join("../moved"));
  const moved = project.at("../moved").write({ ".husky/_/.gitignore": "*" });
  moved.git("config", "core.hooksPath", ".husky/_");
  expect(push(leak(moved)).stderr).toContain("BLOCKED");
});

test.each(SWITCHED_OFF)("when %s, an agent has to put the check back before it pushes", (_, switchOff) => {
  const project = withRemote(installed("release-gate"));
  const agent = session(project);
  expect(agent.shell("cp mine .git/hooks/pre-push && git push")).toContain("would not check this push");
  switchOff(project);
  expect(agent.shell("git commit -am x && git push")).toContain("would not check this push");
  project.dom();
  expect(agent.shell("git push")).toBeUndefined();
});

test("undo takes our section out of git's config, and keeps what git has added since", () => {
  const project = repo();
  project.dom("--with", "release-gate");
  withRemote(project);
  expect(project.dom("undo").code).toBe(0);
  expect(project.read(".git/config")).not.toContain("domestique/");
  expect(push(leak(project)).code).toBe(0);
});

test("a check that another tool overwrites is back after the next commit", () => {
  const project = withRemote(installed("release-gate"));
  withScript(project, ".git/hooks/pre-push", "#!/bin/sh\necho theirs >&2\n");
  expect(push(project.commit())).toMatchObject({ code: 0, output: "theirs\n" });
  expect(push(leak(project)).stderr).toContain("BLOCKED");
});

test("a session is told when its clone lacks the hooks", () => {
  const project = installed("release-gate,parity");
  expect(session(project).start()).toBeUndefined();
  project.git("clone", "-q", ".", "../clone");
  const clone = project.at("../clone");
  expect(session(clone).start()).toMatch(/pre-push.*Run `domestique`/);
  clone.dom();
  expect(clone.status()).toBe("");
  expect(session(clone, "claude", { id: "s2" }).start()).toBeUndefined();
});

test("a clone can drop the check after the team has dropped the pack", () => {
  const project = withRemote(installed("release-gate"));
  project.git("revert", "--no-edit", "HEAD");
  expect(push(leak(project)).stderr).toContain("BLOCKED");
  project.dom("--uninstall");
  expect(push(project).code).toBe(0);
});

test.each([{}, { "lefthook-local.yml": "colors: false" }])(
  "lefthook gets the check in its local config: %j",
  (local) => {
    const project = repo({
      "lefthook.yml": "",
      ".gitignore": local["lefthook-local.yml"] ? "*-local.yml" : "",
    }).write(local);
    const before = project.tree();
    project.dom("--guest", "--with", "release-gate");
    expect(parse(project.read("lefthook-local.yml"))["pre-push"].commands.domestique).toMatchObject({
      use_stdin: true,
    });
    expect(project.status()).toBe("");
    project.dom("--uninstall");
    expect(project.tree()).toEqual(before);
  },
);

test("a hooks folder that all repos share is left alone, and still runs", () => {
  const project = withRemote(withScript(repo(), "../home/hooks/pre-push", "#!/bin/sh\necho shared >&2\n"));
  project.git("config", "--global", "core.hooksPath", "~/hooks");
  const before = project.tree("../home/hooks");
  project.dom("--with", "release-gate");
  expect(project.tree("../home/hooks")).toEqual(before);
  expect(push(project).output).toBe("shared\n");
  expect(push(leak(project)).stderr).toContain("BLOCKED");
});

test("installs and work trees share a hook until the last has gone", () => {
  const project = withRemote(repo({ leak: AWS_KEY }));
  project.git("worktree", "add", "-q", "../other");
  const installs = [project, project.at("../other"), project.at("it's $here")];
  for (const install of installs) install.dom(".", "--guest", "--with", "release-gate");
  for (const install of installs) {
    expect(push(install).stderr).toContain("BLOCKED");
    install.dom("--uninstall");
  }
  expect(project.has(".git/hooks/pre-push")).toBe(false);
});

test("a team's own pack can switch the gate on, and takes it along when it goes", () => {
  const project = withRemote(repo({ "team/pack.yaml": "description: Ours\nfeatures: [release-gate]\n" }));
  project.dom("--with", "./team");
  expect(push(leak(project)).stderr).toContain("BLOCKED");
  project.dom("--without", "./team");
  expect(push(project).code).toBe(0);
});

test("a run on a branch that lacks the pack leaves the gate on", () => {
  const project = withRemote(installed("release-gate"));
  project.git("switch", "-qc", "old", "HEAD~");
  project.dom();
  expect(push(leak(project)).stderr).toContain("BLOCKED");
});

test("doctor calls it an error when a later core.hooksPath has turned the check off", () => {
  const project = installed("release-gate");
  project.git("config", "core.hooksPath", "elsewhere");
  const found = project.dom("doctor", "--json").json.findings.filter(({ check }) => check === "git-hooks");
  expect(found).toMatchObject([{ level: "error", fix: "domestique" }]);
});
