import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { hasSandbox } from "../agents/support.ts";
import { landed, project, run, slice, states, WRITE } from "../run/support.ts";
import { linesIn, nodeProject, noting } from "./support.ts";

const INTACT =
  "cmp package-lock.json node_modules/dep/version && test ! -e node_modules/extra && grep -qxF $PWD node_modules/.bin/where";
const stored = (repo) => readdirSync(`${repo.env.XDG_CACHE_HOME}/domestique/dependencies`);

test("real npm installs the project's dependencies with no flag, and the user's checkout gets none", () => {
  const repo = project({
    "package.json": JSON.stringify({
      scripts: { test: "node -e \"require('dep')\"" },
      dependencies: { dep: "file:dep" },
    }),
    "dep/package.json": '{"name":"dep","version":"1.0.0"}',
    "dep/index.js": "",
  });
  repo.program("npm", `PATH='${process.env.PATH}' exec npm "$@"`);
  const slices = [slice("a"), slice("dep", { no_retry: true })];
  const worker = `if [ $DOMESTIQUE_TASK = dep ]; then echo 'throw 1' >dep/index.js; else ${WRITE}; fi`;
  const result = run(repo, { worker, slices, sandbox: "off" });
  expect(states(result)).toEqual({ a: "integrated", dep: "rejected" });
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  expect(repo.has("node_modules")).toBe(false);
});

test("dependencies are installed once for each state of the lock file, over runs, until `runs clean`", () => {
  const repo = nodeProject({ test: INTACT });
  const keys = { ...noting(repo), worker: `${INTACT} && { ${WRITE}; }` };
  expect(run(repo, { ...keys, slices: [slice("a"), slice("b"), slice("c")] }).code).toBe(0);
  expect(run(repo, { ...keys, arc_id: "second", setup_command: undefined }).code).toBe(0);
  expect(linesIn(repo, "installs")).toHaveLength(1);

  const upgrade = { worker: "echo version 2 >package-lock.json", slices: [slice("a", { files_in_scope: ["**"] })] };
  expect(run(repo, { ...keys, ...upgrade, arc_id: "upgrade" }).code).toBe(0);
  expect(linesIn(repo, "installs")).toHaveLength(2);

  expect(repo.dom("runs", "clean").code).toBe(0);
  expect(stored(repo)).toEqual([]);
});

test("what a worker or a test does to its dependencies reaches no other task and no check", () => {
  const damage = "echo hacked >node_modules/dep/version; mkdir node_modules/extra; rm -r node_modules/.bin";
  const repo = nodeProject({ test: `${INTACT} && { ${damage}; }` });
  const slices = [slice("a", { no_retry: true }), slice("b", { no_retry: true, depends_on: ["a"] })];
  const result = run(repo, { ...noting(repo), worker: `${INTACT} && { ${damage}; ${WRITE}; }`, slices });
  expect(states(result)).toEqual({ a: "integrated", b: "integrated" });
  expect(linesIn(repo, "installs")).toHaveLength(1);
});

test.each([
  ["a setup that installs and builds", { build: "cp -r a dist" }, { setup_command: "npm ci && npm run build" }],
  ["an install that builds", { prepare: "cp -r a dist" }, {}],
  ["a build that the tests need", { build: "cp -r a dist" }, {}],
])("%s sees each result, and installs once", (_, scripts, keys) => {
  const repo = nodeProject({ ...scripts, test: "grep -q one dist/one.txt" });
  const slices = [slice("a", { no_retry: true }), slice("b")];
  const result = run(repo, {
    ...noting(repo),
    ...keys,
    worker: `${WRITE}; [ $DOMESTIQUE_TASK = b ] || echo broken >a/one.txt`,
    slices,
  });
  expect(states(result)).toEqual({ a: "rejected", b: "integrated" });
  expect(linesIn(repo, "installs")).toHaveLength(1);
});

test("the store drops the installs that no run is using once it is over its limit", () => {
  const repo = nodeProject({ test: "true" });
  run(repo, { ...noting(repo), store_limit_mb: 0 });
  const [first] = stored(repo);
  repo.write({ "package-lock.json": "version 2\n" }).commit();
  expect(run(repo, { ...noting(repo), arc_id: "later", store_limit_mb: 0 }).code).toBe(0);
  expect(stored(repo)).toHaveLength(1);
  expect(stored(repo)).not.toContain(first);
});

test("a kept folder stays warm for the checks, and a worker's copy of it decides none", () => {
  const repo = project({ ".gitignore": "out\n" });
  const check_command = 'test ! -e out/forged && mkdir -p out && echo x >>out/runs && wc -l <out/runs >>"$NOTES/runs"';
  const result = run(repo, {
    ...noting(repo),
    keep: ["out/"],
    check_command,
    worker: `mkdir -p out; touch out/forged; ${WRITE}`,
  });
  expect(result.code).toBe(0);
  expect(linesIn(repo, "runs").map(Number)).toEqual([1, 2]);
});

test("each new checkout of a Cargo project starts with what the starting commit compiled", () => {
  const repo = project({ "Cargo.toml": "", ".gitignore": "target\n" });
  repo.program(
    "cargo",
    'test $1 != test -o -e target/dep || { mkdir -p target; touch target/dep; echo dep >>"$NOTES/compiled"; }',
  );
  const result = run(repo, { ...noting(repo), worker: `cargo test; ${WRITE}`, slices: [slice("a"), slice("b")] });
  expect(result.code).toBe(0);
  expect(linesIn(repo, "compiled")).toEqual(["dep"]);
});

test("an install that fails stops the run only if the checks need it", () => {
  const repo = nodeProject({ test: "test -e node_modules/dep", prepare: "exit 9" });
  const needed = run(repo, noting(repo));
  expect(needed.stderr).toContain("`npm ci` exited 9 on the starting commit");
  expect(needed.json.calls).toBe(0);
  const spared = run(repo, { ...noting(repo), check_command: "true" });
  expect(spared.code).toBe(0);
  expect(spared.stderr).toContain("`npm ci` exited 9, so the run goes on without those dependencies.");
});

test.each([
  ["an old failure does not stop it", "throw new Error('old');", 1],
  ["a test that lacks a package does", "require('absent');", 0],
])("where the install fails and most tests pass, %s", (_, failing, calls) => {
  const tests = { "test/good.test.js": "", "test/old.test.js": failing };
  const repo = nodeProject({ test: "node --test", prepare: "exit 9" }, tests);
  expect(run(repo, noting(repo)).json.calls).toBe(calls);
});

test(".worktreeinclude brings ignored files along, and commands can name the user's checkout", () => {
  const repo = project({ ".gitignore": ".env\nlocal/\n", ".worktreeinclude": ".env\r\nnotes.txt\r\n" });
  repo
    .link(".env", "../shared.env")
    .write({ "../shared.env": "A=1\n", "local/key": "k\n", "notes.txt": "not ignored\n" });
  const setup_command = 'cp -r "$DOMESTIQUE_MAIN_CHECKOUT/local" .';
  const check_command = "grep -qx A=1 .env && test -e local/key -a ! -e notes.txt";
  expect(run(repo, { setup_command, check_command, worker: `echo A=2 >.env; ${WRITE}` }).code).toBe(0);
  expect(landed(repo)).toEqual(["A a/new.txt"]);
  const slices = [slice("a", { files_in_scope: ["**"] })];
  run(repo, { arc_id: "shown", setup_command, worker: "echo .env >.gitignore", slices });
  expect(landed(repo, "domestique/shown")).toEqual(["M .gitignore"]);
  expect(repo.read(".env")).toBe("A=1\n");
});

test("a program on PATH in the user's checkout is taken from the result", () => {
  const repo = project({ "a/bin/tool": "#!/bin/sh\n" });
  repo.run("chmod", ["+x", "a/bin/tool"]);
  repo.commit().env.PATH += `:${repo.join("a/bin")}`;
  const result = run(repo, {
    check_command: "tool",
    worker: "echo 'exit 1' >>a/bin/tool",
    slices: [slice("a", { no_retry: true })],
  });
  expect(result.json.slices[0].reason).toBe("check failed: `tool` exited 1");
});

test.skipIf(!hasSandbox)("a check cannot read the user's checkout", () => {
  const repo = project().write({ ".env": "KEY=mine\n" });
  expect(run(repo, { check_command: '! cat "$REPO/.env"' }).code).toBe(0);
});
