import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { detectFacts, detectTestCommand } from "../src/project/stacks/detect.ts";

function project(files) {
  const folder = mkdtempSync(join(tmpdir(), "facts-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const manifest = (scripts, fields) => ({ "package.json": JSON.stringify({ scripts, ...fields }) });
const tested = manifest({ test: "vitest" });

test.each([
  ["npm test", tested],
  ["pnpm test", { ...tested, "pnpm-lock.yaml": "" }],
  ["yarn test", { ...manifest({ test: "x" }, { packageManager: "yarn@4" }), "package-lock.json": "" }],
  ["bun run test", { ...tested, "bun.lock": "" }],
  ["npm test", manifest({ test: "x" }, { packageManager: "rm -rf@1" })],
  ["npm test", { "package.json": `\ufeff${tested["package.json"]}\r\n` }],
  [undefined, manifest({ test: 'echo "Error: no test specified" && exit 1' })],
  [undefined, manifest({ test: 1 })],
  [undefined, { "package.json": "null" }],
  [undefined, { "package.json/folder": "" }],
  ["cargo test", { "package.json": "{", "Cargo.toml": "" }],
  ["go test ./...", { "go.mod": "" }],
  ["pytest", { "requirements.txt": "pytest==8\r\n" }],
  ["pytest", { "setup.py": "", "tests/conftest.py": "" }],
  ["poetry run pytest", { "pyproject.toml": "[tool.poetry]\n[tool.pytest.ini_options]" }],
  [undefined, { "requirements.txt": "flask # no pytest" }],
  ["make test", { Makefile: "\ufefftest: build\r\n\tgo test\r\n", "go.mod": "" }],
  ["make test", { makefile: "lint \\\n  test:: ; true" }],
  [undefined, { GNUmakefile: "all:", Makefile: "test:" }],
  [undefined, { Makefile: ".PHONY: test\ntest := 1\ntest: A = 1\n# test:\nunit-test:\n\techo test: x\n" }],
  [undefined, {}],
])("the test command is %s for %j", (command, files) => {
  expect(detectTestCommand(project(files))).toBe(command);
});

test("each stack of a folder is reported", () => {
  const folder = project({
    ...manifest({ build: "x", lint: "x", "type-check": "x", "test; rm": "x" }),
    "pyproject.toml": '[dependency-groups]\ndev = ["pytest", "ruff", "mypy"]',
    "uv.lock": "",
  });
  expect(detectFacts(folder)).toMatchObject([
    { stack: "npm", build: "npm run build", lint: "npm run lint", typecheck: "npm run type-check" },
    { stack: "uv", test: "uv run pytest", lint: "uv run ruff check --no-fix", typecheck: "uv run mypy ." },
  ]);
});

test("a workspace's package uses the repo's manager, and nothing outside the repo counts", () => {
  const files = { "yarn.lock": "", "repo/.git": "", "repo/app/package.json": tested["package.json"] };
  expect(detectTestCommand(join(project(files), "repo/app"))).toBe("npm test");
  expect(detectTestCommand(join(project({ ...files, "repo/pnpm-lock.yaml": "" }), "repo/app"))).toBe("pnpm test");
});

test("a missing folder has no facts", () => {
  expect(detectFacts(join(project({}), "absent"))).toEqual([]);
});
