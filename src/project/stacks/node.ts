import { asksFor, type FolderFiles, upToTop } from "./files.ts";
import { scriptCommands, TEST_NAMES } from "./scripts.ts";
import type { StackCommands } from "./stack.ts";

const MANAGERS = {
  pnpm: {
    locks: ["pnpm-lock.yaml"],
    locked: "pnpm install --frozen-lockfile",
    unlocked: "pnpm install --no-lockfile",
    exec: "pnpm exec",
  },
  yarn: { locks: ["yarn.lock"], locked: "yarn install --frozen-lockfile", unlocked: "yarn install", exec: "yarn run" },
  bun: {
    locks: ["bun.lock", "bun.lockb"],
    locked: "bun install --frozen-lockfile",
    unlocked: "bun install --no-save",
    exec: "bun run",
  },
  npm: {
    locks: ["package-lock.json", "npm-shrinkwrap.json"],
    locked: "npm ci",
    unlocked: "npm install --no-package-lock",
    exec: "npx --no --",
  },
};
type Manager = keyof typeof MANAGERS;

export interface PackageJson {
  scripts?: Record<string, unknown>;
  [key: string]: unknown;
}

/** A package.json that does not parse counts as empty. Its own tools will say what is wrong with it. */
export function parsePackageJson(text: string): PackageJson {
  try {
    return JSON.parse(text.replace(/^\ufeff/, "")) ?? {};
  } catch {
    return {};
  }
}

function namedManager(files: FolderFiles): Manager | undefined {
  const { packageManager } = parsePackageJson(files.text("package.json"));
  const names = Object.keys(MANAGERS) as Manager[];
  return (
    names.find((name) => String(packageManager).startsWith(`${name}@`)) ??
    (files.has("pnpm-workspace.yaml") ? "pnpm" : names.find((name) => files.has(...MANAGERS[name].locks)))
  );
}

function isWorkspaceRoot(files: FolderFiles): boolean {
  return /^packages:/m.test(files.text("pnpm-workspace.yaml")) || /"workspaces"\s*:/.test(files.text("package.json"));
}

function installCommand(manager: Manager, root: FolderFiles): string {
  const { locks, locked, unlocked } = MANAGERS[manager];
  if (!root.has(...locks)) return unlocked;
  const isYarnBerry = manager === "yarn" && (root.has(".yarnrc.yml") || /^__metadata:/m.test(root.text("yarn.lock")));
  return isYarnBerry ? "yarn install --immutable" : locked;
}

export function node(files: FolderFiles): StackCommands {
  // A workspace's package has no lock file of its own, so the search goes up.
  const chain = upToTop(files);
  const manager = chain.map(namedManager).find(Boolean) ?? "npm";
  const root = chain.find((it) => isWorkspaceRoot(it) || (it === files && it.has(...MANAGERS[manager].locks))) ?? files;
  // `bun test` is Bun's own runner, not the script.
  const run = (name: string): string =>
    name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`;
  const scripts = scriptCommands("node", files, run);
  // An audit needs the network, and judges the day's advisories and not the change.
  const { pretest, posttest } = parsePackageJson(files.text("package.json")).scripts ?? {};
  if (scripts.test === "npm test" && /\baud(?:it)?\b/.test(String(posttest)))
    scripts.test = `${pretest ? "npm run pretest && " : ""}npm test --ignore-scripts`;
  const runsPrettier =
    files.text("package.json").includes('"prettier"') && asksFor(files, /prettier (?:--check|-c) \./);
  return {
    stack: manager,
    install: installCommand(manager, root),
    installFolder: root.path,
    format: runsPrettier ? `${MANAGERS[manager].exec} prettier --check .` : undefined,
    ...scripts,
    coversBelow: isWorkspaceRoot(files),
    isRequired: !scripts.test || TEST_NAMES.map(run).includes(scripts.test),
  };
}
