// Reads opencode's config: the user's by asking opencode, and the project's from its files, since it can run code.
import { dirname, join, resolve } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import pLimit from "p-limit";
import { expandHome } from "../../platform/folders.ts";
import type { Environment } from "../../sandbox/credentials.ts";
import { foldersDownTo, readUserSettings } from "../headless-client.ts";
import { askOnce } from "../probe/program.ts";
import { opencode } from "./layout.ts";

/** An action, or patterns with one each. */
export type PermissionRule = string | Record<string, string>;

export interface OpencodeSettings {
  model?: string;
  default_agent?: string;
  agent?: Record<string, { model?: string }>;
  provider?: object;
  /** A package or a file, alone or with its options. */
  plugin?: (string | [string, object])[];
  mcp?: Record<string, object>;
  permission?: Record<string, PermissionRule> | string;
}

export interface OpencodeSettingsFile {
  path: string;
  config: OpencodeSettings;
}

/** The variables with which opencode loads the user's config, and no other, in any folder. */
export function userConfigOnly(): Environment {
  const paths = ["OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR"].filter((name) => process.env[name]);
  const absolute = paths.map((name) => [name, resolve(process.env[name] ?? "")]);
  return { ...Object.fromEntries(absolute), OPENCODE_DISABLE_PROJECT_CONFIG: "1" };
}

export function parseConfig(text: string): OpencodeSettings {
  const errors: ParseError[] = [];
  const config = parse(text || "{}", errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
  return config;
}

/** A reference such as `{file:./key}` is relative to its config, which is not where it will be expanded. */
function withAbsoluteFiles(text: string, path: string): string {
  const absolute = (name: string): string => JSON.stringify(resolve(dirname(path), expandHome(name))).slice(1, -1);
  return text.replace(/(?<=\{file:)[^}"\\]+/g, absolute);
}

export function configsIn(folders: string[]): OpencodeSettingsFile[] {
  return folders
    .flatMap((folder) => ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name)))
    .map((path) => ({ path, config: readUserSettings(path, (text) => parseConfig(withAbsoluteFiles(text, path))) }));
}

/** The project's `.opencode` folders, weakest first: here the outer one wins. */
export function projectConfigFolders(folder: string): string[] {
  return foldersDownTo(folder)
    .toReversed()
    .map((at) => join(at, opencode.folder));
}

/** Weakest first. */
export function projectConfigs(folder: string): OpencodeSettingsFile[] {
  return configsIn([...foldersDownTo(folder), ...projectConfigFolders(folder)]);
}

/** Its first start creates a database, which a second would race for. */
const inTurn = pLimit(1);

/** All of the user's sources merged, such as their organisation's. opencode masks the secrets in it. */
export function userConfig(env: Environment = {}): Promise<OpencodeSettings> {
  const options = { cwd: "/", env: { ...env, ...userConfigOnly() } };
  return inTurn(() => askOnce<OpencodeSettings>(opencode.program, ["debug", "config", "--pure"], options));
}
