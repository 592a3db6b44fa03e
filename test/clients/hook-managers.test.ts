// The git hooks of release-gate and parity, beside the real hook managers and Git LFS.
import { describe, expect, test } from "vitest";
import { commit, leak, push, SWITCHED_OFF, withRemote } from "../secrets/support.ts";
import { repo } from "../support/sandbox.ts";
import { installed } from "./support/tools.ts";

const THEIRS = "echo ran >> ../theirs";
const npmProgram = (name) => `hook-managers/node_modules/.bin/${name}`;
const MANAGERS = {
  husky: {
    program: npmProgram("husky"),
    files: { ".husky/pre-push": `${THEIRS}\n`, ".husky/pre-commit": "true\n" },
    install: "husky",
  },
  lefthook: {
    program: npmProgram("lefthook"),
    files: {
      "lefthook.yml": `pre-commit:\n  commands:\n    a:\n      run: "true"\npre-push:\n  commands:\n    a:\n      run: ${THEIRS}\n`,
    },
    install: "lefthook install",
  },
  "pre-commit": {
    program: "hook-managers/conda/bin/pre-commit",
    files: {
      ".pre-commit-config.yaml": `repos:\n- repo: local\n  hooks:\n  - {id: a, name: a, language: system, always_run: true, stages: [pre-push], entry: "sh -c '${THEIRS}'"}\n`,
    },
    install: "pre-commit install -t pre-commit -t pre-push",
  },
  "simple-git-hooks": {
    program: npmProgram("simple-git-hooks"),
    files: {
      "package.json": JSON.stringify({ "simple-git-hooks": { "pre-push": THEIRS } }),
      ".gitignore": "node_modules\n",
    },
    install: "mkdir -p node_modules/simple-git-hooks && simple-git-hooks",
  },
};

function shell(project, command) {
  const { code, output } = project.run("sh", ["-c", command]);
  expect(code, output).toBe(0);
}

const withProgram = (name, path) => withRemote(repo()).program(name, `exec '${installed(path)}' "$@"`);

function expectChecks(project, { parity = true } = {}) {
  expect(push(leak(project)).output).toContain("BLOCKED");
  project.git("reset", "-q", "--hard", "HEAD~");
  if (!parity) return;
  expect(commit(project.append("CLAUDE.md", "More.\n"), "-a").output).toContain("differ");
  project.git("reset", "-q", "--hard");
}

describe.each(Object.entries(MANAGERS))("%s", (name, { program, files, install }) => {
  const setUp = (project) => shell(project.write(files).commit(), install);

  test.each(["before", "after"])("installed %s us, and then again, it keeps our checks and its own", (order) => {
    const project = withProgram(name, program);
    if (order === "before") setUp(project);
    project.dom("--platform", "both", "--with", "release-gate,parity");
    if (order === "after") setUp(project);
    expectChecks(project.commit());
    shell(project, install);
    expectChecks(project);
    expect(push(project.write({ clean: "1" }).commit()).code).toBe(0);
    expect(project.read("../theirs")).toContain("ran");

    project.dom("--uninstall");
    expect(push(leak(project.remove("../theirs"))).code).toBe(0);
    expect(project.read("../theirs")).toBe("ran\n");
  });

  test.each(["--guest", "--no-guest"])("with %s, installing it again lets no branch or tag through", (mode) => {
    const project = withProgram(name, program);
    setUp(project);
    project.dom(mode, "--with", "release-gate");
    expect(project.status() === "").toBe(mode === "--guest");
    expect(push(project.commit(), "-u", "HEAD").code).toBe(0);
    project.git("switch", "-qc", "topic");
    leak(project).git("tag", "v1");
    project.git("switch", "-q", "main");
    shell(project, install);
    for (const ref of ["topic", "v1"]) expect(push(project, ref).output).toContain("BLOCKED");
  });

  test("a fresh clone and a new work tree get the checks, and no committed file changes", () => {
    const project = withProgram(name, program);
    setUp(project);
    project.dom("--platform", "both", "--with", "release-gate,parity");
    push(project.commit());
    project.git("worktree", "add", "-q", "../tree");
    expectChecks(project.at("../tree"));
    project.git("clone", "-q", "../remote.git", "../clone");
    for (const other of [project.at("../tree"), project.at("../clone")]) {
      other.dom();
      expect(other.status()).toBe("");
      expectChecks(other);
      shell(other, install);
      expectChecks(other);
    }
  });
});

test("with husky, a teammate has the gate without running domestique", () => {
  const project = withProgram("husky", MANAGERS.husky.program).write(MANAGERS.husky.files);
  project.dom("--with", "release-gate");
  project.commit().git("clone", "-q", ".", "../clone");
  shell(project.at("../clone"), "husky");
  expect(push(leak(project.at("../clone")), "HEAD:topic").output).toContain("BLOCKED");
});

test.each([
  ["before us", "git lfs install && domestique --with release-gate"],
  ["after us", "git lfs install --skip-repo && domestique --with release-gate"],
  ["after us, by force", "domestique --with release-gate && git lfs install --force"],
])("with Git LFS set up %s, a push has the files and is checked", (_, commands) => {
  const project = withProgram("git-lfs", "hook-managers/conda/bin/git-lfs");
  shell(project, `${commands} && git lfs track '*.bin'`);
  expect(push(project.write({ "model.bin": "big" }).commit()).code).toBe(0);
  expect(project.at("../remote.git/lfs/objects").find(/[\da-f]{64}$/)).toHaveLength(1);
  expect(push(leak(project).write({ "other.bin": "bigger" }).commit()).output).toContain("BLOCKED");
  project.dom("--uninstall");
  expect(push(project).code).toBe(0);
  expect(project.at("../remote.git/lfs/objects").find(/[\da-f]{64}$/)).toHaveLength(2);
  shell(project, "git lfs install");
});

test.each(SWITCHED_OFF)("with git 2.54 or later, a push is checked once, even when %s", (_, switchOff) => {
  const project = withProgram("git", "git/bin/git");
  project.dom("--with", "release-gate");
  expect(push(project.commit())).toMatchObject({ code: 0, output: "" });
  expect(push(leak(project)).output.match(/BLOCKED/g)).toHaveLength(1);
  switchOff(project);
  expect(push(project).output.match(/BLOCKED/g)).toHaveLength(1);
  project.dom("--uninstall");
  expect(push(project).code).toBe(0);
});
