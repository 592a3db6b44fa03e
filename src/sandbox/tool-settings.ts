// The tools' settings files, which name a registry or an author, without the logins that they may also hold.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { git, nulSeparated } from "../git/run.ts";
import { ignoring } from "../platform/errors.ts";
import { expandHome } from "../platform/folders.ts";
import { configWithoutCredentials, type Environment } from "./credentials.ts";
import { expand } from "./toolchains.ts";

/** The first file that exists applies. If it holds a login, the variable selects a copy without it. */
const SELECTED_BY_VARIABLE: Record<string, string[]> = {
  NPM_CONFIG_USERCONFIG: ["$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", ".npmrc"],
  PIP_CONFIG_FILE: [
    "$PIP_CONFIG_FILE",
    ".config/pip/pip.conf",
    ".pip/pip.conf",
    "Library/Application Support/pip/pip.conf",
  ],
  UV_CONFIG_FILE: ["$UV_CONFIG_FILE", ".config/uv/uv.toml"],
  GOENV: ["$GOENV", ".config/go/env", "Library/Application Support/go/env"],
};
/** If one holds a login, a copy without it goes in the stand-in for its folder. */
const COPIED = [".config/pnpm", "Library/Preferences/pnpm"].flatMap((folder) =>
  ["rc", "config.yaml", "auth.ini"].map((name) => `${folder}/${name}`),
);
/** If one holds a login, the tool does without the file. */
const SHOWN = [
  ...["$GIT_CONFIG_GLOBAL", ".gitconfig", ".config/git/config", "$CARGO_HOME/config.toml", ".cargo/config.toml"],
  ...[".cargo/config", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/mise/config.toml", ".m2/settings.xml"],
  ...[".config/pypoetry/config.toml", "Library/Application Support/pypoetry/config.toml"],
];

/** The text of each that exists, but for git's. */
export function toolSettingsTexts(environment: Environment): string[] {
  const entries = [...Object.values(SELECTED_BY_VARIABLE).flat(), ...COPIED, ...SHOWN, "/etc/pip.conf"];
  const paths = entries.filter((entry) => !/git/i.test(entry)).flatMap((entry) => expand(entry, environment));
  return paths.flatMap(
    (path) => ignoring(["EACCES", "EISDIR", "ENOENT", "ENOTDIR"], () => readFileSync(path, "utf8")) ?? [],
  );
}

export interface ToolSettings {
  /** The files that commands may read. */
  paths: string[];
  /** The text of each copy, by the path of its original. */
  copies: Record<string, string>;
  env: Environment;
}

/** Includes are already expanded. A header, whatever its name, is usually a login. */
const LEFT_OUT_OF_GIT = /^include(?:if)?\.|\.extraheader$/;
/** The key that signs is hidden. This comes last, and so also beats the system's config. */
const NO_SIGNING = "[commit]\ngpgSign = false\n[tag]\ngpgSign = false\nforceSignAnnotated = false\n";

/** One setting as a config file has it. Empty if it is a login. */
function gitSettingText([key = "", value = "true"]: string[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
  const heading = subsection === undefined ? section : `${section} ${quoted(subsection)}`;
  const safe = configWithoutCredentials(`[${heading}]\n${name} = ${quoted(value)}`);
  return safe.includes("\n") ? `${safe}\n` : "";
}

const knownListings = new Map<string, string[]>();

/** Each is a key, a newline and a value. A run asks before every command, and starts git only the first time. */
function listGitSettings(file: string): string[] {
  const args = ["config", "--file", file, "--includes", "--list", "-z"];
  const listing = knownListings.get(file) ?? nulSeparated(git("/", args, { allow: [128] }));
  knownListings.set(file, listing);
  return listing;
}

/** git's config may be in two files, and include others. They are hidden, so commands get all of it in one file. */
export function gitSettings(
  environment: Environment,
  temp: string,
  isPassed: (path: string) => boolean,
): Omit<ToolSettings, "copies"> {
  const entries = environment.GIT_CONFIG_GLOBAL ? ["$GIT_CONFIG_GLOBAL"] : [".config/git/config", ".gitconfig"];
  const files = entries.flatMap((entry) => expand(entry, environment)).filter((path) => existsSync(path));
  if (files.some(isPassed)) return { paths: files.filter(isPassed), env: {} };
  const settings = files
    .flatMap(listGitSettings)
    .map((setting) => setting.split(/\n(.*)/s))
    .filter(([key = ""]) => !LEFT_OUT_OF_GIT.test(key));
  const copy = join(temp, "gitconfig");
  writeFileSync(copy, settings.map(gitSettingText).join("") + NO_SIGNING);
  const named = settings.filter(([key = ""]) => /^core\.(?:excludes|attributes)file$/.test(key));
  return { paths: named.map(([, path = ""]) => expandHome(path)).filter(isAbsolute), env: { GIT_CONFIG_GLOBAL: copy } };
}

/** A file that the user has passed is left as it is. The copies that a variable selects go in `temp`. */
export function toolSettings(
  environment: Environment,
  temp: string,
  isPassed: (path: string) => boolean,
): ToolSettings {
  const found: ToolSettings = { ...gitSettings(environment, temp, isPassed), copies: {} };
  /** Shows the first of the files that exists, if it holds no login. Otherwise returns its text without that. */
  const showOrFilter = (entries: string[]): { path: string; safe: string } | undefined => {
    const path = entries.flatMap((entry) => expand(entry, environment)).find((candidate) => existsSync(candidate));
    if (!path || isPassed(path)) return undefined;
    const text = ignoring(["EACCES", "EISDIR"], () => readFileSync(path, "utf8"));
    // /dev/null is a common way to say that there is none.
    if (!text) return undefined;
    const safe = configWithoutCredentials(text);
    if (safe !== text) return { path, safe };
    found.paths.push(path);
    return undefined;
  };
  for (const entry of SHOWN) showOrFilter([entry]);
  for (const { path, safe } of COPIED.flatMap((entry) => showOrFilter([entry]) ?? [])) found.copies[path] = safe;
  for (const [variable, entries] of Object.entries(SELECTED_BY_VARIABLE)) {
    const filtered = showOrFilter(entries);
    if (!filtered) continue;
    const copy = join(temp, `${variable.toLowerCase()}-${basename(filtered.path)}`);
    writeFileSync(copy, filtered.safe);
    found.env[variable] = copy;
  }
  return found;
}
