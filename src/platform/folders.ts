// The user's folders, and ours within them. What belongs to one clone is in git's directory: see git/repository.ts.
import { join, resolve } from "node:path";
import { realFolder } from "./files.ts";

export function homeFolder(): string {
  return process.env.HOME
    ? resolve(process.env.HOME)
    : (require("node:os") as typeof import("node:os")).userInfo().homedir;
}

export function isHome(realPath: string): boolean {
  return realPath === realFolder(homeFolder());
}

/** Expands a leading `~`, which a shell leaves alone inside quotes, as in `CODEX_HOME='~/x'`. */
export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homeFolder);
}

/** The folder that `variable` names, else `fallback` under the home directory. Empty means unset. */
export function userFolder(variable: string, fallback: string): string {
  const named = process.env[variable];
  return named ? resolve(expandHome(named)) : join(homeFolder(), fallback);
}

export function userConfigPath(...names: string[]): string {
  return join(userFolder("XDG_CONFIG_HOME", ".config"), "domestique", ...names);
}

export function userStatePath(...names: string[]): string {
  return join(userFolder("XDG_STATE_HOME", ".local/state"), "domestique", ...names);
}

export function userCachePath(...names: string[]): string {
  return join(userFolder("XDG_CACHE_HOME", ".cache"), "domestique", ...names);
}
