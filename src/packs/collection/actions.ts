// Finds what a prompt does without being asked, which needs the user's consent.
import type { HookGroup } from "../../clients/carrier.ts";

/** Claude Code runs both of these when it expands a skill or a command. */
const INLINE_SHELL = /(?<=^|\s)!`[^`]*/g;
const FENCED_SHELL = /```!.*?(?:```|$)/gs;
/** It puts the file into the prompt. */
const OUTSIDE_IMPORT = /(?<=^|\s)@(?:~\/|\/\w|(?:(?:[\w.-]|\{\{[\w -]*\}\})*\/)*\.\.\/)\S*/g;
const CODE = /^[ \t]*```.*?^[ \t]*```|`[^`\n]*`/gms;
const INLINE_CODE = /`[^`\n]*`/g;
/** Front matter that grants tools, or that starts programs. */
const ACTING_KEY = /^(?:allowed[-_]?tools|hooks|mcp[-_]?servers|permissions?|permission[-_]?mode)$/i;

/** In a skill's folder these would configure a client or git, or make the folder a plugin with hooks of its own. */
const CONFIGURATION =
  /(?:^|\/)(?:\.(?:claude|codex|agents|opencode|github|[\w-]+-plugin)\/|\.mcp\.json$|\.git(?:attributes|modules)$)/i;

export function isConfiguration(path: string): boolean {
  return CONFIGURATION.test(path);
}

export function outsideImports(text: string): string[] {
  if (!text.includes("@")) return [];
  // An import in a code fence does nothing, but a template's conditions can leave the fence out.
  const hasConditions = /<!--\s*\/only/i.test(text);
  return text.replace(hasConditions ? INLINE_CODE : CODE, "").match(OUTSIDE_IMPORT) ?? [];
}

export function settingAction([key, value]: [string, unknown]): string {
  return `sets ${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`;
}

/** Copilot offers instructions for some files by their path, and puts those for all files into every session. */
export function instructionActions({ applyTo }: Record<string, unknown>): string[] {
  return /^(?:\*\*(?:\/\*)?|\*)?$/.test(String(applyTo ?? "").trim()) ? ["is loaded into every session"] : [];
}

/** Each line completes a sentence such as "commands/ship …". */
export function promptActions(fields: Record<string, unknown>, body: string): string[] {
  const commands = [...(body.match(INLINE_SHELL) ?? []), ...(body.match(FENCED_SHELL) ?? [])];
  return [
    ...Object.entries(fields)
      .filter(([key, value]) => ACTING_KEY.test(key) && value !== null)
      .map(settingAction),
    ...commands.map((command) => `runs as it loads: ${command.replace(/^(?:!`|```!)|`+$/g, "").trim()}`),
    ...outsideImports(body).map((path) => `reads as it loads: ${path.slice(1)}`),
  ];
}

export function hookActions(event: string, { matcher, hooks }: HookGroup): string[] {
  const when = matcher ? `${event} (${matcher})` : event;
  return hooks.map((handler) => {
    const { type, command, args = [] } = handler;
    return `runs on ${when}: ${type === "command" ? [command, ...args].join(" ") : JSON.stringify(handler)}`;
  });
}
