// Which files decide what an install fetches, and which commands do nothing but install.
import picomatch from "picomatch";
import type { Ecosystem } from "./stack.ts";

const LOCK_FILES = {
  node: ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"],
  python: ["uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock"],
  cargo: ["Cargo.lock"],
  go: ["go.sum", "go.work.sum"],
  other: ["Gemfile.lock", "composer.lock", "flake.lock", "mix.lock", "deno.lock", "pubspec.lock", "Podfile.lock"],
};

/** Globs, which match in any folder. */
export const MANIFESTS: Record<Ecosystem, string[]> = {
  node: [
    ...["package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc*", ".pnpmfile.cjs", "bunfig.toml", "patches/**"],
    ...[".yarn/releases/*", ".nvmrc", ".node-version", ...LOCK_FILES.node],
  ],
  python: [
    ...["pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*", "constraints*.txt"],
    ...["uv.toml", ".python-version", ...LOCK_FILES.python],
  ],
  cargo: ["Cargo.toml", "rust-toolchain*", ".cargo/config*", ...LOCK_FILES.cargo],
  go: ["go.mod", "go.work", ...LOCK_FILES.go],
  runner: [],
};

/** Whether a change to this path could change what detection finds. */
export function isManifest(path: string): boolean {
  const globs = [...Object.values(MANIFESTS).flat(), "{GNUm,m,M}akefile", "{j,J,.j}ustfile", "{conf,}test*.py"];
  return picomatch.isMatch(path, `**/{${globs.join(",")}}`, { dot: true });
}

export function isLockFile(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  return Object.values(LOCK_FILES).some((names) => names.includes(name));
}

/** Whether a path is, or is in, a place where a package manager puts what it installs. */
export function isDependencyPath(path: string): boolean {
  return /(?:^|\/)(?:node_modules|\.?venv|\.yarn|\.pnp\.[^/]+)(?:\/|$)/.test(path);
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
