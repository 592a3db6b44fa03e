// Asks Copilot CLI what it finds. None of the questions opens a session, so no hook or server starts.
import { dirname, join, resolve } from "node:path";
import { quote } from "shell-quote";
import { UserError } from "../../platform/errors.ts";
import { exec, failureText } from "../../platform/exec.ts";
import { parseJson } from "../../text/json.ts";
import { readAgentWith } from "../agent-file.ts";
import { existingFiles, sessionFiles } from "../instruction-files.ts";
import { withImports } from "../instructions.ts";
import { filesBelow, isSameFile, projectFolders, textOf } from "../probe/files.ts";
import { examineAgents, jsonProblem } from "../probe/findings.ts";
import { fileFinding, type HealthFinding, type Probe, type ProbeScope } from "../probe/probe.ts";
import { askOnce, offline, PROBE_TIMEOUT_MS, type ProgramOptions } from "../probe/program.ts";
import { parseCopilotAgent } from "./agent-file.ts";
import { copilot } from "./layout.ts";

const { title, program } = copilot;

interface Settings {
  trustedFolders?: string[];
  disableAllHooks?: boolean;
}

/** Copilot opens these files with lines of comment. */
function userSettings(): (Settings & { path: string })[] {
  return ["settings.json", "config.json"].map((name) => {
    const path = join(copilot.userFolder(), name);
    return {
      ...(parseJson(
        textOf(path)
          .replace(/^\s*\/\/.*/gm, "")
          .trim(),
      ) as Settings | undefined),
      path,
    };
  });
}

/** No command lists the agents, but the error for an unknown one does. */
async function agentNames(options: ProgramOptions): Promise<string[]> {
  const args = ["--agent", "domestique-no-such-agent", "-p", "unused"];
  const result = await exec(program, args, { ...options, timeoutMs: PROBE_TIMEOUT_MS });
  const answer = /No such agent: [\w-]+(?:, available:(.*))?/.exec(result.stderr + result.stdout);
  if (!answer) throw new UserError(`${program} did not list its agents: ${failureText(result)}`);
  return (answer[1] ?? "").split(",").map((name) => name.trim());
}

function hookFindings({ root, repository }: ProbeScope): HealthFinding[] {
  const settings = userSettings();
  const disabling = settings.find(({ disableAllHooks }) => disableAllHooks);
  if (disabling)
    return [fileFinding("error", disabling.path, "disableAllHooks switches the hooks off; take that key out")];
  // Trust in a folder covers its subfolders and its linked worktrees.
  const places = [root, repository && dirname(repository.commonDir)];
  const covers = (trusted: string): boolean => places.some((place) => `${place}/`.startsWith(`${resolve(trusted)}/`));
  if (!root || settings.some(({ trustedFolders }) => trustedFolders?.some(covers))) return [];
  const message = `${title} does not trust this folder yet, so it skips the hooks; start it and trust the folder for good`;
  return [{ level: "error", message, fix: `${quote(["cd", root])} && ${program}` }];
}

export const copilotProbe: Probe = {
  withoutInstall: "it takes another client's roles, whose model names it does not know, so the pins do not hold there",
  hookLimits: (mode) => (mode === "global" ? undefined : "they load only in a trusted folder"),

  load: (scope) =>
    offline(async ({ env: noNetwork, url }) => {
      const provider = { COPILOT_PROVIDER_BASE_URL: url, COPILOT_PROVIDER_API_KEY: "unused", COPILOT_MODEL: "unused" };
      const options = { cwd: scope.start, env: { ...noNetwork, ...provider, COPILOT_OFFLINE: "true" } };
      // Its first start unpacks the program, which the other two then find in place.
      const sources = await askOnce<{ sourcePath: string }[]>(program, ["instruction", "list", "--json"], options);
      const [skills, agents] = await Promise.all([
        askOnce<{ name: string; path: string; enabled: boolean }[]>(program, ["skill", "list", "--json"], options),
        agentNames(options),
      ]);
      const top = scope.repository?.top ?? scope.start;
      const paths = withImports(
        sessionFiles(top, scope.repository),
        sources.map(({ sourcePath }) => sourcePath),
      );
      // Files with the same text are sent once.
      const texts = new Set(existingFiles(top, paths).map(textOf));
      return {
        instructions: [...texts].join("\n"),
        hooksOff: userSettings().some(({ disableAllHooks }) => disableAllHooks),
        warnings: [],
        absence(kind, name, path) {
          if (kind === "agent") {
            // Another client's agent of the same name would stand in for a broken one.
            const agent = readAgentWith(parseCopilotAgent, path);
            return agent && "name" in agent && agent.name === name && agents.includes(name) ? undefined : "not loaded";
          }
          const skill = skills.find((one) => one.enabled && one.name === name);
          if (!skill) return "not loaded";
          return isSameFile(join(skill.path, "SKILL.md"), path) ? undefined : `${skill.path} loads in its place`;
        },
      };
    }),

  async examine(scope, setup) {
    const folders = [copilot.userFolder(), ...projectFolders(scope).map((folder) => join(folder, copilot.folder))];
    const agents = folders.map((folder) =>
      examineAgents(parseCopilotAgent, title, filesBelow(join(folder, "agents"), /^(?!README\.md$).*\.md$/)),
    );
    const hookFiles = folders.flatMap((folder) => filesBelow(join(folder, "hooks"), /\.json$/));
    const broken = hookFiles.flatMap((path) => {
      const problem = jsonProblem(path);
      return problem ? fileFinding("error", path, `${title} runs none of its hooks: ${problem}`) : [];
    });
    return {
      files: [...agents.flatMap(({ skipped }) => skipped), ...broken],
      names: agents.flatMap(({ doubled }) => doubled),
      ...(setup?.hooks && { hooks: hookFindings(scope) }),
    };
  },

  endpoint: async () => process.env.COPILOT_PROVIDER_BASE_URL || "https://api.githubcopilot.com",
};
