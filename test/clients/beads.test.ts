import { describe, expect, test } from "vitest";
import { folder, repo } from "../support/sandbox.ts";
import { bd, initBeads, withBeads } from "./support/beads.ts";
import { install, MODES } from "./support/install.ts";

function expectWorkingDatabase(target) {
  const { id } = bd(target, "create", "First task");
  expect(bd(target, "ready")).toMatchObject([{ id }]);
}

describe.each(MODES)("--with-beads and the real bd, %s", (mode) => {
  test("leaves history, the index, git config, hooks, .gitignore and HOME alone", async () => {
    const project = await withBeads(repo({ ".gitignore": "dist", ".husky/_/pre-commit": "exit 1\n" }));
    project.git("config", "core.hooksPath", ".husky/_");
    project.write({ "staged.txt": "mine\n" }).git("add", "staged.txt");
    const state = () => [
      project.git("log", "--all"),
      project.git("ls-files", "--stage"),
      project.read(".git/config").replace("[include]\n\tpath = domestique/hidden-files/config\n", ""),
      project.tree(".git/hooks"),
      project.read(".gitignore"),
      project.at(project.home).tree(),
    ];
    const before = state();
    install(project, mode, "--with-beads");
    expect(state()).toEqual(before);
    expectWorkingDatabase(project);
  });

  test("works outside git, and makes no repository", async () => {
    const project = await withBeads(folder());
    install(project, mode, "--with-beads");
    expect(project.has(".git")).toBe(false);
    expect(project.has(".gitignore")).toBe(false);
    expectWorkingDatabase(project);
  });
});

test.for([
  ["the top of a repo", (project) => project],
  ["a subdirectory with a space in its name", (project) => project.at("apps/2nd shop")],
  [
    "a linked worktree",
    (project) => {
      project.git("worktree", "add", "-q", "../linked");
      return project.at("../linked");
    },
  ],
])("a guest with beads in %s shows nothing to git and leaves no trace", async ([, place]) => {
  const project = await withBeads(repo({ "README.md": "Host\n" }));
  const target = place(project);
  const state = () => [project.tree(), target.tree(), project.read(".git/info/exclude")];
  const before = state();
  install(target, "guest", "--with-beads");
  expect(target.has(".beads/metadata.json")).toBe(true);
  expectWorkingDatabase(target);
  expect([project.status(), target.status()]).toEqual(["", ""]);
  expect(target.dom("--uninstall", "--purge-beads").code).toBe(0);
  expect(state()).toEqual(before);
});

test("a worktree keeps using the main checkout's issues", async () => {
  const project = await withBeads(repo());
  project.git("worktree", "add", "-q", "../linked");
  const { id } = bd(initBeads(project), "create", "Planned in the main checkout");
  const linked = project.at("../linked");
  install(linked, "guest", "--with-beads");
  expect(bd(linked, "ready")).toMatchObject([{ id }]);
});

test("a bd that its server turns away leaves nothing behind", async () => {
  const project = await withBeads(repo());
  const { code, stderr } = project.run("domestique", ["--guest", "--with-beads"], {
    env: { BEADS_DOLT_PASSWORD: "mistyped" },
  });
  expect({ code, stderr }).toEqual({
    code: 1,
    stderr: expect.stringMatching(/bd init failed:\n +Error: failed to open Dolt store/),
  });
  expect([project.has(".beads"), project.status()]).toEqual([false, ""]);
});
