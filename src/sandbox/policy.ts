// What a sandboxed command may see and change. bubblewrap, Seatbelt and the clients' own sandboxes all enforce this.
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { ancestors, findRepository } from "../git/repository.ts";
import { isWithin } from "../platform/files.ts";
import { pnpmVariables } from "./caches.ts";
import { type Environment, withoutCredentials } from "./credentials.ts";
import { forgeLoginPaths, withoutForgeLogin } from "./forge-login.ts";
import { hiddenPaths, realPaths } from "./hidden.ts";
import { type ServerAddress, usersRegistries } from "./registries.ts";
import { type SandboxSettings, typedPath } from "./settings.ts";
import { standIns } from "./stand-ins.ts";
import { toolSettings } from "./tool-settings.ts";
import { toolchainPaths } from "./toolchains.ts";

/** What a caller asks of the sandbox, besides a writable working folder. Paths are absolute. */
export interface Confinement {
  settings: SandboxSettings;
  /** Hidden as the home folder is, such as the user's checkout with its `.env`. */
  hidden?: string[];
  readable?: string[];
  writable?: string[];
  /** On macOS, where the stand-in home leads in place of each of these folders of the user's. */
  substitutes?: Record<string, string>;
  /** It downloads things, as a setup command does, so it has the machine's network. */
  online?: boolean;
  /** With `online`, it reaches only these local servers, and the registries in the user's settings. */
  localServers?: ServerAddress[];
  /** A folder above the working folder that is also the command's own, and may hold its temp folder. */
  surroundings?: string;
}

export interface PathRule {
  path: string;
  access: "hidden" | "read" | "write";
}

export interface SandboxPolicy {
  /** Everything else is read-only. A folder comes before what is in it, and the later rule wins. */
  rules: PathRule[];
  /** `private` is a loopback of its own and nothing else. `public` is the internet, and only `localServers` besides. */
  network: "private" | "public" | "host";
  localServers?: ServerAddress[];
  /** The private temp folder. */
  temp: string;
  /** Changes to the environment. `undefined` removes a variable. */
  env: Environment;
  /** More of them, which a client must give to its commands and not take itself, such as another HOME. */
  commandEnv: Record<string, string>;
}

/** The git directory of `folder` if it lies elsewhere, and the object stores that it borrows from. */
function gitPaths(folder: string): string[] {
  const borrowed = (objects: string, depth: number): string[] => {
    const list = join(objects, "info/alternates");
    const lines = existsSync(list) && depth < 5 ? readFileSync(list, "utf8").split("\n").filter(Boolean) : [];
    const stores = lines.map((line) => resolve(objects, line)).filter((store) => basename(store) === "objects");
    return stores.flatMap((store) => [store, ...borrowed(store, depth + 1)]);
  };
  const repository = findRepository(folder);
  if (repository?.top !== folder) return [];
  const own = [repository.commonDir, repository.gitDir].filter((path) => !isWithin(path, folder));
  return [...own, ...borrowed(join(repository.commonDir, "objects"), 0)];
}

/** Outer folders first, and without the rules that change nothing. A toolchain inside a writable folder is writable. */
function simplified(access: Map<string, PathRule["access"]>): PathRule[] {
  const rules: PathRule[] = [];
  for (const [path, level] of [...access].sort(([a], [b]) => a.length - b.length)) {
    const inherited = rules.findLast((rule) => isWithin(path, rule.path))?.access ?? "read";
    if (level !== inherited && !(level === "read" && inherited === "write")) rules.push({ path, access: level });
  }
  return rules;
}

function pathRules(hidden: string[], readable: string[], writable: string[]): PathRule[] {
  const access = new Map<string, PathRule["access"]>(hidden.map((path) => [path, "hidden"]));
  const allow = (path: string, level: "read" | "write"): void => {
    const [real] = realPaths([path]);
    // A link in a hidden folder is hidden too, so its own name needs a rule as well as its target.
    if (real && hidden.some((root) => isWithin(path, root))) access.set(path, level);
    if (real) access.set(real, level);
  };
  for (const path of new Set(readable)) allow(path, "read");
  for (const path of writable) allow(path, "write");
  return simplified(access);
}

function networkOf(
  { settings, online, localServers }: Confinement,
  environment: Environment,
): Pick<SandboxPolicy, "network" | "localServers"> {
  if (settings.sandbox_network === "host") return { network: "host" };
  if (!online || !localServers) return { network: online ? "host" : "private" };
  return { network: "public", localServers: [...localServers, ...usersRegistries(environment)] };
}

/**
 * A file can be renamed only within one mount, so with the temp folder in `surroundings`, the checkout has none of its
 * own. These mounts are covered again at once. They keep the folders on the way to it from being swapped for links.
 */
function pinned(checkout: string, surroundings: string): PathRule[] {
  const folders = ancestors(checkout, surroundings).toReversed();
  return [...folders, surroundings].map((path) => ({ path, access: "write" }));
}

/** The only part of a scratch folder that confined commands see. */
export function tempFolderIn(scratch: string): string {
  const temp = join(realpathSync.native(scratch), "tmp");
  mkdirSync(temp, { recursive: true });
  return temp;
}

/** The policy for a command in `folder` whose environment is ours with `changes`. Its private files go in `scratch`. */
export function sandboxPolicy(
  folder: string,
  confinement: Confinement,
  scratch: string,
  changes: Environment = {},
  temp = tempFolderIn(scratch),
): SandboxPolicy {
  const { settings, online, surroundings, substitutes = {} } = confinement;
  const environment = { ...process.env, ...changes };
  const checkout = realpathSync.native(folder);
  const sharedMount = surroundings && isWithin(realpathSync.native(temp), surroundings) ? surroundings : undefined;

  const logins = settings.withholdsForgeLogin ? forgeLoginPaths() : [];
  const hidden = hiddenPaths([...(confinement.hidden ?? []), ...logins], settings);
  const isHidden = (path: string): boolean =>
    [path, ...realPaths([path])].some((name) => hidden.some((root) => isWithin(name, root)));
  // PATH may name the home folder itself, or a link may lead there.
  const isNarrow = (path: string): boolean =>
    !realPaths([path]).some((real) => hidden.some((root) => isWithin(root, real)));
  const typed = (paths: string[] = []): string[] =>
    paths.map(typedPath).filter((path) => !logins.some((login) => isWithin(path, login)));
  const passedRead = [...typed(settings.sandbox_read), ...(confinement.readable ?? [])];
  const passedWrite = [...typed(settings.sandbox_write), ...(confinement.writable ?? [])];
  const isPassed = (path: string): boolean => [...passedRead, ...passedWrite].some((passed) => isWithin(path, passed));
  const configs = toolSettings(environment, temp, isPassed);
  const tools = [...new Set([...toolchainPaths(environment, isHidden), ...configs.paths])].filter(isNarrow);
  const readable = [...tools, ...gitPaths(checkout), ...passedRead, ...(surroundings ? [surroundings] : [])];
  const shown = [...readable, ...passedWrite, ...Object.keys(substitutes)];
  const standIn = standIns({ shown, substitutes, copies: configs.copies }, environment, temp);
  const own = sharedMount ? [tempFolderIn(scratch)] : [temp, checkout];
  const rules = pathRules(hidden, [...readable, ...standIn.readable], [...passedWrite, ...own]);
  // git would run what is planted here, later and unconfined. A setup command may install a hook manager's hooks.
  const gitFiles = online ? [] : realPaths([join(checkout, ".git/config"), join(checkout, ".git/hooks")]);
  const { GH_CONFIG_DIR, ...forForge } = withoutForgeLogin(settings, environment, temp);
  return {
    rules: [
      ...rules,
      ...(sharedMount ? pinned(checkout, sharedMount) : []),
      ...gitFiles.filter((path) => isWithin(path, checkout)).map((path): PathRule => ({ path, access: "read" })),
    ],
    ...networkOf(confinement, environment),
    temp,
    env: {
      ...withoutCredentials(environment, settings.pass_env),
      ...configs.env,
      ...pnpmVariables(checkout, environment),
      ...forForge,
      TMPDIR: temp,
    },
    // A client may itself log in through gh.
    commandEnv: { ...standIn.env, ...(GH_CONFIG_DIR && { GH_CONFIG_DIR }) },
  };
}

/** A mistyped path would otherwise let nothing in, without a word. */
export function missingPathProblems({ sandbox_read = [], sandbox_write = [] }: SandboxSettings): string[] {
  const missing = [...sandbox_read, ...sandbox_write].filter((path) => !existsSync(typedPath(path)));
  return missing.map(
    (path) => `The sandbox is to let in ${path}, which does not exist. Create it, or correct the path.`,
  );
}
