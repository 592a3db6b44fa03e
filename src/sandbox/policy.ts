// What a sandboxed command may see and change. bubblewrap, Seatbelt and the clients' own sandboxes all enforce this.
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { findRepository } from "../git/repository.ts";
import { expandHome, homeFolder } from "../platform/folders.ts";
import { type Environment, withoutCredentials } from "./credentials.ts";
import type { SandboxSettings } from "./settings.ts";
import { cachePaths, cacheVariables, toolConfigs, toolchainPaths } from "./toolchains.ts";

/** What a caller asks of the sandbox, besides a writable working folder. Paths are absolute. */
export interface Confinement {
  settings: SandboxSettings;
  /** Hidden as the home folder is, such as the user's checkout with its `.env`. */
  hidden?: string[];
  readable?: string[];
  writable?: string[];
  /** It downloads things, as a setup command does, so it has the machine's network. */
  online?: boolean;
}

export interface PathRule {
  path: string;
  access: "hidden" | "read" | "write";
}

export interface SandboxPolicy {
  /** Everything else is read-only. A folder comes before what is in it, and the later rule wins. */
  rules: PathRule[];
  /** `private` is a loopback of its own and nothing else. */
  network: "private" | "host";
  /** The private temp folder. */
  temp: string;
  /** Changes to the environment. `undefined` removes a variable. */
  env: Environment;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** The git directory of `folder` if it lies elsewhere, and the object stores that it borrows from. */
function gitPaths(folder: string): string[] {
  const borrowed = (objects: string, depth: number): string[] => {
    const list = join(objects, "info/alternates");
    const lines = existsSync(list) && depth < 5 ? readFileSync(list, "utf8").split("\n").filter(Boolean) : [];
    return lines.map((line) => resolve(objects, line)).flatMap((store) => [store, ...borrowed(store, depth + 1)]);
  };
  const repository = findRepository(folder);
  if (repository?.top !== folder) return [];
  const own = [repository.commonDir, repository.gitDir].filter((path) => !isWithin(path, folder));
  return [...own, ...borrowed(join(repository.commonDir, "objects"), 0)];
}

/** A path as the user typed it, where no shell may have expanded the `~`. */
function typedPath(path: string): string {
  return resolve(expandHome(path));
}

function realPaths(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}

/** The policy for a command in `folder` whose environment is ours with `changes`. Its private files go in `scratch`. */
export function sandboxPolicy(
  folder: string,
  confinement: Confinement,
  scratch: string,
  changes: Environment = {},
): SandboxPolicy {
  const { settings } = confinement;
  const environment = { ...process.env, ...changes };
  const temp = join(realpathSync.native(scratch), "tmp");
  mkdirSync(temp, { recursive: true });

  // Temp and runtime folders hold other programs' files, and the sockets of ssh-agent, Docker and the keyring.
  const shared = ["/tmp", "/var/tmp", "/run/user", "/run/secrets", "/run/docker.sock", tmpdir()];
  const hidden = realPaths([homeFolder(), ...shared, ...(confinement.hidden ?? [])]).filter((path) => path !== "/");
  const isHidden = (path: string): boolean => hidden.some((root) => isWithin(path, root));
  const isOrLeadsToHidden = (path: string): boolean => [path, ...realPaths([path])].some(isHidden);
  const passedRead = [...(settings.sandbox_read ?? []).map(typedPath), ...(confinement.readable ?? [])];
  const passedWrite = [...(settings.sandbox_write ?? []).map(typedPath), ...(confinement.writable ?? [])];
  const configs = toolConfigs(environment, temp, (path) => [...passedRead, ...passedWrite].includes(path));
  // PATH may name the home folder itself, or a link may lead there.
  const isNarrow = (path: string): boolean =>
    !realPaths([path]).some((real) => hidden.some((root) => isWithin(root, real)));
  const tools = [...toolchainPaths(environment, isOrLeadsToHidden), ...configs.paths].filter(isNarrow);
  const real = realpathSync.native(folder);

  const access = new Map<string, PathRule["access"]>(hidden.map((path) => [path, "hidden"]));
  const allow = (paths: string[], level: "read" | "write"): void => {
    for (const path of paths.filter((candidate) => existsSync(candidate))) {
      // A link in a hidden folder is hidden too, so its own name needs a rule as well as its target.
      const names = [realpathSync.native(path), ...(isHidden(path) ? [path] : [])];
      for (const name of names) if (level === "write" || isHidden(name)) access.set(name, level);
    }
  };
  allow(
    [...tools, ...gitPaths(real), ...passedRead].filter((path) => !isWithin(path, real)),
    "read",
  );
  allow([...cachePaths(environment).filter(isNarrow), ...passedWrite, temp, real], "write");
  // git would run what is planted here, later and unconfined. A setup command may install a hook manager's hooks.
  const planted = confinement.online ? [] : realPaths([join(real, ".git/config"), join(real, ".git/hooks")]);
  for (const path of planted) access.set(path, "read");

  const rules: PathRule[] = [];
  for (const [path, level] of [...access].sort(([a], [b]) => a.length - b.length)) {
    const inherited = rules.findLast((rule) => isWithin(path, rule.path))?.access;
    const isCovered = level === "read" && inherited === "write" && !planted.includes(path);
    if (level !== inherited && !isCovered) rules.push({ path, access: level });
  }
  const network = settings.sandbox_network ?? "private";
  return {
    rules,
    network: network === "host" || confinement.online ? "host" : "private",
    temp,
    env: {
      ...withoutCredentials(environment, settings.pass_env),
      ...configs.env,
      ...cacheVariables(real, environment),
      TMPDIR: temp,
    },
  };
}
