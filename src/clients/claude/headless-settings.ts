// The settings of a headless Claude Code. It loads none by itself, so that nobody's hooks, servers or allow rules apply.
// This carries over what reaches the user's account, and everything that restricts.

import { writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { quote } from "shell-quote";
import { isWithin, readIfExists } from "../../platform/files.ts";
import { expandHome, homeFolder } from "../../platform/folders.ts";
import { type Environment, isCredential } from "../../sandbox/credentials.ts";
import type { PathRule, SandboxPolicy } from "../../sandbox/policy.ts";
import { CERTIFICATE_SERVICE } from "../../sandbox/seatbelt.ts";
import { foldersDownTo, type Launch, shellPolicy, splitEnvironment } from "../headless-client.ts";
import { isCommitted } from "../headless-endpoint.ts";
import { accountSettings, hasLoginHelper, isAccountVariable, readSettings } from "./headless-login.ts";
import { claude } from "./layout.ts";

interface Settings {
  permissions: { deny?: unknown; ask?: unknown };
  sandbox: {
    enabled?: boolean;
    filesystem?: { denyRead?: unknown; denyWrite?: unknown };
    network?: { allowedDomains?: unknown; deniedDomains?: unknown; allowMachLookup?: unknown };
    enableWeakerNetworkIsolation?: boolean;
    credentials?: { envVars?: { name?: string }[]; files?: { path?: string }[] };
  };
}

interface SettingsFile {
  path: string;
  settings: Partial<Settings>;
  /** What a rule's `/path` starts from. */
  root: string;
  /** What its `./path` starts from. */
  cwd: string;
}

const LOGIN_VARIABLE = /^(?:ANTHROPIC|CLAUDE|AWS|GOOGLE|GCLOUD|CLOUD_ML|VERTEX|AZURE|IDENTITY|MSI|OTEL)_|_PROXY$/i;
/** The client refuses to start if it is to withhold another, such as an exported function's `BASH_FUNC_nvm%%`. */
const PLAIN_NAME = /^[A-Za-z_]\w*$/;
/** The client's default is two minutes, after which it moves a test suite to the background. */
const COMMAND_TIMEOUT_MS = "600000";

/** One value of the wrong type would make the client drop all of our settings without a word. */
function strings(value: unknown): string[] {
  return [value].flat().filter((item) => typeof item === "string");
}

/** Moves a path in the user's checkout to the same place in the agent's folder. */
function mover({ folder, projectFolder }: Launch): (path: string) => string {
  const [top] = foldersDownTo(projectFolder);
  return (path) => (isWithin(path, top) && !isWithin(path, folder) ? join(folder, relative(top, path)) : path);
}

/** The user's settings, and then the project's. */
function settingsFiles(projectFolder: string): [SettingsFile, ...SettingsFile[]] {
  const fileAt = (root: string, name: string, cwd = root): SettingsFile => {
    const path = join(root, name);
    return { path, settings: readSettings<Settings>(path), root, cwd };
  };
  const project = foldersDownTo(projectFolder).flatMap((at) =>
    [claude.settingsPath("normal"), claude.settingsPath("guest")].map((name) => fileAt(at, name)),
  );
  return [fileAt(claude.userFolder(), "settings.json", projectFolder), ...project];
}

/** A rule such as `Read(/secrets/**)` is relative to its file, so it is made absolute for the agent's folder. */
function movedRules(rule: string, { root, cwd }: SettingsFile, move: (path: string) => string): string[] {
  const [, tool, path] = /^(Read|Edit|Write)\((.+)\)$/.exec(rule) ?? [];
  if (!path) return [rule];
  const at = (absolute: string): string => `${tool}(/${move(absolute)})`;
  if (path.startsWith("//")) return [rule, at(path.slice(1))];
  if (path.startsWith("~/")) return [rule, at(join(homeFolder(), path.slice(2)))];
  if (path.startsWith("/")) return [at(join(root, path))];
  // As in .gitignore, a bare name matches at any depth.
  return [rule, at(join(cwd, path.includes("/") ? "" : "**", path))];
}

/** Nobody is there to ask, so `ask` means no, unless it is about all use of a tool: starting a run has answered that. */
function denyRules(files: SettingsFile[], move: (path: string) => string): string[] {
  const rules = files.flatMap((file) =>
    [
      ...strings(file.settings.permissions?.deny),
      ...strings(file.settings.permissions?.ask).filter((rule) => /\((?!\*\))/.test(rule)),
    ].flatMap((rule) => movedRules(rule, file, move)),
  );
  return [...new Set(rules)];
}

export function unreadablePaths(projectFolder: string): string[] {
  return denyRules(settingsFiles(projectFolder), (path) => path).flatMap(
    (rule) => /^Read\(\/(\/.*)\)$/.exec(rule)?.[1] ?? [],
  );
}

/** The services of macOS that commands may use. A committed file cannot add one, since that loosens the sandbox. */
function machServices([user, ...project]: SettingsFile[], isOpen: boolean): string[] {
  const own = [user, ...project.filter(({ path, settings }) => settings.sandbox && !isCommitted(path))];
  const listed = own.flatMap((file) => strings(file?.settings.sandbox?.network?.allowMachLookup));
  const mayVerify = isOpen || own.some((file) => file?.settings.sandbox?.enableWeakerNetworkIsolation);
  return [...listed, ...(mayVerify ? [CERTIFICATE_SERVICE] : [])];
}

function sandboxSettings(policy: SandboxPolicy, files: SettingsFile[], launch: Launch, isOpen: boolean): object {
  const paths = (...levels: PathRule["access"][]): string[] =>
    policy.rules.filter(({ access }) => levels.includes(access)).map(({ path }) => path);
  const theirs = (pick: (sandbox: Settings["sandbox"]) => unknown): string[] =>
    files.flatMap(({ settings }) => strings(pick(settings.sandbox ?? {})));
  const theirPaths = (pick: (sandbox: Settings["sandbox"]) => unknown): string[] =>
    files.flatMap(({ settings, root }) =>
      strings(pick(settings.sandbox ?? {})).map((path) => mover(launch)(resolve(root, expandHome(path)))),
    );
  const writable = paths("write");
  const readOnly = paths("read").filter((path) => writable.some((folder) => isWithin(path, folder)));
  const variables = [
    ...splitEnvironment(policy).withheld.filter((name) => PLAIN_NAME.test(name)),
    ...theirs((own) => own.credentials?.envVars?.map(({ name }) => name)),
  ];
  const isOffline = launch.sandbox.settings.sandbox_network === "none";
  return {
    enabled: true,
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
    filesystem: {
      denyRead: [
        ...paths("hidden"),
        ...theirPaths((own) => own.filesystem?.denyRead),
        ...theirPaths((own) => own.credentials?.files?.map(({ path }) => path)),
      ],
      allowRead: paths("read", "write"),
      allowWrite: writable,
      denyWrite: [...readOnly, ...theirPaths((own) => own.filesystem?.denyWrite)],
    },
    network: {
      allowedDomains: isOpen || isOffline ? [] : theirs((own) => own.network?.allowedDomains),
      deniedDomains: theirs((own) => own.network?.deniedDomains),
      allowLocalBinding: true,
      allowMachLookup: machServices(files, isOpen),
      // tsx and other tools talk to their children over a socket. On Linux, other programs' sockets are hidden.
      ...(process.platform === "linux" ? { allowAllUnixSockets: true } : { allowUnixSockets: writable }),
    },
    credentials: { envVars: variables.map((name) => ({ name, mode: "deny" })) },
  };
}

/** In some releases a command can read the client's own environment in /proc, so that has only what its login may need. */
function unneededCredentials(policy: SandboxPolicy | undefined, account: object, env: Environment): Environment {
  const isUnneeded = (name: string): boolean =>
    !hasLoginHelper(account) && !LOGIN_VARIABLE.test(name) && isCredential(name, env[name] ?? "");
  const unneeded = splitEnvironment(policy).withheld.filter((name) => isUnneeded(name) || !PLAIN_NAME.test(name));
  return Object.fromEntries(unneeded.map((name) => [name, undefined]));
}

/** The client runs the script that CLAUDE_ENV_FILE names before each command. */
function commandVariables({ commandEnv }: SandboxPolicy, { scratch }: Launch, env: Environment): Environment {
  const exports = Object.entries(commandEnv).map(([name, value]) => `export ${name}=${quote([value])}`);
  if (exports.length === 0) return {};
  const users = env.CLAUDE_ENV_FILE ?? process.env.CLAUDE_ENV_FILE;
  const script = join(scratch, "command-env.sh");
  writeFileSync(script, [...exports, users && readIfExists(users)].join("\n"));
  return { CLAUDE_ENV_FILE: script };
}

export function headlessSettings(launch: Launch): { settings: object; env: Environment } {
  const files = settingsFiles(launch.projectFolder);
  const account = accountSettings(launch.endpoint);
  const env = { BASH_DEFAULT_TIMEOUT_MS: process.env.BASH_DEFAULT_TIMEOUT_MS ?? COMMAND_TIMEOUT_MS, ...account.env };

  const policy = launch.access === "read" ? undefined : shellPolicy(launch, env);
  // Someone who runs the client's sandbox has chosen the domains that commands may reach, even if that is none.
  const limitsNetwork = files.some(({ settings: { sandbox } }) => sandbox?.enabled || sandbox?.network?.allowedDomains);
  const isOpen = !limitsNetwork && launch.sandbox.settings.sandbox_network !== "none";
  return {
    settings: {
      ...account.settings,
      // Here they also beat those in ~/.claude.json, which the client loads by itself.
      env: Object.fromEntries(Object.entries(account.env).filter(([name]) => isAccountVariable(name))),
      // The sandbox takes its list of domains from WebFetch rules, though that tool is not offered.
      permissions: {
        allow: ["Bash", ...(isOpen ? ["WebFetch(domain:*)"] : [])],
        deny: denyRules(files, mover(launch)),
      },
      sandbox: policy && sandboxSettings(policy, files, launch, isOpen),
    },
    env: {
      ...env,
      ...splitEnvironment(policy).set,
      ...unneededCredentials(policy, account.settings, { ...process.env, ...env }),
      ...(policy && { CLAUDE_CODE_TMPDIR: policy.temp, ...commandVariables(policy, launch, env) }),
    },
  };
}
