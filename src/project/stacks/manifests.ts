// Which files decide what detection finds and what an install fetches, and which commands do nothing but install.
import picomatch from "picomatch";
import { CI_FILES } from "./files.ts";
import { RUNNERS } from "./scripts.ts";
import { ECOSYSTEMS, type Ecosystem, STACKS } from "./table.ts";

/** Globs, which match in any folder. */
export const MANIFESTS = Object.fromEntries(
  Object.entries(STACKS).map(([name, { markers, settings = [], locks = [] }]) => [
    name,
    [...markers, ...settings, ...locks],
  ]),
) as Record<Ecosystem, string[]>;

const LOCK_FILES = new Set(["flake.lock", ...ECOSYSTEMS.flatMap((name) => STACKS[name].locks ?? [])]);

/** Files that show a stack to have tests, or to use a tool. */
const SIGNS = [
  ...["{conf,}test*.py", "*_test.py", "manage.py", "*_{spec,test}.{rb,exs}", "Rakefile", ".rspec", "phpunit.*"],
  ...["{.,}{ruff,rustfmt}.toml", "{.,}mypy.ini", ".rubocop.yml", "phpstan.*", ".php-cs-fixer.*", ".formatter.exs"],
  ...["mvnw", "gradlew", ".gitmodules", ".github/workflows/*", ...CI_FILES],
];

let matchesManifest: picomatch.Matcher | undefined;

/** Whether a change to this path could change what detection finds. */
export function isManifest(path: string): boolean {
  matchesManifest ??= picomatch(
    [...Object.values(MANIFESTS), ...Object.values(RUNNERS).map(({ files }) => files), SIGNS]
      .flat()
      .map((glob) => `**/${glob}`),
    { dot: true },
  );
  return matchesManifest(path);
}

export function isLockFile(path: string): boolean {
  return LOCK_FILES.has(path.slice(path.lastIndexOf("/") + 1));
}

/** Whether a path that an install wrote is, or is in, a place where a package manager puts what it installs. */
export function isDependencyPath(path: string): boolean {
  return /(?:^|\/)(?:node_modules|\.?venv|\.yarn|\.pnp\.[^/]+|\.tox|\.bundle|vendor|deps)(?:\/|$)/.test(path);
}

const FLAGS = String.raw`(?: +--?[\w=.:/@,-]+)*`;
const INSTALL_COMMANDS: [Ecosystem, RegExp][] = [
  ["node", new RegExp(`^(?:npm (?:ci|install|i)|(?:corepack )?(?:pnpm|yarn|bun) (?:install|i)|yarn)${FLAGS}$`)],
  // An install that is not editable copies the source, so it is a build.
  ["python", /^(?:uv sync|poetry (?:install|sync))(?!.*--no-editable)[\w =,.-]*$/],
  ["python", /^(?:python3? -m venv|uv venv)[\w .-]*$/],
  [
    "python",
    /^(?:uv |[\w./]*python3? -m |[\w./]+\/)?pip3? install(?: +(?:-r [\w./-]*requirements[\w./-]*|-e ['"]?\.(?:\[[\w,-]+\])?['"]?|--[\w-]+|-[qU]|pytest))+$/,
  ],
  ["cargo", new RegExp(`^cargo fetch${FLAGS}$`)],
  ["go", /^go mod download$/],
];

export interface SplitSetup {
  install?: { command: string; ecosystems: Ecosystem[] };
  rest?: string;
}

/** Splits `npm ci && npm run build` into the install, whose result can be kept, and what must see each result. */
export function splitSetup(setup: string): SplitSetup {
  const steps = setup.split("&&");
  const isCd = (step: string): boolean => /^\s*cd [\w./-]+\s*$/.test(step);
  const ecosystemOf = (step: string): Ecosystem[] =>
    INSTALL_COMMANDS.filter(([, pattern]) => pattern.test(step.trim())).map(([ecosystem]) => ecosystem);
  const firstOther = steps.findIndex((step) => !isCd(step) && ecosystemOf(step).length === 0);
  const leading = firstOther < 0 ? steps : steps.slice(0, firstOther);
  const ecosystems = [...new Set(leading.flatMap(ecosystemOf))];
  if (ecosystems.length === 0) return { rest: setup.trim() || undefined };
  const rest = firstOther < 0 ? undefined : [...leading.filter(isCd), ...steps.slice(firstOther)].join("&&").trim();
  return { install: { command: leading.join("&&").trim(), ecosystems }, rest };
}
