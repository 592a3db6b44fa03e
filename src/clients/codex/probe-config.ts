// Codex's configuration as the files have it, for what can be told without its program.
import { basename, dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { errorMessage } from "../../platform/errors.ts";
import { userFolder } from "../../platform/folders.ts";
import type { Scope } from "../probe-client.ts";
import { projectFolders, textOf } from "../probe-files.ts";
import { codex } from "./layout.ts";

export interface Config {
  projects?: Record<string, { trust_level?: string }>;
  project_doc_max_bytes?: number;
  features?: { hooks?: boolean };
  mcp_servers?: Record<string, unknown>;
  model_provider?: string;
  model_providers?: Record<string, { base_url?: string }>;
  openai_base_url?: string;
  chatgpt_base_url?: string;
}

export interface ConfigFile {
  path: string;
  config: Config;
  error?: string;
}

export function userCodexFolder(): string {
  return userFolder(codex.folderVariable, codex.folder);
}

function readConfig(folder: string): ConfigFile {
  const path = join(folder, "config.toml");
  try {
    return { path, config: parse(textOf(path).replace(/^\ufeff/, "")) };
  } catch (error) {
    const line = error instanceof TomlError ? `line ${error.line}: ` : "";
    return { path, config: {}, error: line + errorMessage(error).split("\n")[0] };
  }
}

export function userConfig(): ConfigFile {
  return readConfig(userCodexFolder());
}

/** The config files of a trusted project's session, strongest first. */
export function configFiles(scope: Scope): ConfigFile[] {
  return [...projectFolders(scope).map((folder) => readConfig(join(folder, codex.folder))), userConfig()];
}

/** The checkout whose trust and hooks a linked worktree uses. */
export function mainCheckout({ repository }: Scope): string | undefined {
  return repository && basename(repository.commonDir) === ".git" ? dirname(repository.commonDir) : repository?.top;
}

export function trustLevel(scope: Scope): string | undefined {
  const { projects } = userConfig().config;
  const folders = [scope.root, scope.repository?.top, mainCheckout(scope)];
  return folders.map((folder) => projects?.[folder ?? ""]?.trust_level).find(Boolean);
}
