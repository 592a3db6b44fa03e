// Results by test and coverage, from each real runner, through the project's own command.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PROJECT, repo } from "../support/sandbox.ts";

const RUNNERS = join(process.env.DOMESTIQUE_TOOLS ?? join(PROJECT, ".cache/tools"), "runners");
const CARGO = join(homedir(), ".cargo/bin");

/** Each project has a function that doubles, a test of it, and a test that fails from the start. */
function js(runner, script, header, equal, files = {}) {
  const one = (name, input, output) => `test("${name}", (t) => { ${equal(`lib.double(${input})`, output)} });\n`;
  const isModule = header.includes("import ");
  return {
    runner,
    files: { "package.json": JSON.stringify({ scripts: { test: script } }), ...files },
    source: ["lib.js", "exports.double = (n) => {\n  // more\n  return n * 2;\n};\n"],
    tests: [
      `test/a.test.${isModule ? "mjs" : "js"}`,
      `${header}\n${isModule ? 'import lib from "../lib.js";' : 'const lib = require("../lib.js");'}\n`,
    ],
    one: runner === "jest" || runner === "mocha" ? (...args) => one(...args).replace("(t)", "()") : one,
    branch: (input, output) => `if (n === ${input}) {\n    return ${output};\n  }\n  // more`,
  };
}

const python = (runner, command, header, one) => ({
  runner,
  files: { ".domestique/config.yaml": `check_command: ${command}\n`, ".gitignore": "__pycache__\n" },
  source: ["src/lib.py", "def double(n):\n    # more\n    return n * 2\n"],
  tests: ["test_a.py", `import unittest\nimport lib\n${header}`],
  one,
  branch: (input, output) => `if n == ${input}:\n        return ${output}\n    # more`,
});

const assert = (actual, expected) => `require("node:assert").equal(${actual}, ${expected});`;
const expects = (actual, expected) => `expect(${actual}).toBe(${expected});`;

const PROJECTS = [
  js("node:test", "node --test", 'const { test } = require("node:test");', assert),
  js("jest", "NODE_OPTIONS=--no-warnings jest --no-cache --bail && echo done", "", expects),
  js("vitest", "vitest run --no-cache --bail 1", 'import { expect, test } from "vitest";', expects),
  js("mocha", "mocha --bail --reporter dot", "const test = it;", assert),
  js("ava", "ava", 'import test from "ava";', (a, b) => `t.is(${a}, ${b});`, {
    "ava.config.cjs": "module.exports = { cache: false, failFast: true };",
  }),
  js("tape", "tape test/*.js", 'const test = require("tape");', (a, b) => `t.equal(${a}, ${b}); t.end();`),
  python(
    "pytest",
    "PYTHONPATH=src pytest -x -q",
    "",
    (name, input, output) => `def test_${name}():\n    assert lib.double(${input}) == ${output}\n`,
  ),
  python(
    "unittest",
    "PYTHONPATH=src python3 -m unittest -f",
    "class A(unittest.TestCase):\n",
    (name, input, output) => `    def test_${name}(self):\n        self.assertEqual(lib.double(${input}), ${output})\n`,
  ),
  {
    runner: "go test",
    files: { "go.mod": "module example.com/lib\n\ngo 1.19\n" },
    source: ["lib.go", "package lib\n\nfunc Double(n int) int {\n\t// more\n\treturn n * 2\n}\n"],
    tests: ["lib_test.go", 'package lib\n\nimport "testing"\n'],
    one: (name, input, output) =>
      `\nfunc Test_${name}(t *testing.T) {\n\tif Double(${input}) != ${output} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`,
    branch: (input, output) => `if n == ${input} {\n\t\treturn ${output}\n\t}\n\t// more`,
  },
  {
    runner: "cargo test",
    isMissing: !existsSync(CARGO),
    hasLines: false,
    files: {
      "Cargo.toml": '[package]\nname = "lib"\nversion = "0.1.0"\nedition = "2021"\n',
      ".gitignore": "target\nCargo.lock\n",
      ".domestique/config.yaml": 'lint_command: ""\n',
    },
    source: ["src/lib.rs", "pub fn double(n: i32) -> i32 {\n    // more\n    n * 2\n}\n"],
    tests: ["tests/a.rs", ""],
    one: (name, input, output) => `#[test]\nfn ${name}() {\n    assert_eq!(lib::double(${input}), ${output});\n}\n`,
    branch: (input, output) => `if n == ${input} {\n        return ${output};\n    }\n    // more`,
  },
];

function projectOf({ files, source, tests, one }, { isRed = false } = {}) {
  const text = tests[1] + (isRed ? one("old", 5, 11) : "") + one("two", 2, 4);
  const project = repo({ ...files, [source[0]]: source[1], [tests[0]]: text });
  const bins = [join(RUNNERS, "node_modules/.bin"), join(RUNNERS, "conda/bin"), join(process.execPath, ".."), CARGO];
  Object.assign(project.env, {
    PATH: [...bins, project.env.PATH].join(":"),
    XDG_CACHE_HOME: project.join("../cache"),
    RUSTUP_HOME: join(homedir(), ".rustup"),
  });
  return files["package.json"] ? project.link("node_modules", join(RUNNERS, "node_modules")).commit() : project;
}

const kinds = ({ json }) => json.findings.map(({ kind }) => kind);

describe.each(PROJECTS.filter(({ isMissing }) => !isMissing))("$runner", (stack) => {
  const { runner, source, tests, one, branch, hasLines = true } = stack;
  const withBranch = (project, input, output) => project.edit(source[0], /(?:\/\/|#) more/, branch(input, output));

  test("an old failure excuses only itself", () => {
    const project = projectOf(stack, { isRed: true });
    const harmless = withBranch(project, 7, 14).dom("verify", "--json");
    expect(harmless.code, harmless.output).toBe(0);
    expect(harmless.json.checks[0].tests).toEqual({ runner, passed: 1, failed: 1, skipped: 0 });
    expect(kinds(harmless)).toEqual(hasLines ? ["no-test", "unexecuted-lines"] : ["no-test"]);
    const breaking = withBranch(project, 2, 5).dom("verify", "--json");
    expect(breaking.code).toBe(6);
    expect(breaking.json.findings).toMatchObject([{ kind: "check-failed", test: expect.stringMatching(/two$/) }]);
    if (runner === "jest") expect(breaking.json.findings[0]).toMatchObject({ file: tests[0], line: 4 });
  });

  test("a new test has to fail on the old code", () => {
    const project = withBranch(projectOf(stack), 0, 1).append(tests[0], one("three", 3, 6));
    expect(kinds(project.dom("verify", "--json"))).toContain("hollow-test");
    const { code, json, output } = project.append(tests[0], one("zero", 0, 1)).dom("verify", "--json");
    expect(code, output).toBe(0);
    expect(json.findings).toMatchObject([{ kind: "passes-on-old-code", test: expect.stringMatching(/three$/) }]);
  });
});

test("an old failure does not excuse a test file that jest cannot load", () => {
  const project = projectOf(PROJECTS[1], { isRed: true }).write({ "test/b.test.js": 'require("./missing.js");\n' });
  expect(project.dom("verify", "--json").json.findings).toMatchObject([
    { kind: "check-failed", file: "test/b.test.js" },
  ]);
});

test("a linter or a type checker that fails on the parent is stepped past, and still held to", () => {
  const project = projectOf(PROJECTS[0])
    .write({
      "package.json": JSON.stringify({
        scripts: { test: "eslint lib.js old.js && tsc --noEmit --types node a.ts && node --test" },
      }),
      "eslint.config.js": 'module.exports = [{ rules: { "no-debugger": "error" } }];\n',
      "old.js": "debugger;\n",
      "a.ts": 'export const a: number = "";\n',
    })
    .commit();
  const verified = (path, text) => {
    project.git("checkout", "-q", "--", ".");
    return project.write({ [path]: text + project.read(path) }).dom("verify", "--json").json;
  };
  expect(verified("old.js", "// moved down\n")).toMatchObject({ passed: true, checks: [{ tests: { passed: 1 } }] });
  expect(verified("lib.js", "debugger;\n").findings).toMatchObject([{ kind: "check-failed", file: "lib.js", line: 1 }]);
  expect(verified("a.ts", "export const b: string = 1;\n").findings).toMatchObject([{ file: "a.ts", line: 1 }]);
  expect(verified("lib.js", "throw 1;\n").findings).toMatchObject([{ kind: "check-failed", file: "test/a.test.js" }]);
});

test.each([
  ["CTest", "cmake -B build && ctest --test-dir build"],
  ["JUnit XML", "cmake -B build && ctest --test-dir build --quiet --output-junit all.xml"],
])("%s gives results by test", (runner, command) => {
  const cmake = [
    "cmake_minimum_required(VERSION 3.20)",
    "project(a NONE)",
    "enable_testing()",
    "add_test(old false)",
    "add_test(runs sh ../a.sh)",
  ];
  const files = {
    "CMakeLists.txt": cmake.join("\n"),
    ".gitignore": "build\n",
    ".domestique/config.yaml": `check_command: ${command}\nsetup_command: ""\n`,
  };
  const project = projectOf({ files, source: ["a.sh", "true\n"], tests: ["notes.txt", ""], one: () => "" });
  expect(project.append("a.sh", "true\n").dom("verify", "--json").json).toMatchObject({
    passed: true,
    checks: [{ tests: { runner, passed: 1, failed: 1 } }],
  });
  expect(project.append("a.sh", "false\n").dom("verify", "--json").json.findings).toMatchObject([{ test: "runs" }]);
});
