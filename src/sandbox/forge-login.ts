// How gh and git log in to GitHub. An agent must get none of this.
import { join } from "node:path";
import { homeFolder, userFolder } from "../../platform/folders.ts";

export const CREDENTIAL_VARIABLES = [
  ...["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
  // These lead to a program that answers with a password or signs with a key, such as an editor or the keyring.
  ...["GIT_ASKPASS", "SSH_ASKPASS", "VSCODE_GIT_IPC_HANDLE", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS"],
  // A job in GitHub Actions has these as well.
  ...["ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
];

const configHome = (): string => userFolder("XDG_CONFIG_HOME", ".config");

export function ghConfigFolder(): string {
  return process.env.GH_CONFIG_DIR || join(configHome(), "gh");
}

/** gh's folder, which `GH_CONFIG_DIR` can point elsewhere, and the files in which git keeps passwords. */
export function credentialPaths(): string[] {
  const inHome = [".git-credentials", ".netrc"].map((name) => join(homeFolder(), name));
  return [ghConfigFolder(), join(configHome(), "git/credentials"), ...inHome];
}
