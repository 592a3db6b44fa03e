// Where the tools keep what they download and build. Paths are written as in toolchains.ts.
import { existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { ignoring } from "../platform/errors.ts";
import { homeFolder, userCachePath } from "../platform/folders.ts";
import { findProgram } from "../platform/programs.ts";
import type { Environment } from "./credentials.ts";
import { expand, pathFolders } from "./toolchains.ts";

export interface ToolCache {
  /** The user's folder. */
  path: string;
  /** The programs that use it. */
  tools: string[];
  /** The variable that has moved it there, if one has. */
  movedBy?: string;
}

const isMac = (): boolean => process.platform === "darwin";

const NODE = ["npm", "pnpm", "yarn", "bun"];
const PNPM_STORE = [
  ...["$pnpm_config_store_dir", "$npm_config_store_dir", "$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store"],
  isMac() ? "Library/pnpm/store" : ".local/share/pnpm/store",
];
const YARN_BERRY = ["$YARN_GLOBAL_FOLDER", "$XDG_DATA_HOME/yarn/berry", ".yarn/berry"];
const BUN = ["$BUN_INSTALL_CACHE_DIR", ".bun/install/cache"];

/** The first of the places that is set applies. */
const DOWNLOADS: [tools: string[], places: string[]][] = [
  [["npm"], ["$npm_config_cache", "$NPM_CONFIG_CACHE", ".npm"]],
  [NODE, ["$COREPACK_HOME", ".cache/node/corepack"]],
  [NODE, ["%/node-gyp"]],
  [["pnpm"], PNPM_STORE],
  [["pnpm"], ["%/pnpm"]],
  [["yarn"], ["$YARN_CACHE_FOLDER", isMac() ? "%/Yarn" : "%/yarn"]],
  [["yarn"], YARN_BERRY],
  [["bun"], BUN],
  [["deno"], ["$DENO_DIR", "%/deno"]],
  [
    ["pip", "python3"],
    ["$PIP_CACHE_DIR", "%/pip"],
  ],
  [["uv"], ["$UV_CACHE_DIR", ".cache/uv"]],
  [["poetry"], ["$POETRY_CACHE_DIR/cache", "%/pypoetry/cache"]],
  [["poetry"], ["$POETRY_CACHE_DIR/artifacts", "%/pypoetry/artifacts"]],
  [["cargo"], ["$CARGO_HOME/registry", ".cargo/registry"]],
  [["cargo"], ["$CARGO_HOME/git", ".cargo/git"]],
  [["go"], ["$GOMODCACHE", "$GOPATH/pkg", "go/pkg"]],
  [["java", "mvn", "mvnw", "gradle", "gradlew"], [".m2/repository"]],
  [["java", "mvnw"], [".m2/wrapper"]],
  [
    ["java", "gradle", "gradlew"],
    ["$GRADLE_USER_HOME/caches", ".gradle/caches"],
  ],
  [
    ["java", "gradlew"],
    ["$GRADLE_USER_HOME/wrapper", ".gradle/wrapper"],
  ],
  [["dotnet"], ["$NUGET_PACKAGES", ".nuget/packages"]],
  [["composer"], ["%/composer"]],
];
/** These count only where the user has them already. */
const BROWSERS = ["%/ms-playwright", "%/Cypress", ".cache/puppeteer", "%/electron"];

/** Compilers fill and trim these on every use, and nothing in them is lost for good. So commands just get others. */
const BUILD_CACHES = { go: "GOCACHE", ccache: "CCACHE_DIR", "golangci-lint": "GOLANGCI_LINT_CACHE" };

/** False with a read-only home folder, where the tool has no cache outside the sandbox either. */
export function madeFolder(path: string): boolean {
  ignoring(["EACCES", "EPERM", "EROFS", "ENOTDIR", "EEXIST", "ENOENT"], () => mkdirSync(path, { recursive: true }));
  return existsSync(`${path}/`);
}

export function ownCachesFolder(): string {
  return userCachePath("tools");
}

/** Our counterpart of one of the user's folders. It holds what commands have added, for every project and run. */
export function ownPath(path: string): string {
  return join(ownCachesFolder(), "downloads", path);
}

function located(places: string[], environment: Environment): Omit<ToolCache, "tools"> {
  const place = places.find((it) => expand(it, environment).length > 0) as string;
  return { path: join(...expand(place, environment)), movedBy: /^\$(\w+)/.exec(place)?.[1] };
}

/** The download caches of the programs on PATH. A missing one is made, empty, to have a place for ours. */
export function toolCaches(environment: Environment): ToolCache[] {
  const folders = pathFolders(environment);
  const programs = new Set(DOWNLOADS.flatMap(([tools]) => tools));
  const installed = [...programs].filter((program) => findProgram(program, folders));
  const downloads = DOWNLOADS.filter(([tools]) => tools.some((tool) => installed.includes(tool)))
    .map(([tools, places]) => ({ tools, ...located(places, environment) }))
    .filter(({ path }) => madeFolder(path));
  const browsers = BROWSERS.map((place) => ({ tools: [...NODE, "pip", "uv"], ...located([place], environment) }));
  return [...downloads, ...browsers.filter(({ path }) => existsSync(path))];
}

/** The variables that give each compiler on PATH a cache of ours. */
export function buildCaches(environment: Environment): Record<string, string> {
  const folders = pathFolders(environment);
  const caches = Object.entries(BUILD_CACHES)
    .filter(([program]) => findProgram(program, folders))
    .map(([program, variable]) => [variable, join(ownCachesFolder(), "builds", program)] as const);
  return Object.fromEntries(caches.filter(([, path]) => madeFolder(path)));
}

/** pnpm takes a store on another mount for another disk, and would start a new one inside the checkout. */
export function pnpmVariables(folder: string, environment: Environment): Environment {
  if (!existsSync(join(folder, "pnpm-lock.yaml"))) return {};
  const { path } = located(PNPM_STORE, environment);
  return { npm_config_store_dir: path, pnpm_config_store_dir: path };
}

/**
 * macOS cannot mount our caches in place of the user's. Most tools find them through the stand-in home. These variables
 * lead the rest there: Java, which ignores HOME, a cache inside a toolchain's folder, and one that the user has moved.
 */
export function leadToOwnCaches(caches: ToolCache[], environment: Environment): Environment {
  const own = (places: string[]): string => ownPath(located(places, environment).path);
  // These two also hold toolchains.
  const moved = caches
    .flatMap(({ movedBy }) => movedBy ?? [])
    .filter((name) => !/^(?:PNPM|XDG_DATA)_HOME$/.test(name))
    .map((name) => [name, own([`$${name}`])]);
  const [cargoConfig] = expand("$CARGO_HOME/config.toml", environment).filter((path) => existsSync(path));
  if (cargoConfig) ignoring(["EEXIST", "ENOENT"], () => symlinkSync(realpathSync(cargoConfig), ownPath(cargoConfig)));
  const repository = `-Dmaven.repo.local=${ownPath(join(homeFolder(), ".m2/repository"))}`;
  return {
    ...Object.fromEntries(moved),
    pnpm_config_store_dir: own(PNPM_STORE),
    YARN_GLOBAL_FOLDER: own(YARN_BERRY),
    BUN_INSTALL_CACHE_DIR: own(BUN),
    GRADLE_USER_HOME: own(["$GRADLE_USER_HOME", ".gradle"]),
    MAVEN_USER_HOME: own([".m2"]),
    MAVEN_OPTS: [environment.MAVEN_OPTS, repository].filter(Boolean).join(" "),
  };
}
