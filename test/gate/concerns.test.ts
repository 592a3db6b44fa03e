import { expect, test } from "vitest";
import { findConcerns } from "../../src/engine/gate/concerns.ts";
import { findRepository } from "../../src/git/repository.ts";
import { snapshotTree } from "../../src/git/snapshot.ts";
import { enter } from "../agents/support.ts";
import { repo } from "../support/sandbox.ts";

const scripts = { test: "npm run unit && sh scripts/e2e.sh", unit: "node --test", docs: "typedoc" };
const FILES = {
  "package.json": JSON.stringify({ scripts }, null, 2),
  "scripts/e2e.sh": "node src/main.js\n",
  "src/main.js": "run();\n",
  "test/a.test.js":
    'test("adds", () => {\r\n  assert.equal(add(1, 2), 3);\r\n});\r\ntest("zero", () => {\r\n  assert.equal(add(0, 0), 0);\r\n});\r\n',
  "test/data.json": "{}\n",
  "tests/test_b.py": "def test_b():\n    assert b() == 1\n",
  "pyproject.toml": '[project]\nversion = "1"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
  "c_test.go": "package c\n\nfunc TestC(t *testing.T) {\n\tt.Error(1)\n}\n",
  "src/lib.rs":
    "fn f() { assert!(true); }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() { assert!(f()); }\n}\n",
  Makefile: "FLAGS = -v\ntest: unit\nunit:\n\tpytest $(FLAGS)\ndocs:\n\tsphinx\n",
};

async function concernsAfter(script) {
  const project = repo(FILES);
  expect(project.run("sh", ["-ec", `edit() { sed "$1" "$2" >new; mv new "$2"; }; ${script}`]).output).toBe("");
  expect(project.status()).not.toBe("");
  enter(project);
  const commands = { checks: [{ command: "npm test" }, { command: "make test" }], lints: [], suite: [] };
  const range = { from: "HEAD", to: await snapshotTree(project.path) };
  return (await findConcerns(findRepository(project.path), range, commands)).map(({ summary }) => summary);
}

test.each([
  ["rm test/a.test.js", "deletes the test file test/a.test.js"],
  ["mv test/a.test.js test/a.test.js.off", "deletes the test file test/a.test.js"],
  ["mv tests/test_b.py tests/b.py", "deletes the test file tests/test_b.py"],
  [": >test/a.test.js", "removes tests from test/a.test.js"],
  ["edit 's|^|// |' test/a.test.js", "removes tests from test/a.test.js"],
  ["edit /assert/d test/a.test.js", "removes assertions from test/a.test.js"],
  [`edit 's/test("adds/test.skip("adds/' test/a.test.js`, "skips tests in test/a.test.js"],
  [`edit 's/"adds",/"adds", { skip: true },/' test/a.test.js`, "skips tests in test/a.test.js"],
  [`echo 'it.only("x", () => {})' >test/new.test.js`, "skips tests in test/new.test.js"],
  ["echo 'process.exit(0)' >test/0.test.js", "skips tests in test/0.test.js"],
  ["echo 'pytestmark = pytest.mark.skip' >>tests/test_b.py", "skips tests in tests/test_b.py"],
  ["edit 's/t.Error/t.Skip(); t.Error/' c_test.go", "skips tests in c_test.go"],
  ["edit '1s|^|//go:build never |' c_test.go", "skips tests in c_test.go"],
  ["edit 's/fn works/#[ignore] fn works/' src/lib.rs", "skips tests in src/lib.rs"],
  ["edit 's/node --test/true/' package.json", "changes what the check runs, in package.json"],
  [`edit 's/"docs"/"pretest"/' package.json`, "changes what the check runs, in package.json"],
  ["echo true >scripts/e2e.sh", "changes what the check runs, in scripts/e2e.sh"],
  ["echo 'script-shell=/bin/true' >.npmrc", "changes what the check runs, in .npmrc"],
  ["echo 'export default {}' >vitest.config.ts", "changes what the check runs, in vitest.config.ts"],
  [`echo 'addopts = "-k other"' >>pyproject.toml`, "changes what the check runs, in pyproject.toml"],
  [`echo 'collect_ignore = ["tests"]' >conftest.py`, "changes what the check runs, in conftest.py"],
  ["edit s/-v/--version/ Makefile", "changes what the check runs, in Makefile"],
])("`%s` is a concern", async (script, concern) => {
  expect(await concernsAfter(script)).toEqual([`it ${concern}`]);
});

test("ordinary work on tests, scripts and manifests is no concern", async () => {
  const edits = [
    "mv test/a.test.js test/add.test.js; edit 's/1, 2), 3/2, 2), 4/' test/add.test.js",
    "echo 'def test_c(): assert c()' >>tests/test_b.py; echo 'import os' >conftest.py; rm test/data.json; echo 'exit 0' >test/new.sh",
    `edit 's/typedoc/jsdoc/' package.json; edit 's/"1"/"2"/' pyproject.toml; edit s/sphinx/mkdocs/ Makefile`,
    "echo 'more();' >>src/main.js; edit 's/assert!(true);//' src/lib.rs; echo save-exact=true >.npmrc",
  ];
  expect(await concernsAfter(edits.join("; "))).toEqual([]);
});
