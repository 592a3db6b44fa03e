// Every stack that detection knows. To add one, add a row.
import { asksFor, type FolderFiles } from "./files.ts";
import { node } from "./node.ts";
import { python } from "./python.ts";
import { scriptCommands } from "./scripts.ts";
import type { Stack, StackCommands } from "./stack.ts";

/** No project has folders of these names for itself. Each holds a .gitignore that ignores all of it. */
const CMAKE_OUTPUT = "cmake-build-check";
const MESON_OUTPUT = "meson-build-check";
/** An option that switches a project's tests on, such as FMT_TEST or build_tests, but not ENABLE_SLOW_TESTS. */
const TEST_OPTION = /^(?!.*install)(?:[\w-]*(?:build|enable|with)[_-]?|[a-z0-9]+[_-])?(?:unit[_-]?)?test(?:s|ing)?$/i;

function testOptions(text: string, declaration: RegExp, value: string): string {
  const names = [...text.matchAll(declaration)].map(([, name = ""]) => name);
  const wanted = names.filter((name) => TEST_OPTION.test(name));
  return [...new Set(wanted)].map((name) => ` -D${name}=${value}`).join("");
}

function cargo(files: FolderFiles): StackCommands {
  const isWorkspace = /^\[workspace[\].]/m.test(files.text("Cargo.toml"));
  const run = (command: string): string => `cargo ${command}${isWorkspace ? " --workspace" : ""}`;
  const isFormatted = files.has("rustfmt.toml", ".rustfmt.toml") || asksFor(files, /\bcargo\b.* fmt\b|rustfmt/);
  // Some features need a nightly compiler or a system library, and without it no test would build.
  const hasMoreTests = asksFor(files, /\bcargo\b.* (?:test|nextest)\b.*(?<!default-)feature/);
  return {
    install: "cargo fetch",
    leavesOut: hasMoreTests ? "any tests of features that are off by default" : undefined,
    ...{ build: run("build"), test: run("test"), lint: run("clippy"), typecheck: run("check") },
    format: isFormatted ? "cargo fmt --all --check" : undefined,
    // A run sees only what git tracks, and a tracked folder of that name is no cache.
    cache: files.has("target") ? undefined : "target",
    coversBelow: isWorkspace,
    isRequired: true,
  };
}

function go(files: FolderFiles): StackCommands {
  return {
    install: "go mod download",
    ...{ build: "go build ./...", test: "go test ./...", lint: "go vet ./..." },
    // gofmt lists the files that it would change, and exits 0 all the same.
    format: asksFor(files, /\bgo ?fmt\b|gofumpt|goimports/) ? "gofmt -l . | (! grep .)" : undefined,
    isRequired: true,
  };
}

function maven(files: FolderFiles): StackCommands {
  const mvn = files.has("mvnw") ? "./mvnw -B" : "mvn -B";
  // Maven fetches a test framework's runner only when it starts it, so the install starts it on no test method.
  const noTest = "-Dtest='*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false -DskipITs";
  return {
    program: files.has("mvnw") ? "java" : "mvn",
    install: `${mvn} -q verify --fail-never ${noTest} && ${mvn} -q clean`,
    test: `${mvn} verify`,
    coversBelow: true,
  };
}

function gradle(files: FolderFiles): StackCommands | undefined {
  const build = files.text("build.gradle") + files.text("build.gradle.kts");
  // These name their tasks after each platform, and need its SDK.
  if (/com\.android\.|android\.?(?:application|library)|kotlin\W*multiplatform/i.test(build)) return undefined;
  // `gradle test` does not reach into an included build.
  const included = files.text("settings.gradle*").matchAll(/^includeBuild\W+([\w-]*tests?)["']/gm);
  const tasks = ["test", ...[...included].map(([, name]) => `:${name}:test`)];
  const onNoTest = tasks.map((task) => `${task} --tests none`).join(" ");
  const hasMoreTests =
    /(?:register|creat)\w*\W*(?:[\w-]+["'], *)?(?:JvmTestSuite|Test)\b|\w\(JvmTestSuite\)|type: *Test\b/.test(build);
  const gradle = files.has("gradlew") ? "./gradlew" : "gradle";
  return {
    program: files.has("gradlew") ? "java" : "gradle",
    // As with Maven. A filter that matches no test fails, but only after the fetch.
    install: `${gradle} testClasses && { ${gradle} ${onNoTest} --continue; ${gradle} clean; }`,
    test: `${gradle} ${tasks.join(" ")}`,
    leavesOut: hasMoreTests ? "the build's other test tasks" : undefined,
    coversBelow: true,
  };
}

function dotnet(files: FolderFiles): StackCommands | undefined {
  const all = files.matching(...STACKS.dotnet.markers);
  const solutions = all.filter((name) => /\.slnx?$/.test(name));
  // `dotnet` cannot build Visual Studio's C++ projects.
  if (all.every((name) => /\.vcxproj"/.test(files.text(name)) && !/\.(?:cs|fs|vb)proj"/.test(files.text(name))))
    return undefined;
  const testProject = /(?:test|spec)[^"\n]*proj"|Test\.Sdk|MSTest|xunit|[NT]Unit/i;
  const tested = (solutions.length > 0 ? solutions : all).find((name) => testProject.test(files.text(name)));
  const target = all.length > 1 ? ` ${tested ?? solutions[0] ?? all[0]}` : "";
  if (!/^(?: \w[\w.-]*)?$/.test(target)) return undefined;
  return {
    install: `dotnet restore${target}`,
    build: `dotnet build${target}`,
    test: tested && `dotnet test${target}`,
    format: asksFor(files, /dotnet format/) ? `dotnet format${target} --verify-no-changes --no-restore` : undefined,
    coversBelow: solutions.length > 0,
  };
}

function ruby(files: FolderFiles): StackCommands {
  const found: [isFound: boolean, command: string][] = [
    [files.has("spec") && (files.has(".rspec") || /rspec/.test(files.text("Gemfile", "*.gemspec"))), "rspec"],
    [files.has("test") && files.at("bin").has("rails") && files.has("config.ru"), "rails test"],
    [
      /TestTask\.(?:new|create)(?![ (]+[:"'](?!test\b))|task[ (]+[:"']?test\b/.test(files.text("Rakefile")),
      "rake test",
    ],
    [files.has("test", "spec") && files.has("Rakefile"), "rake"],
  ];
  const test = found.find(([isFound]) => isFound)?.[1];
  const hasGem = (gem: string): boolean => new RegExp(`["']${gem}`).test(files.text("Gemfile", "*.gemspec"));
  const linter = files.has(".rubocop.yml") && hasGem("rubocop") ? "rubocop" : hasGem("standard\\b") && "standardrb";
  return {
    program: "bundle",
    // The user's own gems will do. If some are missing, all go in the checkout, where the sandbox can write.
    install: "bundle check || { bundle config set --local path .bundle && bundle install; }",
    test: test && `bundle exec ${test}`,
    leavesOut: test !== "rake" && files.at("features").has("*.feature") ? "the Cucumber features" : undefined,
    lint: linter ? `bundle exec ${linter}` : undefined,
  };
}

function php(files: FolderFiles): StackCommands {
  const requires = (name: string): boolean => files.text("composer.json").includes(`/${name}"`);
  const ifConfigured = (name: string, config: string, options = ""): string | undefined =>
    requires(name) && files.has(`${config}*`) ? `vendor/bin/${name}${options}` : undefined;
  // A project may keep its test runner in a package of its own, apart from its dependencies.
  const [, tools] = /(\w[\w/-]*)\/vendor\/bin\/(?:phpunit|pest)\b/.exec(files.text("composer.json")) ?? [];
  const install = "composer install --no-interaction";
  return {
    program: "composer",
    install: tools && files.at(tools).has("composer.json") ? `${install} && ${install} -d ${tools}` : install,
    test: ifConfigured("pest", "phpunit.") ?? (files.has("phpunit.*") ? "vendor/bin/phpunit" : undefined),
    typecheck: ifConfigured("phpstan", "phpstan."),
    format: ifConfigured("php-cs-fixer", ".php-cs-fixer.", " fix --dry-run"),
    ...scriptCommands("composer", files),
  };
}

function elixir(files: FolderFiles): StackCommands {
  const isUmbrella = files.text("mix.exs").includes("apps_path:");
  return {
    program: "mix",
    install: "mix deps.get",
    build: "mix compile",
    test: isUmbrella || files.has("test") ? "mix test" : undefined,
    format: files.has(".formatter.exs") ? "mix format --check-formatted" : undefined,
    coversBelow: isUmbrella,
  };
}

function deno(files: FolderFiles): StackCommands {
  return {
    // `deno install` leaves out what only a test file imports.
    install: "deno install && deno test -A --no-run --no-check --permit-no-files",
    test: "deno test -A --permit-no-files",
    lint: asksFor(files, /deno lint/) ? "deno lint" : undefined,
    format: asksFor(files, /deno fmt/) ? "deno fmt --check" : undefined,
    ...scriptCommands("deno", files),
    coversBelow: files.text("deno.json", "deno.jsonc").includes('"workspace"'),
  };
}

function cmake(files: FolderFiles): StackCommands {
  const textIn = (folder: string): string => files.at(folder).text("CMakeLists.txt").replace(/#.*/g, "");
  const folders = ["", "/tests", "/test"];
  // CTest finds tests only from the folder that enables them.
  const tested = folders.find((it) => /enable_testing|include ?\(\s*CTest/i.test(textIn(`.${it}`)));
  const options = testOptions(textIn("."), /option ?\(\s*(\w+)/gi, "ON");
  const configure = `cmake -B ${CMAKE_OUTPUT}${options}`;
  const fetches = /FetchContent|CPMAddPackage/i.test(folders.map((it) => textIn(`.${it}`)).join());
  const build = `${configure} && echo '*' >${CMAKE_OUTPUT}/.gitignore && cmake --build ${CMAKE_OUTPUT} -j 4`;
  return {
    install: fetches ? `${configure} && cmake ${CMAKE_OUTPUT} -DFETCHCONTENT_FULLY_DISCONNECTED=ON` : undefined,
    build,
    test:
      tested === undefined
        ? undefined
        : `${build} && ctest --test-dir ${CMAKE_OUTPUT}${tested} --output-on-failure --no-tests=error`,
    cache: fetches ? undefined : CMAKE_OUTPUT,
    coversBelow: true,
  };
}

function meson(files: FolderFiles): StackCommands {
  const declared = files.text("meson.options", "meson_options.txt");
  const options =
    testOptions(declared, /option\(\s*'([\w-]+)'(?=[^)]*'boolean')/g, "true") +
    testOptions(declared, /option\(\s*'([\w-]+)'(?=[^)]*'feature')/g, "enabled");
  const setup = `meson setup ${MESON_OUTPUT}${options}`;
  const hasTests = /\btest ?\(|subdir\('\w*test/.test(files.text("meson.build") + files.at("src").text("meson.build"));
  return {
    // A subproject that cannot be fetched may be one that the system has.
    install: files.at("subprojects").has("*.wrap") ? "meson subprojects download || true" : undefined,
    build: `${setup} && meson compile -C ${MESON_OUTPUT}`,
    test: hasTests ? `${setup} && meson test -C ${MESON_OUTPUT} --print-errorlogs` : undefined,
    cache: MESON_OUTPUT,
    coversBelow: true,
  };
}

const ROWS = {
  node: {
    markers: ["package.json"],
    locks: ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"],
    settings: [
      ...["pnpm-workspace.yaml", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", "bunfig.toml", "patches/**"],
      ...[".yarn/releases/*", ".nvmrc", ".node-version"],
    ],
    testedBy: /\b(?:jest|vitest|mocha|ava|node --test|bun test)\b/,
    commands: node,
  },
  cargo: {
    markers: ["Cargo.toml"],
    locks: ["Cargo.lock"],
    settings: ["rust-toolchain*", ".cargo/config*"],
    testedBy: /\bcargo\W+(?:\+\S+ )?(?:test|nextest)\b/i,
    commands: cargo,
  },
  go: {
    markers: ["go.mod"],
    locks: ["go.sum", "go.work.sum"],
    settings: ["go.work"],
    testedBy: /\bgo\W+test\b|\bgotestsum\b/i,
    commands: go,
  },
  python: {
    markers: [
      ...["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini"],
      ...["requirements*.txt", "*-requirements.txt"],
    ],
    locks: ["uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock"],
    settings: ["*requirements*.txt", "requirements/*", "constraints*.txt", "uv.toml", "hatch.toml", ".python-version"],
    testedBy: /\b(?:py\.?test|unittest|tox|nox|manage\.py test|hatch (?:run|test))\b/i,
    commands: python,
  },
  maven: {
    markers: ["pom.xml"],
    settings: [".mvn/**"],
    testedBy: /\bmvnw?\b.* (?:test|verify|package|install)\b/,
    language: "Java",
    commands: maven,
  },
  gradle: {
    markers: ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
    locks: ["gradle.lockfile"],
    settings: ["gradle.properties", "gradle/**", "*.gradle", "*.gradle.kts"],
    testedBy: /\bgradlew?\b.* (?:test|check|build)\b/,
    language: "Java",
    commands: gradle,
  },
  dotnet: {
    markers: ["*.sln", "*.slnx", "*.csproj", "*.fsproj", "*.vbproj"],
    locks: ["packages.lock.json"],
    settings: ["*.props", "*.targets", "global.json", "[Nn]u[Gg]et.[Cc]onfig"],
    testedBy: /\bdotnet test\b/,
    commands: dotnet,
  },
  ruby: {
    markers: ["Gemfile"],
    locks: ["Gemfile.lock"],
    settings: ["*.gemspec", ".ruby-version"],
    testedBy: /\b(?:rspec|rails test|rake(?: test| spec|$))/,
    commands: ruby,
  },
  php: {
    markers: ["composer.json"],
    locks: ["composer.lock"],
    testedBy: /\b(?:phpunit|pest|artisan test)\b/,
    commands: php,
  },
  elixir: { markers: ["mix.exs"], locks: ["mix.lock"], testedBy: /\bmix test\b/, commands: elixir },
  deno: { markers: ["deno.json", "deno.jsonc"], locks: ["deno.lock"], testedBy: /\bdeno test\b/, commands: deno },
  cmake: { markers: ["CMakeLists.txt"], settings: ["*.cmake"], testedBy: /\bctest\b/, language: "C", commands: cmake },
  meson: {
    markers: ["meson.build"],
    settings: ["meson.options", "meson_options.txt", "subprojects/*.wrap"],
    testedBy: /\b(?:meson|ninja)\b.* test\b/,
    language: "C",
    commands: meson,
  },
  swift: { markers: ["Package.swift", "*.xcodeproj"], locks: ["Podfile.lock"], testedBy: /\bswift test\b/ },
  dart: { markers: ["pubspec.yaml"], locks: ["pubspec.lock"], testedBy: /\b(?:dart|flutter) test\b/ },
  zig: { markers: ["build.zig"], testedBy: /\bzig (?:build )?test\b/ },
  bazel: { markers: ["MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"], testedBy: /\bbazel(?:isk)? test\b/ },
  sbt: { markers: ["build.sbt"] },
  clojure: { markers: ["project.clj", "deps.edn"] },
  haskell: { markers: ["*.cabal", "stack.yaml"] },
  ocaml: { markers: ["dune-project"] },
  erlang: { markers: ["rebar.config"] },
} satisfies Record<string, Stack>;

/** Stacks that share manifests, as npm and pnpm do. */
export type Ecosystem = keyof typeof ROWS;
export const STACKS: Record<Ecosystem, Stack> = ROWS;
export const ECOSYSTEMS = Object.keys(STACKS) as Ecosystem[];
