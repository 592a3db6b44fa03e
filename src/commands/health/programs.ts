// The programs that the workflow needs: git and the clients.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { quote } from "shell-quote";
import { confinementProblem, startProblem } from "../../agents/preflight.ts";
import type { Client } from "../../clients/client.ts";
import { editCommand, type HealthFinding } from "../../clients/probe/probe.ts";
import { offline } from "../../clients/probe/program.ts";
import { findRepository } from "../../git/repository.ts";
import { gitVersionProblem } from "../../git/version.ts";
import type { Target } from "../../installer/target.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { type ExecResult, exec, failureText } from "../../platform/exec.ts";
import { userFolder } from "../../platform/folders.ts";
import { findProgram } from "../../platform/programs.ts";
import { isNewer } from "../../platform/version.ts";
import { personalConfigPath } from "../../project/config.ts";
import { tryCanaries } from "../../sandbox/canaries.ts";
import { type Check, failing } from "./check.ts";

const INSTALL_GIT = process.platform === "darwin" ? "xcode-select --install" : "sudo apt-get install git";

function ask(program: string, args: string[], cwd = "/"): Promise<ExecResult> {
  return exec(program, args, { cwd, timeoutMs: 30_000 });
}

function firstLine(result: ExecResult): string {
  const text = result.exitCode === 0 ? result.stdout : failureText(result);
  return stripVTControlCharacters(text).trim().split("\n")[0] ?? "";
}

/** nvm keeps global packages apart for each Node version, so changing version takes them off PATH. */
function missingProgram(name: string, level: HealthFinding["level"], installCommand: string): HealthFinding {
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
  if (version.exitCode !== 0) return failing("git", "error", "`git` is not on PATH, or does not start", INSTALL_GIT);
  const tooOld = gitVersionProblem();
  if (tooOld) return failing("git", "error", tooOld, INSTALL_GIT);
  if (!global && !repository) {
    const message = "this is not a git repository, and reviews work from its diffs";
    return failing("git", "warning", message, quote(["git", "init", root]));
  }
  const opened = repository && (await ask("git", ["rev-parse", "--git-dir"], root));
  if (!opened || opened.exitCode === 0) return { name: "git", detail: firstLine(version), findings: [] };
  // For a repository of another user's, git prints the command that makes it trust that one.
  const fix =
    /git config --global --add safe\.directory .*/.exec(opened.stderr)?.[0] ??
    quote(["git", "-C", root, "config", "--edit"]);
  return failing("git", "error", `git cannot open this repository: ${firstLine(opened)}`, fix);
}

/** Sessions work without a sandbox, so only `domestique run` is in trouble. */
async function checkSandbox({ id }: Client): Promise<Check> {
  const orOff = "domestique run --sandbox off";
  const problem = await confinementProblem(id);
  if (problem) return failing("sandbox", "warning", problem.message, problem.fix ?? orOff);
  const { faults } = await tryCanaries();
  return faults.length > 0
    ? failing("sandbox", "warning", `in a trial, a confined command could not ${faults.join(", or ")}`, orOff)
    : { name: "sandbox", findings: [] };
}

/** What a run in `folder` would log in with, and where. */
async function checkLogin(
  { id }: Client,
  loginCommand: string,
  level: HealthFinding["level"],
  folder?: string,
): Promise<Check[]> {
  try {
    const problem = await offline(({ env }) => startProblem({ executor: id, route: {}, command: "", folder }, env));
    const login = problem
      ? failing("login", level, problem.replace(/\. Run `.*/, ""), loginCommand)
      : { name: "login", findings: [] };
    return [login, { name: "endpoint", findings: [] }];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const repository = folder && findRepository(folder);
    // A client's settings file that cannot be read has a finding of its own. The user's config mends the rest.
    if (error.exitCode !== Exit.usage || !repository) return [];
    const config = personalConfigPath(repository);
    const fix = `${quote(["mkdir", "-p", dirname(config)])} && ${editCommand(config)}`;
    return [failing("endpoint", "warning", `runs and reviews stop: ${error.message}`, fix)];
  }
}

/** The client's program, version, login and sandbox. `level` is for a client that is missing or logged out. */
export async function checkClient(client: Client, level: HealthFinding["level"], folder?: string): Promise<Check[]> {
  const { program, title, installCommand } = client;
  if (!findProgram(program)) return [{ name: "program", findings: [missingProgram(program, level, installCommand)] }];
  const [answer, headless] = await Promise.all([ask(program, ["--version"]), client.headless?.()]);
  if (answer.exitCode !== 0)
    return [failing("program", "error", `\`${program}\` does not start: ${firstLine(answer)}`, installCommand)];
  const current: Check = { name: "program", detail: firstLine(answer), findings: [] };
  if (!headless) return [current];

  const { minVersion, loginCommand } = headless;
  const version = /\d+\.\d+\.\d+/.exec(answer.stdout)?.[0];
  const tooOld = `${title} ${version} is too old for runs and reviews, which need ${minVersion} or later`;
  const isOld = version && minVersion && isNewer(minVersion, version);
  const [login, sandbox] = await Promise.all([checkLogin(client, loginCommand, level, folder), checkSandbox(client)]);
  return [isOld ? failing("program", "warning", tooOld, installCommand) : current, ...login, sandbox];
}
