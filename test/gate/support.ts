import { project } from "../run/support.ts";

/**
 * A Node project with one dependency, and a stand-in for npm that is a hundred times quicker. Its install writes the
 * lock file's text into the dependency, and notes that it ran.
 */
export function nodeProject(scripts, files = {}) {
  const created = project({
    "package.json": JSON.stringify({ scripts, dependencies: { dep: "1" } }, null, 2),
    "package-lock.json": "version 1\n",
    ".gitignore": "node_modules\ndist\n.env\n",
    ...files,
  });
  const script = `sed -n "s/^ *\\"$1\\": \\"\\(.*\\)\\",*$/\\1/p" package.json`;
  return created.program(
    "npm",
    `script() { sh -c "$(${script})"; }
case $1 in
  ci) echo install >>"$NOTES/installs"; rm -rf node_modules; mkdir -p node_modules/dep node_modules/.bin
      cp package-lock.json node_modules/dep/version; echo "$PWD" >node_modules/.bin/where; script prepare;;
  run) script "$2";;
  *) script "$1";;
esac`,
  );
}

/** Job keys that let the sandboxed setup and checks leave notes. */
export function noting({ notes }) {
  return { sandbox_write: [notes.path] };
}

export function linesIn({ notes }, name) {
  return notes.has(name) ? notes.read(name).trim().split("\n") : [];
}

export const ADD = "exports.add = (a, b) => a + b;\n";
export const testOf = (name, check) => `test("${name}", () => { ${check}; });\n`;
export const TEST_HEADER =
  'const { test } = require("node:test"), assert = require("assert"), m = require("../src/a.js");\n';

/** The files of a project whose check is Node's own test runner. */
export const TESTED = {
  ".domestique/config.yaml": "check_command: node --test\n",
  "src/a.js": ADD,
  "test/a.test.js": TEST_HEADER + testOf("adds", "assert.equal(m.add(1, 2), 3)"),
};
