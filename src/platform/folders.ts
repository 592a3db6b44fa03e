import { join, resolve } from "node:path";

export function homeFolder(): string {
  return process.env.HOME
    ? resolve(process.env.HOME)
    : (require("node:os") as typeof import("node:os")).userInfo().homedir;
}

/** The folder that `variable` names, else `fallback` under the home directory. Empty means unset. */
export function userFolder(variable: string, fallback: string): string {
  const named = process.env[variable];
  return named ? resolve(named) : join(homeFolder(), fallback);
}
