import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { findRepository } from "../../src/git/repository.ts";
import { projectCommands } from "../../src/project/stacks/commands.ts";
import { describeDetection } from "../../src/project/stacks/describe.ts";
import { detectFacts } from "../../src/project/stacks/detect.ts";
import { isManifest, splitSetup } from "../../src/project/stacks/manifests.ts";
import { enter } from "../agents/support.ts";
import { folder, repo } from "../support/sandbox.ts";

const project = (files) => folder(files).path;
const detectTestCommand = (path) => detectFacts(path).find((stack) => stack.test)?.test;
const manifest = (scripts, fields) => ({ "package.json": JSON.stringify({ scripts, ...fields }) });
const tested = manifest({ test: "vitest" });

test.each([
  ["npm test", tested],
  ["npm run pretest && npm test --ignore-scripts", manifest({ pretest: "eslint", test: "x", posttest: "npm audit" })],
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
  ["just test", { justfile: 'set shell := ["bash"]\n@test *args: build\n  true\n' }],
  [undefined, { justfile: "test := 1\ntests name:\n  true\n" }],
  ["cargo test --workspace", { "Cargo.toml": "[workspace]\n" }],
  ["pytest", { "setup.py": "", "tests/test_a.py": "def test_a(): pass" }],
  ["python -m unittest discover -s tests", { "setup.py": "", "tests/test_a.py": "class A(unittest.TestCase): pass" }],
  ["python manage.py test", { "requirements.txt": "django", "manage.py": "" }],
  ["just test", { justfile: "alias test := unit-tests\r\nunit-tests:\r\n  true\r\n" }],
  ["make check", { Makefile: "check:\n\t./run-tests" }],
  [undefined, { Makefile: "check:\n\tshellcheck *.sh" }],
  ["task test", { "Taskfile.yml": "tasks:\n  unit-tests:\n    aliases: [test]\n    cmds: [bats .]" }],
  [undefined, { "Taskfile.yml": "tasks: [test" }],
  ["mise run test", { "mise.toml": '[tasks.test]\nrun = "bats ."' }],
  ["pdm run pytest", { "pyproject.toml": "[tool.pytest.ini_options]", "pdm.lock": "" }],
  ["pytest", { "pyproject.toml": "[tool.pdm.build]", "tests/unit/a_test.py": "" }],
  ["tox -e py --develop --skip-pkg-install", { "tox.ini": "[testenv]\ncommands = python runtests.py" }],
  [
    "tox -e py --develop --skip-pkg-install",
    { "tox.ini": "[testenv]\ncommands = python -m django test", "tests/test_a.py": "class A(TestCase): pass" },
  ],
  ["mvn -B verify", { "pom.xml": "" }],
  ["./mvnw -B verify", { "pom.xml": "", mvnw: "" }],
  ["./gradlew test", { "build.gradle.kts": "", gradlew: "" }],
  ["gradle test :tests:test", { "settings.gradle": "includeBuild 'logic'\nincludeBuild 'tests'" }],
  ["dotnet test", { "A.sln": '"tests\\A.Tests.csproj"' }],
  ["dotnet test A.sln", { "A.sln": '"A.Tests.csproj"', "A.csproj": "" }],
  [undefined, { "A.sln": '"tests\\test_a.vcxproj"' }],
  [undefined, { "$(a).sln": '"A.Tests.csproj"', "A.csproj": "" }],
  ["bundle exec rspec", { Gemfile: 'gem "rspec"', "spec/a_spec.rb": "" }],
  ["bundle exec rake test", { Gemfile: "", Rakefile: "Rake::TestTask.new do |t|" }],
  [undefined, { Gemfile: 'gem "jekyll"' }],
  ["vendor/bin/phpunit", { "composer.json": "{}", "phpunit.xml.dist": "" }],
  ["composer run-script test", { "composer.json": '{"scripts":{"test":["@php vendor/bin/pest"]}}' }],
  ["mix test", { "mix.exs": "", "test/a_test.exs": "" }],
  ["deno task test", { "deno.jsonc": '// Tasks\n{"tasks":{"test":{"command":"deno test"},}}' }],
  [undefined, { "CMakeLists.txt": "# enable_testing()" }],
  [undefined, {}],
])("the test command is %s for %j", (command, files) => {
  expect(detectTestCommand(project(files))).toBe(command);
});

test("each stack of a folder is reported", () => {
  const path = project({
    ...manifest({ build: "x", lint: "x", "type-check": "x", "test; rm": "x" }),
    "pyproject.toml": '[dependency-groups]\ndev = ["pytest", "ruff", "mypy"]',
    "uv.lock": "",
  });
  expect(detectFacts(path)).toMatchObject([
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

test.each([
  ["npm ci", { ...tested, "package-lock.json": "" }],
  ["npm install --no-package-lock", tested],
  ["pnpm install --frozen-lockfile", { ...tested, "pnpm-lock.yaml": "" }],
  ["yarn install --frozen-lockfile", { ...tested, "yarn.lock": "# yarn lockfile v1" }],
  ["yarn install --immutable", { ...tested, "yarn.lock": "__metadata:\r\n  version: 8" }],
  ["bun install --frozen-lockfile", { ...tested, "bun.lock": "" }],
  [
    "uv sync --group tests",
    { "pyproject.toml": '[dependency-groups]\ntests = [\n"pytest"]\ndocs = []', "uv.lock": "" },
  ],
  [
    "uv sync --all-extras || uv sync",
    { "pyproject.toml": "", "uv.lock": "", ".gitlab-ci.yml": "uv sync --all-extras" },
  ],
  [
    "pdm install --group toc || pdm install",
    {
      "pyproject.toml": "[project.optional-dependencies]\ntoc = []\nto = []\ndocs = []",
      "pdm.lock": "",
      ".github/workflows/ci.yml": "- run: pdm install -G docs -G toc",
    },
  ],
  [
    "composer install --no-interaction && composer install --no-interaction -d tools/unit",
    { "composer.json": '{"scripts":{"test":"./tools/unit/vendor/bin/phpunit"}}', "tools/unit/composer.json": "{}" },
  ],
  ["poetry install", { "pyproject.toml": "", "poetry.lock": "" }],
  ["poetry install", { "pyproject.toml": '[tool.poetry]\nname = "My-App"', "src/my_app/__init__.py": "" }],
  ["poetry install --no-root", { "pyproject.toml": '[tool.poetry]\nname = "my-app"', "main.py": "" }],
  [
    "python -m pip install -e '.[test]' pytest",
    { "pyproject.toml": '[project]\n[project.optional-dependencies]\ntest = ["pytest"]' },
  ],
  ["python -m pip install -r requirements.txt", { "requirements.txt": "flask" }],
  [
    `python -m pip install -r requirements.txt 'mock>=5' 'a; os_name=="nt"' || python -m pip install -r requirements.txt`,
    {
      "requirements.txt": "",
      "pyproject.toml": `[dependency-groups]\ntest = ["mock>=5", {include-group = "b"}]\nb = ["a; os_name=='nt'"]\ndocs = ["c"]`,
    },
  ],
  ["python -m pip install mock", { "pyproject.toml": '[tool.pdm.dev-dependencies]\ntest = ["mock", "-e file:///a"]' }],
  ["python -m pip install mock", { "pyproject.toml": '[tool.hatch.envs.default]\ndependencies = ["mock"]' }],
  [
    "python -m pip install -r a.txt mock",
    { "tox.ini": "[testenv]\ndeps =\n  -r{toxinidir}/a.txt\n  mock\n  py2: six" },
  ],
  ["cargo fetch", { "Cargo.toml": "" }],
  ["go mod download", { "go.mod": "" }],
])("the install is %s", (command, files) => {
  expect(detectFacts(project(files))[0].install).toBe(command);
});

test.each([
  ["npm ci", "npm ci", undefined],
  ["npm ci --ignore-scripts && npm run build", "npm ci --ignore-scripts", "npm run build"],
  ["cd web && pnpm install && make", "cd web && pnpm install", "cd web && make"],
  [
    "python3 -m venv .venv && .venv/bin/pip install -e '.[dev]'",
    "python3 -m venv .venv && .venv/bin/pip install -e '.[dev]'",
    undefined,
  ],
  ["pip install .", undefined, "pip install ."],
  ["npm ci; npm run build", undefined, "npm ci; npm run build"],
  ["./generate && npm ci", undefined, "./generate && npm ci"],
])("of the setup `%s`, only the install is kept", (setup, install, rest) => {
  expect(splitSetup(setup).install?.command).toBe(install);
  expect(splitSetup(setup).rest).toBe(rest);
});

test("CMake and Meson are told to build the tests, and only the usual ones", () => {
  const [cmake, meson] = detectFacts(
    project({
      "CMakeLists.txt": 'option(FMT_BUILD_TESTS "" OFF)\noption(ENABLE_SLOW_TESTS "" OFF)\ninclude(CTest)',
      "meson.build": "subdir('tests')",
      "meson.options": "option('tests', type: 'feature')",
    }),
  );
  expect(cmake.test).toMatch(/^cmake -B \S+ -DFMT_BUILD_TESTS=ON && .* && ctest /);
  expect(meson.test).toMatch(/^meson setup \S+ -Dtests=enabled && meson test /);
});

test.each([
  ...["web/package.json", "pom.xml", "a/A.csproj", "Taskfile.yml", "tests/test_a.py"].map((path) => [path, true]),
  ...["src/a.js", "README.md", "package.json.md"].map((path) => [path, false]),
])("whether %s can change what is detected: %s", (path, expected) => {
  expect(isManifest(path)).toBe(expected);
});

describe("a repository's commands", () => {
  function commandsOf(created, { from = ".", ...settings } = {}) {
    enter(created);
    const found = projectCommands(findRepository(created.path), created.join(from), settings);
    const names = ["installs", "checks", "lints", "suite"];
    return Object.fromEntries(names.map((name) => [name, found[name].map(({ command }) => command)]));
  }
  const workspace = {
    ...manifest({ test: "turbo test" }, { workspaces: ["packages/*"] }),
    "package-lock.json": "",
    "packages/a/package.json": tested["package.json"],
  };

  test("cover each stack, and no sample or fixture", () => {
    const others = {
      "web app/package.json": tested["package.json"],
      "examples/x/go.mod": "",
      "site/package.json": "{}",
    };
    expect(commandsOf(repo({ "go.mod": "", ...others }))).toMatchObject({
      installs: ["go mod download", "cd 'web app' && npm install --no-package-lock"],
      checks: ["go test ./...", "cd 'web app' && npm test"],
      lints: ["go vet ./..."],
    });
  });

  test("leave out the tests that a Makefile or a workspace's root runs already", () => {
    expect(commandsOf(repo({ "go.mod": "", Makefile: "test:\n\t$(GO) test -race ./..." })).checks).toEqual([
      "make test",
    ]);
    expect(commandsOf(repo(workspace)).checks).toEqual(["npm test"]);
  });

  test.each([
    [["npm run type-tests", "npm run build"], { "type-tests": "tsc", build: "tsup", format: "prettier --write ." }],
    [["npm run format"], { format: "prettier --check .", types: "supabase gen types", build: "tsc --watch" }],
    [["npm run lint:check"], { lint: "eslint --fix .", "lint:check": "eslint ." }],
    [[], { pretest: "run-s build lint:*", build: "tsc", lint: "npm run lint:js", "lint:js": "eslint ." }],
    [["npm run lint", "npm run tsc"], { lint: "eslint .", tsc: "tsc", check: "npm run lint && npx tsc" }],
    [["npm run check"], { lint: "eslint .", check: "npm run lint && knip" }],
    [["npm run lint"], { lint: "eslint .", check: "npm run lint && npm test && knip" }],
    [["npm run build"], { build: "npm run all", all: "npm run build && vite build" }],
  ])("have the lints %j for the scripts %j", (lints, scripts) => {
    expect(commandsOf(repo(manifest({ test: "vitest", ...scripts }))).lints).toEqual(lints);
  });

  test("hold code to a formatter only where the project does", () => {
    expect(commandsOf(repo({ "Cargo.toml": "" })).lints).toEqual(["cargo clippy"]);
    const inCi = repo({ "Cargo.toml": "", ".github/workflows/ci.yml": "- run: cargo fmt --check" });
    expect(commandsOf(inCi).lints).toEqual(["cargo clippy", "cargo fmt --all --check"]);
  });

  test("install the stacks whose tests a task runner calls, and run none of them twice", () => {
    const Makefile = "PY = python -m\ntest: api\n\tnpm --prefix web test\napi:\n\t@$(PY) pytest -q\n";
    const created = repo({ Makefile, "requirements.txt": "pytest", "web/package.json": tested["package.json"] });
    expect(commandsOf(created)).toMatchObject({
      installs: ["python -m pip install -r requirements.txt pytest", "cd web && npm install --no-package-lock"],
      checks: ["make test"],
    });
  });

  test("keep the tests that a Makefile runs only under another target", () => {
    const created = repo({ Makefile: "test:\n\t./demo\nall-tests:\n\tgo test ./...", "go.mod": "" });
    expect(commandsOf(created).checks).toEqual(["make test", "go test ./..."]);
  });

  test("pass over a task runner's test that cannot pass in the sandbox", () => {
    const created = repo({ "go.mod": "", Makefile: "test:\n\tdocker run golang go test ./..." });
    expect(commandsOf(created).checks).toEqual(["go test ./..."]);
    expect(commandsOf(created, { sandbox: "off" }).checks).toEqual(["make test"]);
    expect(commandsOf(repo({ "go.mod": "", justfile: "test:\n  watchexec go test" })).checks).toEqual([
      "go test ./...",
    ]);
  });

  test("see through a Makefile's path that a shell command gives", () => {
    const Makefile = "VENV := $(shell echo .venv)\ntest:\n\t$(VENV)/bin/tox";
    expect(commandsOf(repo({ Makefile, "requirements.txt": "pytest" })).checks).toEqual(["pytest"]);
  });

  test("cover a Go module of tests, but no fixture in it", () => {
    const created = repo({ "go.mod": "", "tests/go.mod": "", "tests/broken/go.mod": "" });
    expect(commandsOf(created).checks).toEqual(["go test ./...", "cd tests && go test ./..."]);
  });

  const withFeatures = { "Cargo.toml": "", ".github/workflows/ci.yml": "- run: cargo test --all-features" };
  test.each([
    [["`cargo test` leaves out any tests of features that are off by default"], withFeatures],
    [[], { ...withFeatures, Makefile: "test:\n\tcargo test\n\tcargo test --all-features" }],
    [["`gradle test` leaves out the build's other test tasks"], { "build.gradle.kts": 'tasks.register<Test>("it")' }],
    [[], { "build.gradle.kts": "tasks.withType<Test> {}" }],
    [
      ["`bundle exec rspec` leaves out the Cucumber features"],
      { Gemfile: 'gem "rspec"', "spec/a_spec.rb": "", "features/a.feature": "" },
    ],
  ])("name the tests that they leave out: %j", (whys, files) => {
    const created = repo(files).program("gradle", "").program("bundle", "");
    enter(created);
    const { unchecked } = projectCommands(findRepository(created.path), created.path, {});
    expect(unchecked.map(({ why }) => why)).toEqual(whys);
  });

  test("are described with their reasons, and with what is unchecked", () => {
    const files = { ...tested, "ios/Package.swift": "", "site/package.json": "{}", "a/b/c/d/go.mod": "" };
    const described = (created) => describeDetection(projectCommands(findRepository(created.path), created.path, {}));
    expect(described(repo(files))).toEqual([
      "Found: npm (package.json has a test script)",
      "Unchecked: go in a/b/c/d/ (it lies too deep to be taken for a package)",
      "Unchecked: swift in ios/ (there is a Package.swift, but no check is known for it)",
      "Unchecked: npm in site/ (no tests were found)",
    ]);
    expect(described(repo({ "a.txt": "" }))).toEqual([expect.stringMatching(/^No tests will run/)]);
  });

  test("check the package that the user is in, and keep the root's tests for the suite", () => {
    expect(commandsOf(repo(workspace), { from: "packages/a" })).toMatchObject({
      installs: ["npm ci"],
      checks: ["cd packages/a && npm test"],
      suite: ["cd packages/a && npm test", "npm test"],
    });
  });

  test("do not rely on a lock file that is not committed", () => {
    const created = repo(tested).write({ "package-lock.json": "" });
    expect(commandsOf(created).installs).toEqual(["npm install --no-package-lock"]);
  });

  test("follow the settings, where an empty one means none", () => {
    const created = repo(manifest({ test: "x", lint: "x" }));
    expect(commandsOf(created, { check_command: "sh check.sh", setup_command: "" })).toEqual({
      installs: [],
      checks: ["sh check.sh"],
      lints: ["npm run lint"],
      suite: ["sh check.sh"],
    });
    expect(commandsOf(created, { check_command: "" })).toMatchObject({ checks: [], lints: [], suite: [] });
  });
});
