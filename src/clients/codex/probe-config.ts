// Codex's configuration as the files have it, for what can be told without its program.
import { basename, dirname, join } from "node:path";
import { parse, TomlError } from "smol-toml";
import { errorMessage } from "../../platform/errors.ts";
import { projectFolders, textOf } from "../probe/files.ts";
import type { ProbeScope } from "../probe/probe.ts";
import { codex } from "./layout.ts";

export interface CodexConfig {
  projects?: Record<string, { trust_level?: string }>;
  project_doc_max_bytes?: number;
  features?: { hooks?: boolean };
  mcp_servers?: Record<string, unknown>;
  model_provider?: string;
  model_providers?: Record<string, { base_url?: string }>;
  openai_base_url?: string;
  chatgpt_base_url?: string;
}

export interface CodexConfigFile {
  path: string;
  config: CodexConfig;
  error?: string;
}

function readConfig(folder: string): CodexConfigFile {
  const path = join(folder, "config.toml");
  try {
    return { path, config: parse(textOf(path).replace(/^\ufeff/, "")) };
  } catch (error) {
    const line = error instanceof TomlError ? `line ${error.line}: ` : "";
    return { path, config: {}, error: line + errorMessage(error).split("\n")[0] };
  }
}

export function userConfig(): CodexConfigFile {
  return readConfig(codex.userFolder());
}

/** The config files of a trusted project's session, strongest first. */
export function configFiles(scope: ProbeScope): CodexConfigFile[] {
  return [...projectFolders(scope).map((folder) => readConfig(join(folder, codex.folder))), userConfig()];
}

/** The checkout whose trust and hooks a linked worktree uses. */
export function mainCheckout({ repository }: ProbeScope): string | undefined {
  return repository && basename(repository.commonDir) === ".git" ? dirname(repository.commonDir) : repository?.top;
}

export function trustLevel(scope: ProbeScope): string | undefined {
  const { projects } = userConfig().config;
  const folders = [scope.root, scope.repository?.top, mainCheckout(scope)];
  return folders.map((folder) => projects?.[folder ?? ""]?.trust_level).find(Boolean);
}
