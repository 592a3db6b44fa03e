import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { repo } from "../support/sandbox.ts";
import { installed } from "./support.ts";

const KEY = `AKIA${"Q7".repeat(8)}`;
const LIST = ".domestique/disallowed-patterns.txt";
const commit = (project, ...args) => project.run("git", ["commit", "-qm", "change", ...args]);
const push = (project, ...refs) => project.run("git", ["push", "-q", "origin", ...(refs.length > 0 ? refs : ["HEAD"])]);

function withRemote(project) {
  project.git("init", "-q", "--bare", "../remote.git");
  project.git("remote", "add", "origin", project.join("../remote.git"));
  return project;
}

function withScript(project, path, text, mode = 0o755) {
  chmodSync(project.write({ [path]: text }).join(path), mode);
  return project;
}

describe("parity", () => {
  test("it is the staged files that must match", () => {
    const project = installed("parity").append("AGENTS.md", "New rule.\n");
    project.write({ "src/app.js": "two\n" });
    expect(commit(project, "src/app.js").code).toBe(0);
    project.append("CLAUDE.md", "New rule.\n").git("add", "AGENTS.md");
    const { code, stderr } = commit(project);
    expect(code).toBe(1);
    project.run("sh", ["-c", /To keep AGENTS.md: (.*)/.exec(stderr)[1]]);
    expect(commit(project).code).toBe(0);
  });

  test("the fix works in the folder where the commit was made", () => {
    const below = installed("parity").append("AGENTS.md", "New rule.\n").at("src");
    below.run("sh", ["-c", /To keep AGENTS.md: (.*)/.exec(commit(below, "-a").stderr)[1]]);
    expect(commit(below).code).toBe(0);
  });

  test("a link or a lone import counts, and a deletion does not", () => {
    const project = installed("parity");
    expect(commit(project.remove("CLAUDE.md"), "-a").stderr).toContain("AGENTS.md without CLAUDE.md");
    expect(commit(project.write({ "CLAUDE.md": "\ufeff@AGENTS.md\r\n" }), "-a").code).toBe(0);
    expect(commit(project.remove("CLAUDE.md").link("CLAUDE.md", "./AGENTS.md"), "-a").code).toBe(0);
  });
});

describe("release gate", () => {
  test("a secret in any outgoing commit stops the push, and is not printed", () => {
    const project = withRemote(installed("release-gate,guard,journal,lead,sprint,fleet,parity"));
    expect(push(project)).toMatchObject({ code: 0, output: "" });
    project.git("switch", "-qc", "topic");
    project.write({ "a b.txt": `one\n++ two\nkey=${KEY}\n`, ".gitattributes": "*.txt -diff\n", ".env": "" }).commit();
    project.write({ "wide.txt": Buffer.from(`\n${KEY}`, "utf16le") }).commit();
    project.remove("a b.txt").remove(".env").commit(`Remove\n\n${KEY}`);
    const { code, output } = push(project);
    expect(code).toBe(1);
    expect(output.match(/(?<=BLOCKED: ).*(?= in )/g)).toEqual([
      "L-04 AWS key message:3",
      "L-04 AWS key wide.txt:2",
      "disallowed file .env",
      "L-04 AWS key a b.txt:3",
    ]);
    expect(output).not.toContain(KEY);
  });

  test("what the remote has is not scanned again, but a merge's own lines and a tag's message are", () => {
    const project = withRemote(installed("release-gate")).write({ old: KEY }).commit();
    push(project, "--no-verify", "HEAD");
    project.git("switch", "-qc", "topic");
    expect(push(project.write({ a: "1\n" }).commit()).code).toBe(0);
    expect(push(project, ":topic").code).toBe(0);
    project.git("tag", "-am", KEY, "v1");
    expect(push(project, "v1").stderr).toContain("message:1 in refs/tags/v1");
    project.git("switch", "-q", "main");
    project.git("merge", "-q", "--no-ff", "--no-commit", "topic");
    expect(push(project.append("a", KEY).commit()).stderr).toContain("AWS key a:2");
  });

  test("what was fetched from a remote's former address is scanned for its new one", () => {
    const project = withRemote(installed("release-gate")).write({ old: KEY }).commit();
    push(project, "--no-verify", "HEAD");
    project.git("init", "-q", "--bare", "../public.git");
    project.git("remote", "set-url", "origin", project.join("../public.git"));
    for (const ref of ["HEAD", "HEAD:refs/heads/other"]) expect(push(project, ref).stderr).toContain("AWS key old:1");
  });

  test("a branch that others have moved on still counts as pushed", () => {
    const project = withRemote(installed("release-gate")).write({ old: KEY }).commit();
    push(project, "--no-verify", "HEAD");
    project.git("clone", "-qb", "main", "../remote.git", "../theirs");
    push(project.at("../theirs").commit("theirs"));
    expect(push(project.commit(), "HEAD:refs/heads/topic")).toMatchObject({ code: 0, output: "" });
  });

  test("the defaults catch a lock file's credentials and bare variables, but no version or example", () => {
    const secret = "k3y".repeat(7);
    const project = withRemote(installed("release-gate")).write({
      ".env.local": "",
      "docs.md": `AKIA${"IOSFODNN7"}EXAMPLE\nAPI_KEY=$API_KEY_FROM_VAULT_2\nAPI_KEY=your-key-goes-here-123\n`,
      "prod.env": `DB_PASSWORD=${secret}\r\n`,
      "settings.py": `SECRET_KEY = "${secret}"\n`,
      "uv.lock": `version = "${[10, 3, 2, 106].join(".")}"\nurl = "https://ci:${secret}@example.com"\n`,
    });
    expect(push(project.commit()).stderr.match(/\S+(?= in \w+$)/gm)).toEqual([
      ".env.local",
      "prod.env:1",
      "settings.py:1",
      "uv.lock:2",
    ]);
  });

  test("the list is the user's", () => {
    const project = withRemote(installed("release-gate"));
    project.append(LIST, "(?i)bluebird\r\nskip: fixtures/\r\n").write({ a: "Bluebird", "fixtures/b": KEY }).commit();
    expect(push(project).stderr.match(/BLOCKED.*/g)).toEqual([expect.stringMatching(/pattern on line \d+ a:1/)]);
    expect(push(project.append(LIST, "(")).stderr).toMatch(/patterns.txt:\d+ is not a valid/);
    expect(push(project.edit(LIST, /\($/, "allow: Bluebird")).code).toBe(0);
  });
});

describe("git hooks", () => {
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
    project.write({ leak: KEY }).git("add", "leak");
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

  test.each([true, false])("an empty hooks folder stays only if it was there before: %s", (wasThere) => {
    const project = repo();
    project.git("config", "core.hooksPath", "hooks");
    if (wasThere) project.at("hooks");
    project.dom("--with", "parity");
    project.dom("--with", "release-gate");
    project.dom("--without", "parity");
    project.dom("--uninstall");
    expect(project.has("hooks")).toBe(wasThere);
  });

  test("a hook that was switched off stays off", () => {
    const project = withRemote(withScript(repo(), ".git/hooks/pre-push", "#!/bin/sh\nexit 1\n", 0o644));
    const before = project.tree(".git/hooks");
    project.dom("--with", "release-gate");
    expect(push(project).code).toBe(0);
    project.dom("--without", "release-gate");
    expect(project.tree(".git/hooks")).toEqual(before);
  });

  test.each([
    ["--no-guest", ".husky/pre-push"],
    ["--guest", ".husky/_/pre-push"],
  ])("with husky, %s writes to %s", (mode, path) => {
    const project = repo({
      ".husky/pre-push": "true\n",
      ".husky/_/.gitignore": "*",
      ".husky/_/h": 'sh -e ".husky/pre-push" "$@"',
    });
    withRemote(withScript(project, ".husky/_/pre-push", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"'));
    project.write({ leak: KEY }).commit().git("config", "core.hooksPath", ".husky/_");
    const before = project.tree();
    project.dom(mode, "--with", "release-gate");
    expect(project.read(path)).toContain("domestique hook pre-push");
    expect(project.status() === "").toBe(mode === "--guest");
    expect(push(project).stderr).toContain("BLOCKED");
    project.dom("--uninstall");
    expect(project.tree()).toEqual(before);
  });

  test("a guest hides a new hook in the work tree, and leaves a tracked one alone", () => {
    const project = repo({ "hooks/README": "", "theirs/README": "" });
    withScript(project, "theirs/pre-push", "#!/bin/sh\n").commit().git("config", "core.hooksPath", "hooks");
    project.dom("--guest", "--with", "release-gate");
    project.dom();
    expect([project.has("hooks/pre-push"), project.status()]).toEqual([true, ""]);
    project.dom("--uninstall");
    project.git("config", "core.hooksPath", "theirs");
    expect(project.dom("--guest", "--with", "release-gate").output).toContain("The pre-push check is off");
    expect(project.status()).toBe("");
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

  test("a hooks folder that all repos share is left alone", () => {
    const project = repo();
    project.git("config", "--global", "core.hooksPath", "~/hooks");
    expect(project.dom("--with", "parity").output).toContain("domestique hook pre-commit");
    expect(project.has("../home/hooks")).toBe(false);
  });

  test("installs and work trees share a hook until the last has gone", () => {
    const project = withRemote(repo({ leak: KEY }));
    project.git("worktree", "add", "-q", "../other");
    const installs = [project, project.at("../other"), project.at("it's $here")];
    for (const install of installs) install.dom("--guest", "--with", "release-gate");
    for (const install of installs) {
      expect(push(install).stderr).toContain("BLOCKED");
      install.dom("--uninstall");
    }
    expect(project.has(".git/hooks/pre-push")).toBe(false);
  });

  test("without the binary, git carries on and says so", () => {
    const project = installed("parity").remove("../bin/domestique").append("AGENTS.md", "x\n");
    expect(commit(project, "-a")).toMatchObject({ code: 0, stderr: expect.stringContaining("skipped") });
  });
});
