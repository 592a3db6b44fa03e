// The settings of a headless opencode. It loads the user's config, and not the project's, which can run code.
// This carries over the project's account, deny rules and instructions, and takes away the user's servers and tools.

import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import { isWithin } from "../../platform/files.ts";
import { expandHome } from "../../platform/folders.ts";
import { AGENTS_FILE } from "../agents-md.ts";
import type { Role } from "../client.ts";
import { foldersDownTo, type Launch } from "../headless-client.ts";
import type { ConfinedShell } from "../headless-shell.ts";
import { configsIn, type OpencodeSettings, type PermissionRule, projectConfigs } from "./headless-config.ts";
import { opencode } from "./layout.ts";

export const AGENT = "domestique";

/** Any other tool is denied, such as a server's or a plugin's, which would run outside the sandbox. */
const READ_PERMISSIONS = ["read", "glob", "grep", "list", "todowrite", "invalid", "doom_loop", "external_directory"];
const PERMISSIONS: Record<Role["access"], string[]> = {
  read: READ_PERMISSIONS,
  run: [...READ_PERMISSIONS, "bash"],
  write: [...READ_PERMISSIONS, "bash", "edit"],
};

type ToolRule = [tool: string, rule: PermissionRule];

function rulesOf({ permission = {} }: OpencodeSettings): ToolRule[] {
  return Object.entries(typeof permission === "string" ? { "*": permission } : permission);
}

/** The permissions that deny something. A table stays whole, since its other entries are the exceptions. */
function restrictions({ config }: { config: OpencodeSettings }): ToolRule[] {
  return rulesOf(config).filter(([, rule]) =>
    (typeof rule === "string" ? [rule] : Object.values(rule)).includes("deny"),
  );
}

/** The patterns of all the rules for one tool, as one table in which the last match wins. */
function tableFor(tool: string, rules: ToolRule[]): Record<string, string> {
  const table = new Map([["*", "allow"]]);
  for (const [, rule] of rules.filter(([name]) => picomatch.isMatch(tool, name))) {
    for (const [pattern, action] of Object.entries(typeof rule === "string" ? { "*": rule } : rule)) {
      table.delete(pattern);
      // opencode masks the action of a pattern that looks like a secret's name.
      table.set(pattern, ["allow", "ask"].includes(action) ? action : "deny");
    }
  }
  return Object.fromEntries(table);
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
  user: OpencodeSettings,
  shell?: ConfinedShell,
): object {
  const rules = [...rulesOf(user), ...projectConfigs(projectFolder).flatMap(restrictions)];
  // These take no patterns.
  const ruleFor = (tool: string): PermissionRule =>
    ["todowrite", "doom_loop"].includes(tool) ? (tableFor(tool, rules)["*"] as string) : tableFor(tool, rules);
  // Its file tools are not in the sandbox, so they are held to the folder by its own check of paths.
  const outside = { "*": "deny", ...(shell && { [`${shell.temp}/*`]: "allow" }) };
  const permission = {
    "*": "deny",
    ...Object.fromEntries(PERMISSIONS[access].map((tool) => [tool, ruleFor(tool)])),
    ...((sandbox.settings.sandbox !== "off" || access === "read") && { external_directory: outside }),
  };
  return {
    agent: { [AGENT]: { mode: "primary", permission } },
    instructions: instructionsFrom ? instructionFiles(instructionsFrom) : [],
    mcp: Object.fromEntries(Object.keys(user.mcp ?? {}).map((name) => [name, { enabled: false }])),
    shell: shell?.path,
    // Formatters and language servers would run the project's code outside the sandbox.
    ...{ formatter: false, lsp: false, snapshot: false, share: "disabled", autoupdate: false },
  };
}
