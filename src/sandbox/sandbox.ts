// Runs code that a model wrote where it cannot harm the user's files or see their credentials.
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Exit, ignoring, UserError } from "../platform/errors.ts";
import { exec, failureText } from "../platform/exec.ts";
import { readIfExists } from "../platform/files.ts";
import { isOnPath } from "../platform/programs.ts";
import { type ChildEnd, type ChildOptions, runChild } from "../platform/supervise.ts";
import { removeFolder, withTempFolder } from "../platform/temp.ts";
import { hasCredentialsName } from "../secrets/paths.ts";
import { bubblewrapPrefix } from "./bubblewrap.ts";
import { withCaches } from "./cache-layers.ts";
import { type Environment, withoutCredentials } from "./credentials.ts";
import { withoutForgeLogin } from "./forge-login.ts";
import { type Confinement, type SandboxPolicy, sandboxPolicy, tempFolderIn } from "./policy.ts";
import { withPublicNetwork } from "./public-network.ts";
import { seatbeltPrefix } from "./seatbelt.ts";
import type { SandboxSettings } from "./settings.ts";

const PACKAGE_MANAGERS = { "apt-get": "install", dnf: "install", pacman: "-S", zypper: "install", apk: "add" };
const UBUNTU_RESTRICTION = "kernel.apparmor_restrict_unprivileged_userns";
const OR_OFF = "Or pass `--sandbox off`, if this is a container or machine that agents may do as they like in.";

/** What to put before a command so that the system's sandbox holds it to `policy`. */
export const sandboxPrefix: (policy: Pick<SandboxPolicy, "rules" | "network" | "localServers">) => string[] =
  process.platform === "darwin" ? seatbeltPrefix : bubblewrapPrefix;

/** Names the one command that installs what any client's sandbox needs on Linux. */
export function missingSandboxProgram(program: string): UserError {
  const [manager, verb] = Object.entries(PACKAGE_MANAGERS).find(([name]) => isOnPath(name)) ?? ["apt-get", "install"];
  const fix = `sudo ${manager} ${verb} bubblewrap socat`;
  return new UserError(
    `The sandbox needs \`${program}\`, which is not on PATH. Run \`${fix}\`. ${OR_OFF}`,
    Exit.failed,
    fix,
  );
}

/** For a sandbox that is installed and fails with `error`. */
export function refusedSandbox(error: string): UserError {
  const isRestricted = readIfExists(`/proc/sys/${UBUNTU_RESTRICTION.replace(".", "/")}`)?.trim() === "1";
  const fix = isRestricted ? `sudo sysctl ${UBUNTU_RESTRICTION}=0` : undefined;
  const advice = fix
    ? `Run \`${fix}\` to allow the user namespaces that it needs.`
    : "Most containers and other sandboxes forbid one inside them, so run this outside.";
  return new UserError(`The sandbox cannot start (${error.split("\n")[0]}). ${advice} ${OR_OFF}`, Exit.failed, fix);
}

/** For a sandbox in which a command did what `breaches` lists to our canaries. */
export function breachedSandbox(breaches: string[]): UserError {
  return new UserError(
    `The sandbox does not hold on this machine: in a trial, a command could ${breaches.join(", and ")}. Run \`domestique update\`. ${OR_OFF}`,
    Exit.failed,
    "domestique update",
  );
}

async function trySandbox(): Promise<UserError | undefined> {
  const [program = "", ...args] = sandboxPrefix({ rules: [], network: "private" });
  const result = await exec(program, [...args, "/bin/sh", "-c", ":"], { cwd: "/", timeoutMs: 30_000 });
  if (result.failure === "missing") return missingSandboxProgram(program);
  return result.exitCode === 0 ? undefined : refusedSandbox(failureText(result));
}

let tried: Promise<UserError | undefined> | undefined;

/** Why no sandbox can start here, with the fix. Undefined if one can. */
export function sandboxProblem(): Promise<UserError | undefined> {
  tried ??= trySandbox();
  return tried;
}

/** A socket's path holds about 100 bytes, and sandboxes and test runners make theirs well below the temp folder. */
const MAX_TEMP_PATH = 32;

/** Gives `use` a private folder for a confined command. It is in /tmp if TMPDIR is long, as it is on macOS. */
export function withScratch<Result>(use: (folder: string) => Promise<Result>): Promise<Result> {
  const isLong = Buffer.byteLength(realpathSync.native(tmpdir())) > MAX_TEMP_PATH;
  const short = ignoring(["EACCES", "ENOENT", "EPERM", "EROFS"], () => {
    accessSync("/tmp", constants.W_OK);
    return "/tmp";
  });
  return withTempFolder(use, isLong ? short : undefined);
}

/** Chrome's socket still fits below this, and so does a temp folder in the usual place for checkouts. */
const MAX_SHARED_TEMP_PATH = 60;

/** Gives `use` the command's temp folder. On Linux it is beside the checkout, so that a file can be renamed between them. */
async function withTemp<Result>(
  scratch: string,
  surroundings: string | undefined,
  use: (temp: string) => Promise<Result>,
): Promise<Result> {
  if (!surroundings || process.platform !== "linux") return use(tempFolderIn(scratch));
  const taken = readdirSync(surroundings);
  let number = 0;
  while (taken.includes(`t${number}`)) number++;
  const [temp, link] = [join(surroundings, `t${number}`), join(tempFolderIn(scratch), "t")];
  mkdirSync(temp);
  symlinkSync(temp, link);
  try {
    return await use(Buffer.byteLength(temp) > MAX_SHARED_TEMP_PATH ? link : temp);
  } finally {
    removeFolder(temp);
  }
}

/** Scripts that a command names by their full path, as in `sh /tmp/check.sh`. A dotfile is never taken for one. */
function namedScripts(command: string[]): string[] {
  const paths = command.flatMap((word) => word.match(/(?<=^|[\s"'=])\/[^\s"';|&<>)]+/g) ?? []);
  return paths.filter(
    (path) => !path.includes("/.") && !hasCredentialsName(path) && existsSync(path) && statSync(path).isFile(),
  );
}

function runUnconfined(command: string[], settings: SandboxSettings, options: ChildOptions): Promise<ChildEnd> {
  const environment = { ...process.env, ...options.env };
  const withheld = settings.sandbox === "off" ? {} : withoutCredentials(environment, settings.pass_env);
  const run = (more: Environment): Promise<ChildEnd> =>
    runChild(command, { ...options, env: { ...options.env, ...withheld, ...more } });
  return settings.withholdsForgeLogin
    ? withScratch((scratch) => run(withoutForgeLogin(settings, environment, scratch)))
    : run({});
}

/**
 * `runChild`, confined to its working folder. Where no sandbox can start, it only loses the credentials in its
 * environment: a caller that needs more asks `sandboxProblem` first.
 */
export async function runConfined(
  command: string[],
  confinement: Confinement,
  options: ChildOptions,
): Promise<ChildEnd> {
  const { settings, readable = [] } = confinement;
  if (settings.sandbox === "off" || (await sandboxProblem())) return runUnconfined(command, settings, options);
  // The relay of a public network is our own program.
  const programs = [...namedScripts(command), ...(confinement.localServers ? [process.execPath] : [])];
  const withPrograms = { ...confinement, readable: [...readable, ...programs] };
  return withCaches(withPrograms, options.env ?? {}, command.join(" "), (caches) =>
    withScratch((scratch) =>
      withTemp(scratch, confinement.surroundings, (temp) => {
        const changes = { ...options.env, ...caches.env };
        const policy = sandboxPolicy(options.cwd, caches.confinement, scratch, changes, temp);
        const env = { ...changes, ...policy.env, ...policy.commandEnv };
        const run = (inside: string[], more: Environment): Promise<ChildEnd> =>
          runChild([...caches.prefix, ...sandboxPrefix(policy), ...inside, ...command], {
            ...options,
            env: { ...env, ...more },
          });
        if (!policy.localServers || process.platform === "darwin") return run([], {});
        const sockets = join(tempFolderIn(scratch), "network");
        return withPublicNetwork(policy.localServers, { ...process.env, ...env }, sockets, run);
      }),
    ),
  );
}
