// How a client takes what people publish: skills, and agents, commands, hooks and servers in Claude Code's formats.
import type { JsonEntry } from "../text/json-edit/entries.ts";
import type { Mode, RenderedFile } from "./client.ts";

/** A skill's SKILL.md, an agent, a command, a workflow script or a file of instructions. */
export interface PublishedPrompt {
  /** Safe as a file name. A command's may have folders, as in `git/commit`. */
  name: string;
  description: string;
  /** Its front matter. */
  fields: Record<string, unknown>;
  body: string;
  /** The whole file as a strict client takes it: valid YAML, with a name and a description, and LF line endings. */
  text: string;
  /** The whole file as it was published, unless even the client that it was written for needs a change. */
  original: string;
}

export interface HookHandler {
  type: string;
  command?: string;
  /** With these, `command` is a program that is started without a shell. */
  args?: string[];
  [key: string]: unknown;
}

export interface HookGroup {
  matcher?: string;
  hooks: HookHandler[];
}

/** An entry in one of the client's JSON files. */
export type Setting = JsonEntry & { path: string };

export interface Carried {
  files?: RenderedFile[];
  settings?: Setting[];
  /** What the client has no place for, such as `the key "color"`. */
  lost?: string[];
}

export interface CarryContext {
  mode: Mode;
  /** Where the plugin's own files are, if the part uses them: from the project, or absolute in a global install. */
  pluginRoot?: string;
}

/** A client lacks each kind of part whose method is absent. */
export interface Carrier {
  skillsFolder: string;
  /** Where commands go, if they are not made into skills. */
  commandsFolder?: string;
  /** Where a pack's licences and scripts go. */
  packsFolder: string;
  /** The SKILL.md first, and then what the client needs beside the skill's own files, which are copied. */
  skill(prompt: PublishedPrompt): Carried;
  command(prompt: PublishedPrompt): Carried;
  workflowScript?(script: PublishedPrompt): Carried;
  instructions?(prompt: PublishedPrompt): Carried;
  /** The JSON files that the three methods below write to. */
  settingsPaths?(mode: Mode): string[];
  hook?(event: string, group: HookGroup, context: CarryContext): Carried;
  mcpServer?(name: string, server: Record<string, unknown>, context: CarryContext): Carried;
  permission?(list: string, rule: string, context: CarryContext): Carried;
}

/** How a plugin's text names the folder that the plugin is in. */
export const PLUGIN_ROOT: RegExp = /\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b/g;
