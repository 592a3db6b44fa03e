import { join } from "node:path";
import { errorMessage } from "../../platform/errors.ts";
import { withTempFolder } from "../../platform/temp.ts";
import { readAgentWith } from "../agent-file.ts";
import { isSameFile, textOf } from "../probe/files.ts";
import { fileFinding, type HealthFinding, oncePerFile, type Probe } from "../probe/probe.ts";
import { parseCodexAgent } from "./agent-file.ts";
import { codex } from "./layout.ts";
import { trustLevel, userConfig } from "./probe-config.ts";
import { examineFiles, linkFinding } from "./probe-files.ts";
import { budgetFindings, CURRENT_MODEL, hookFindings, pinFindings, trustFindings } from "./probe-project.ts";
import { type CodexSurvey, catalog, promptText, survey } from "./probe-session.ts";

const ROLES_HEADING = "Available roles:\n";

function agentAbsence(name: string, path: string, prompt: string, { complaints }: CodexSurvey): string | undefined {
  const roles = prompt.includes(ROLES_HEADING) ? prompt.slice(prompt.indexOf(ROLES_HEADING)) : "";
  // The list names no files, and a user-level agent of the same name would stand in for a broken one.
  const agent = readAgentWith(parseCodexAgent, path);
  const isSound = agent && "name" in agent && agent.name === name && !complaints.some((text) => text.includes(path));
  return isSound && roles.includes(`\n${name}: {`) ? linkFinding(path, "it cannot be spawned")?.message : "not loaded";
}

/** In a repo that is itself a plugin, a skill's name starts with the plugin's, as in `acme:domestique-goal`. */
function skillAbsence(name: string, path: string, { skills }: CodexSurvey): string | undefined {
  const enabled = skills.filter((skill) => skill.enabled);
  const ours = enabled.find((skill) => isSameFile(skill.path, path) && skill.name.replace(/.*:/, "") === name);
  if (!ours) return "not loaded";
  const other = enabled.find((skill) => skill.name === ours.name && !isSameFile(skill.path, path));
  return other && `${other.path} has the same name, so neither starts`;
}

export const codexProbe: Probe = {
  hookLimits: (mode) =>
    mode === "global" ? undefined : "a linked worktree runs the main checkout's, if it has a .codex/ of its own",

  async load(scope) {
    const found = await survey(scope);
    const instructions = await promptText(scope, found.config);
    // With an older model, the input does not list the roles.
    const prompt = instructions.includes(ROLES_HEADING)
      ? instructions
      : await promptText(scope, found.config, CURRENT_MODEL);
    const untrusted =
      "Codex does not trust this project yet, and loads its agents only once you do. This shows what it will load then.";
    return {
      instructions,
      warnings: scope.root && !trustLevel(scope) ? [untrusted] : [],
      absence: (kind, name, path) =>
        kind === "agent" ? agentAbsence(name, path, prompt, found) : skillAbsence(name, path, found),
    };
  },

  async examine(scope, installed) {
    const { files, names, candidates, cannotStart } = examineFiles(scope);
    const unanswered = (error: unknown): undefined => {
      const finding: HealthFinding = {
        level: "warning",
        message: `some checks did not run: ${errorMessage(error)}`,
        fix: codex.installCommand,
      };
      // A file that stops Codex is the likelier cause, and has its own finding.
      if (!cannotStart) files.push(finding);
      return undefined;
    };
    const [found, models] = scope.runnable
      ? await Promise.all([survey(scope).catch(unanswered), installed && catalog().catch(unanswered)])
      : [];
    const refused = candidates.flatMap((path) => {
      const complaint = found?.complaints.find((text) => text.includes(path));
      const why = complaint?.replace(`${path}: `, "").replace(/\s+/g, " ").trim();
      return why ? fileFinding("error", path, `Codex skips it: ${why}`) : [];
    });
    const hooks = installed?.hooks && hookFindings(scope, installed.hooks, found);
    return {
      files: oncePerFile([...files, ...refused]),
      names,
      ...(scope.root && { budget: budgetFindings(scope) }),
      ...(scope.root && installed && { trust: trustFindings(scope) }),
      ...(installed && models && { pins: pinFindings(installed.pins, models, scope) }),
      // Without an answer from Codex, nothing says that they are approved.
      ...(hooks && (found || hooks.length > 0) && { hooks }),
    };
  },

  async endpoint(runnable) {
    const { config } = runnable ? await withTempFolder((start) => survey({ start, runnable })) : userConfig();
    const custom = config.model_providers?.[config.model_provider ?? ""]?.base_url ?? config.openai_base_url;
    const usesChatGpt = textOf(join(codex.userFolder(), "auth.json")).includes("refresh_token");
    const usual = usesChatGpt ? (config.chatgpt_base_url ?? "https://chatgpt.com") : "https://api.openai.com";
    return custom || process.env.OPENAI_BASE_URL || usual;
  },
};
