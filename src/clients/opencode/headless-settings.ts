// The settings of a headless opencode. It loads the user's config, with their providers and deny rules, and not the
// project's, which can run code. This carries over the project's model, deny rules and instructions.

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { isWithin } from "../../platform/files.ts";
import { expandHome } from "../../platform/folders.ts";
import { AGENTS_FILE } from "../agents-md.ts";
import { foldersDownTo, type Launch, readUserSettings } from "../headless-client.ts";
import type { ConfinedShell } from "../headless-shell.ts";
import { opencode } from "./layout.ts";

/** An action, or patterns with one each. */
type Permission = string | Record<string, string>;

interface Config {
  model: string;
  mcp: Record<string, object>;
  permission: Record<string, Permission> | string;
  instructions: string[];
}

export const AGENT = "domestique";

function parseConfig(text: string): Partial<Config> {
  const errors: ParseError[] = [];
  const config = parse(text || "{}", errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`${printParseErrorCode(errors[0].error)} at character ${errors[0].offset}`);
  return config;
}

function configsIn(folders: string[]): Partial<Config>[] {
  const paths = folders.flatMap((folder) => ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name)));
  return paths.map((path) => readUserSettings<Config>(path, parseConfig));
}

function projectConfigs(folder: string): Partial<Config>[] {
  return configsIn(foldersDownTo(folder).flatMap((at) => [at, join(at, opencode.folder)]));
}

/** The permissions that deny something. A table stays whole, since its other entries are the exceptions. */
function restrictions({ permission = {} }: Partial<Config>): [tool: string, rule: Permission][] {
  const entries = Object.entries(typeof permission === "string" ? { "*": permission } : permission);
  return entries.filter(([, rule]) => (typeof rule === "string" ? [rule] : Object.values(rule)).includes("deny"));
}

/** In opencode's patterns, `*` also matches a slash. */
export function unreadablePaths(projectFolder: string): string[] {
  const [top] = foldersDownTo(projectFolder);
  const rules = [...configsIn([opencode.userFolder()]), ...projectConfigs(projectFolder)].flatMap(restrictions);
  return rules
    .flatMap(([tool, rule]) => (tool === "read" && typeof rule === "object" ? Object.entries(rule) : []))
    .filter(([, action]) => action === "deny")
    .map(([pattern]) => (/^[/~]/.test(pattern) ? expandHome(pattern) : join(top, pattern.replace(/^\*/, "**/*"))));
}

/** A link could pull a private file into the prompt. */
function instructionFiles(folder: string): string[] {
  const folders = foldersDownTo(folder);
  const named = (name: string): string[] =>
    folders.map((at) => join(at, name)).filter((path) => existsSync(path) && isWithin(realpathSync(path), folders[0]));
  return named(AGENTS_FILE).length > 0 ? named(AGENTS_FILE) : named("CLAUDE.md");
}

export function headlessConfig(
  { access, projectFolder, instructionsFrom, sandbox }: Launch,
  shell?: ConfinedShell,
): object {
  const given = parseConfig(process.env.OPENCODE_CONFIG_CONTENT ?? "");
  const project = projectConfigs(projectFolder);
  const servers = [...configsIn([opencode.userFolder()]), given].flatMap(({ mcp = {} }) => Object.entries(mcp));
  const withheld = [
    ...["task", "skill", "question", "webfetch", "websearch"],
    ...(access === "write" ? [] : ["edit"]),
    ...(access === "read" ? ["bash"] : []),
  ];
  // Its file tools are not in the sandbox, so they are held to the folder by its own check of paths.
  const outside = { "*": "deny", ...(shell && { [`${shell.temp}/*`]: "allow" }) };
  const permission = {
    ...Object.fromEntries(project.flatMap(restrictions)),
    ...Object.fromEntries(withheld.map((tool) => [tool, "deny"])),
    ...((sandbox.settings.sandbox !== "off" || access === "read") && { external_directory: outside }),
  };
  return {
    model: project.findLast(({ model }) => model)?.model,
    ...given,
    agent: { [AGENT]: { mode: "primary", permission } },
    instructions: instructionsFrom ? instructionFiles(instructionsFrom) : [],
    mcp: Object.fromEntries(servers.map(([name, server]) => [name, { ...server, enabled: false }])),
    shell: shell?.path,
    // Formatters and language servers would run the project's code outside the sandbox.
    ...{ formatter: false, lsp: false, snapshot: false, share: "disabled", autoupdate: false },
  };
}
