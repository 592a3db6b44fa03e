// The one table of what a path says about its file. Paths are from the top of the work tree.
import { isDocumentation } from "../secrets/paths.ts";
import { isLockFile } from "./stacks/manifests.ts";

const folder = (names: string): string => `(?:^|/)(?:${names})(?:/|$)`;
const file = (names: string): string => `(?:^|/)(?:${names})$`;
const ending = (extensions: string): string => `\\.(?:${extensions})$`;

function anyOf(...patterns: string[]): (path: string) => boolean {
  const pattern = new RegExp(patterns.join("|"));
  return (path) => pattern.test(path);
}

const isToolState = anyOf(
  folder(String.raw`node_modules|__pycache__|\.\w+_cache|\.cache|\.husky/_|[^/]+\.egg-info`),
  ending("pyc|tsbuildinfo|DS_Store"),
);
const isScratch = anyOf(
  folder(String.raw`\.venv|venv/(?:bin|lib|lib64|include|share|pyvenv\.cfg)`),
  folder(String.raw`\.(?:tox|nox|gradle|next|turbo|hypothesis|nyc_output|pnpm-store)`),
  file(String.raw`nohup\.out|\.coverage|\.eslintcache|(?:npm-debug|yarn-error)\.log`),
  ending("orig|rej|swp"),
);
/** Test data may be anything, even a node_modules. */
const isTestData = anyOf(String.raw`(?:^|/)_*(?:fixtures?|testdata)_*/(?!.*\.(?:pyc|DS_Store)$)`);
const isMadeByTool = anyOf(String.raw`\.min\.(?:js|css)$`, ending("map|snap"), "(?:^|/)(?:dist|vendor)/");

const KINDS = {
  /** A tool's own cache, such as `__pycache__`. */
  toolState: isToolState,
  /** A new file that nobody means to commit: a tool's cache, or what an editor or a test run leaves behind. */
  junk: (path: string) => (isToolState(path) || isScratch(path)) && !isTestData(path),
  /** Rewritten by programs as they run, such as a log or a local database. */
  volatile: anyOf(
    String.raw`\.(?:log|out|pid|lock|sw[a-p]|pyc|[oa]|class|tsbuildinfo|DS_Store|coverage|db|sqlite3?)(?:-\w+)?$`,
    "(?:cache|~)$",
  ),
  buildOutput: anyOf(folder("target|dist|build|coverage|htmlcov")),
  /** Committed, but not written by hand. */
  generated: (path: string) => isLockFile(path) || isMadeByTool(path),
  code: anyOf(
    ending(
      "[cm]?[jt]sx?|py|go|rs|rb|java|kt|swift|php|cs|exs?|c|cc|cpp|cxx|h|hpp|sh|bats|t|dart|scala|lua|vue|svelte|zig|fs|hs|ml|clj|erl|pl|pm",
    ),
    ending("bash|zsh|ps1|[rR]|jl|nim|cr|elm|groovy|mm?|cu|pyx|astro|tcl|sol"),
    String.raw`(?:^|/)(?:bin|exe|scripts?)/[a-z][\w-]*$`,
  ),
  /** A test, or a file that serves tests, such as their data. */
  test: anyOf(
    "(?:^|/)(?:tests?|specs?|__tests__|e2e)/",
    String.raw`(?:^|[/._-])(?:tests?|spec)(?:-d)?\.\w+$`,
    file("test[_-][^/]*"),
    String.raw`Tests?\.\w+$`,
  ),
  /** What tests read, or compare with. */
  testData: anyOf(
    folder("testdata|_*fixtures?_*|__snapshots__|__mocks__"),
    file(String.raw`conftest\.py`),
    ending("snap|golden"),
  ),
  /** Code in form only: a tool's settings, or declarations of types. */
  settings: anyOf(
    String.raw`(?:^|/)\.[^/]`,
    String.raw`[./](?:config|conf|workspace|d)\.[cm]?[jt]s$`,
    file(String.raw`(?:setup|noxfile)\.py|[gG](?:ulp|runt)file\.\w+`),
  ),
  docs: (path: string) => /^docs?\//i.test(path) || isDocumentation(path),
  ci: anyOf(
    String.raw`(?:^|/)\.(?:github/(?:workflows|actions|scripts)|gitlab/ci|circleci|buildkite|ci|azure-pipelines|woodpecker|semaphore|teamcity|tekton|(?:gitea|forgejo)/workflows)(?:/|$)`,
    String.raw`(?:^|/)\.?(?:gitlab-ci|travis|drone|cirrus|appveyor|woodpecker|bitrise|codemagic|cloudbuild|buildspec|action|(?:azure|bitbucket)-pipelines)\.ya?ml$`,
    String.raw`(?:^|/)Jenkinsfile[^/]*$|^\.github$`,
  ),
};

export type PathKind = keyof typeof KINDS;

/** A path may be of several kinds: `test/a.js` is `code` and `test`. */
export function isKind(kind: PathKind, path: string): boolean {
  return KINDS[kind](path);
}

export type PathRole = "source" | "test" | "docs" | "other";

/** What a file is to the checks. `other` covers manifests, settings and assets. */
export function roleOf(path: string): PathRole {
  if (isKind("test", path) || isKind("testData", path)) return "test";
  if (isKind("docs", path)) return "docs";
  return isKind("code", path) && !isKind("settings", path) && !isKind("generated", path) ? "source" : "other";
}
