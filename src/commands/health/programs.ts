// The programs that the workflow needs: git, the clients and bd.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { quote } from "shell-quote";
import { launchProblem } from "../../agents/launch.ts";
import type { ClientId } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { PROBES } from "../../clients/probe.ts";
import type { Finding } from "../../clients/probe-client.ts";
import type { Target } from "../../installer/target.ts";
import { errorMessage } from "../../platform/errors.ts";
import { userFolder } from "../../platform/folders.ts";
import { findProgram } from "../../platform/programs.ts";
import { type Check, failing } from "./check.ts";

const INSTALL_GIT = process.platform === "darwin" ? "xcode-select --install" : "sudo apt-get install git";

export interface Said {
  failed: boolean;
  /** Standard output, or for a failure all that was printed. */
  text: string;
}

export async function ask(program: string, args: string[], cwd = "/", env: Record<string, string> = {}): Promise<Said> {
  const options = { cwd, env, stdin: "ignore", all: true, reject: false, timeout: 30_000 } as const;
  const { failed, stdout, all, shortMessage = "" } = await execa(program, args, options);
  return { failed, text: stripVTControlCharacters(failed ? all || shortMessage : stdout).trim() };
}

export const firstLine = ({ text }: Said): string => text.split("\n")[0] ?? "";

/** nvm keeps global packages apart for each Node version, so changing version takes them off PATH. */
export function missingProgram(name: string, level: Finding["level"], installCommand: string): Finding {
  const versions = join(userFolder("NVM_DIR", ".nvm"), "versions/node");
  const folders = existsSync(versions) ? readdirSync(versions).map((version) => join(versions, version, "bin")) : [];
  const hidden = findProgram(
    name,
    folders.sort((a, b) => b.localeCompare(a, "en", { numeric: true })),
  );
  if (!hidden) return { level, message: `\`${name}\` is not on PATH`, fix: installCommand };
  const version = basename(dirname(dirname(hidden)));
  const message = `\`${name}\` is not on PATH: nvm has it under Node ${version}, which is not the one in use`;
  return { level, message, fix: quote(["nvm", "use", version]) };
}

export async function checkGit({ root, global, repository }: Target): Promise<Check> {
  const version = await ask("git", ["--version"]);
  if (version.failed) return failing("git", "error", "`git` is not on PATH, or does not start", INSTALL_GIT);
  if (!global && !repository) {
    return failing(
      "git",
      "warning",
      "this is not a git repository, and reviews work from its diffs",
      quote(["git", "init", root]),
    );
  }
  const opened = repository && (await ask("git", ["rev-parse", "--git-dir"], root));
  if (!opened?.failed) return { name: "git", detail: firstLine(version), findings: [] };
  const fix =
    /git config --global --add safe\.directory .*/.exec(opened.text)?.[0] ??
    quote(["git", "-C", root, "config", "--edit"]);
  return failing("git", "error", `git cannot open this repository: ${firstLine(opened)}`, fix);
}

/** `level` is for a client that is missing or logged out. */
export async function checkClient(client: ClientId, level: Finding["level"]): Promise<Check[]> {
  const { installCommand, loginCommand } = PROBES[client];
  if (!findProgram(client)) return [{ name: "program", findings: [missingProgram(client, level, installCommand)] }];
  const [version, login] = await Promise.all([ask(client, ["--version"]), launchProblem(client).catch(errorMessage)]);
  if (version.failed)
    return [failing("program", "error", `\`${client}\` does not start: ${firstLine(version)}`, installCommand)];
  const program = { name: "program", detail: firstLine(version), findings: [] };
  if (!login) return [program, { name: "login", findings: [] }];
  // Any other problem is with a settings file, which has a finding of its own.
  return login.includes(loginCommand)
    ? [program, failing("login", level, `${CLIENTS[client].title} is not logged in`, loginCommand)]
    : [program];
}
