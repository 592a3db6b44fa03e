import { join } from "node:path";
import { quote } from "shell-quote";
import { errorMessage } from "../../platform/errors.ts";
import { isSameFile, textOf } from "../probe/files.ts";
import { fileFinding, type HealthFinding, oncePerFile, type Probe, type ProbeScope } from "../probe/probe.ts";
import { claude } from "./layout.ts";
import { examineFiles, hasCommand, settingsFiles, shadowedCommands } from "./probe-files.ts";
import { askClaude, settingsIn } from "./probe-session.ts";

/** Only the client knows its settings' types, and one wrong type voids a file. */
async function refusedSettings(scope: ProbeScope): Promise<HealthFinding[]> {
  const { get_settings } = await askClaude(scope, ["initialize", "get_settings"]);
  return (get_settings.errors ?? []).flatMap(({ file, path, message }) =>
    file
      ? fileFinding("error", file, `${claude.title} refuses these settings: ${path ? `${path}: ` : ""}${message}`)
      : [],
  );
}

function fileDisablingHooks(scope: ProbeScope): string | undefined {
  const decider = settingsFiles(scope).find((path) => settingsIn(path).disableAllHooks !== undefined);
  return decider && settingsIn(decider).disableAllHooks ? decider : undefined;
}

function hookFindings(scope: ProbeScope, hooksFile: string): HealthFinding[] {
  const { root, start } = scope;
  const findings: HealthFinding[] = [];
  const decider = fileDisablingHooks(scope);
  if (decider) {
    findings.push(fileFinding("error", decider, "disableAllHooks switches the hooks off; take that key out"));
  }
  if (root && start !== root && hooksFile === join(root, claude.settingsPath("normal"))) {
    const message = `${claude.title} loads these hooks only when it starts in ${root}, not in ${start}`;
    findings.push(fileFinding("warning", hooksFile, message, quote(["cd", root])));
  }
  return findings;
}

export const claudeProbe: Probe = {
  hookLimits: (mode) => (mode === "normal" ? "a session that starts in a subfolder does not load them" : undefined),

  async load(scope) {
    const { initialize, get_context_usage: context } = await askClaude(scope, ["initialize", "get_context_usage"], {
      waitForFiles: !hasCommand(scope, "context"),
    });
    const shadowed = shadowedCommands(scope);
    return {
      instructions: context.memoryFiles.map(({ path }) => textOf(path)).join("\n"),
      hooksOff: fileDisablingHooks(scope) !== undefined,
      warnings: [],
      absence(kind, name, path) {
        if (kind === "agent") {
          const agent = context.agents.find(({ agentType }) => agentType === name);
          if (!agent) return "not loaded";
          return isSameFile(agent.path ?? path, path) ? undefined : `${agent.path} loads in its place`;
        }
        // A built-in command, such as /goal, has no source.
        const isListed = initialize.commands.some(
          (command) => command.source && [command.name, ...(command.aliases ?? [])].includes(name),
        );
        const winner = shadowed.find((command) => isSameFile(command.path, path))?.winner;
        return isListed ? winner && `${winner} loads in its place` : "not loaded";
      },
    };
  },

  async examine(scope, installed) {
    const { files, names } = examineFiles(scope);
    const asked = scope.runnable
      ? await refusedSettings(scope).catch((error): HealthFinding[] => [
          {
            level: "warning",
            message: `settings were not checked: ${errorMessage(error)}`,
            fix: claude.installCommand,
          },
        ])
      : [];
    const hooks = installed?.hooks && { hooks: hookFindings(scope, installed.hooks.file) };
    return { files: oncePerFile([...files, ...asked]), names, ...hooks };
  },

  async endpoint() {
    const configured = settingsIn(join(claude.userFolder(), "settings.json")).env?.ANTHROPIC_BASE_URL;
    return String(configured || process.env.ANTHROPIC_BASE_URL || "https://api.anthropic.com");
  },
};
