import type { Carrier, CarryContext } from "../carrier.ts";
import { portableCarrier } from "../portable-carrier.ts";
import { codex } from "./layout.ts";

const EVENTS =
  /^(?:Session(?:Start|End)|UserPromptSubmit|(?:Pre|Post)(?:ToolUse|Compact)|Subagent(?:Start|Stop)|Stop|PermissionRequest)$/;

/** Codex runs a hook in the session's folder and has no variable for the project, so the command looks upwards. */
function settingVariables(typed: string, { mode, pluginRoot }: CarryContext): string {
  // Codex gives a plugin's hooks the folder under this name too.
  const command = /\bPLUGIN_ROOT\b/.test(typed) ? `export PLUGIN_ROOT="$CLAUDE_PLUGIN_ROOT"; ${typed}` : typed;
  if (mode === "global")
    return pluginRoot ? `export CLAUDE_PLUGIN_ROOT='${pluginRoot.replaceAll("'", "'\\''")}'; ${command}` : command;
  if (!pluginRoot && !command.includes("CLAUDE_PROJECT_DIR")) return command;
  const find = `d=$PWD; until [ -z "$d" ] || [ -e "$d/${pluginRoot ?? codex.settingsPath(mode)}" ]; do d=\${d%/*}; done`;
  const root = pluginRoot ? ` CLAUDE_PLUGIN_ROOT="$d/${pluginRoot}"` : "";
  // A missing script exits 2, which would block the session again and again.
  return `${find}; [ -n "$d" ] || exit 0; export CLAUDE_PROJECT_DIR="$d"${root}; ${command}`;
}

/** With two skills of one name, `$NAME` starts neither. */
const BUNDLED_SKILLS = ["imagegen", "openai-docs", "skill-creator", "skill-installer", "review-agent"];

export const codexCarrier: Carrier = {
  ...portableCarrier,

  skill(prompt) {
    const { files, lost = [] } = portableCarrier.skill(prompt);
    const clash = BUNDLED_SKILLS.includes(prompt.name)
      ? [`the call $${prompt.name}, which a skill of its own has too`]
      : [];
    return { files, lost: [...lost, ...clash] };
  },

  settingsPaths: (mode) => [codex.settingsPath(mode)],

  hook(event, { matcher, hooks: handlers }, context) {
    if (!EVENTS.test(event)) return { lost: [`hooks on ${event}`] };
    // Codex ignores `if`, and would run the command on every call.
    const hooks = handlers.flatMap(({ type, command, args, timeout, if: condition }) =>
      type === "command" && command && !args && !condition
        ? [{ type, command: settingVariables(command, context), ...(timeout === undefined ? {} : { timeout }) }]
        : [],
    );
    const value = matcher === undefined ? { hooks } : { matcher, hooks };
    return {
      settings: hooks.length > 0 ? [{ path: codex.settingsPath(context.mode), at: ["hooks", event], value }] : [],
      lost: hooks.length < handlers.length ? ["hooks that are not a plain shell command"] : [],
    };
  },
};
