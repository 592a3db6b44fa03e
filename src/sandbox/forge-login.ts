// How gh and git log in to GitHub. In a run that uses the forge, nothing that we start gets any of this, whether or not
// it is confined, and whatever the user lets in.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { homeFolder, userFolder } from "../platform/folders.ts";
import { type Environment, gitSettingsWithoutCredentials } from "./credentials.ts";
import type { SandboxSettings } from "./settings.ts";
import { gitSettings } from "./tool-settings.ts";

const TOKEN_VARIABLES = [
  ...["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
  // A job in GitHub Actions has these as well.
  ...["ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
];
/** These lead to a program that answers with a password or signs with a key, such as an editor or the keyring. */
const HELPER_VARIABLES = [
  ...["GIT_ASKPASS", "SSH_ASKPASS", "VSCODE_GIT_IPC_HANDLE"],
  ...["SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS"],
];
/** A shorter value is a placeholder, which may well be part of an unrelated variable. */
const MIN_TOKEN_LENGTH = 16;

const configHome = (): string => userFolder("XDG_CONFIG_HOME", ".config");

export function ghConfigFolder(): string {
  return process.env.GH_CONFIG_DIR || join(configHome(), "gh");
}

/** gh's folder, which `GH_CONFIG_DIR` can point elsewhere, and the files in which git keeps passwords. */
export function forgeLoginPaths(): string[] {
  const inHome = [".git-credentials", ".netrc"].map((name) => join(homeFolder(), name));
  return [ghConfigFolder(), join(configHome(), "git/credentials"), ...inHome];
}

/** The variables of `environment` that are to be withheld, with any other that holds the same token. */
export function forgeVariables({ withholdsForgeLogin }: SandboxSettings, environment: Environment): string[] {
  const tokens = TOKEN_VARIABLES.map((name) => process.env[name] ?? "").filter((it) => it.length >= MIN_TOKEN_LENGTH);
  const isLogin = (name: string): boolean =>
    [...TOKEN_VARIABLES, ...HELPER_VARIABLES].includes(name) || tokens.some((it) => environment[name]?.includes(it));
  return withholdsForgeLogin ? Object.keys(environment).filter(isLogin) : [];
}

/** The changes that take the login out of `environment`, if the settings ask for it. The files that they name go in `temp`. */
export function withoutForgeLogin(settings: SandboxSettings, environment: Environment, temp: string): Environment {
  if (!settings.withholdsForgeLogin) return {};
  const changes: Environment = {
    ...Object.fromEntries(forgeVariables(settings, environment).map((name) => [name, undefined])),
    ...gitSettingsWithoutCredentials(environment),
  };
  // An empty helper makes git forget those before it, such as the keychain's in the system's config.
  const parameters = [{ ...environment, ...changes }.GIT_CONFIG_PARAMETERS, "'credential.helper='"];
  return {
    ...changes,
    ...gitSettings(environment, temp, () => false).env,
    GIT_CONFIG_PARAMETERS: parameters.filter(Boolean).join(" "),
    GH_CONFIG_DIR: mkdtempSync(join(temp, "gh-")),
  };
}
