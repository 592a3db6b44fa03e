// Asks opencode what it finds. With `--pure` it runs no plugin, so none of the project's code starts.
import { join } from "node:path";
import { quote } from "shell-quote";
import { errorMessage } from "../../platform/errors.ts";
import { exec } from "../../platform/exec.ts";
import { existingFiles, sessionFiles } from "../instruction-files.ts";
import { STANDBY_FILE } from "../instructions.ts";
import { filesBelow, isFile, isSameFile, projectFolders, textOf } from "../probe/files.ts";
import { examineAgents } from "../probe/findings.ts";
import { fileFinding, type HealthFinding, type Pin, type Probe, type ProbeScope } from "../probe/probe.ts";
import { askOnce, offline, PROBE_TIMEOUT_MS, type ProgramOptions } from "../probe/program.ts";
import { parseOpencodeAgent } from "./agent-file.ts";
import { opencodeInstructions } from "./instructions.ts";
import { opencode } from "./layout.ts";

const { title, program } = opencode;
const QUIET = { OPENCODE_DISABLE_AUTOUPDATE: "1", OPENCODE_DISABLE_MODELS_FETCH: "1", npm_config_offline: "true" };

interface OpencodeConfig {
  agent?: Record<string, { disable?: boolean }>;
  command?: Record<string, unknown>;
  model?: string;
  provider?: Record<string, { options?: { baseURL?: string } }>;
}

function inFolder<Result>(cwd: string, ask: (options: ProgramOptions) => Promise<Result>): Promise<Result> {
  return offline(({ env }) => ask({ cwd, env: { ...env, ...QUIET } }));
}

function configIn(folder: string): Promise<OpencodeConfig> {
  return inFolder(folder, (options) => askOnce(program, ["debug", "config", "--pure"], options));
}

/** No command lists the instruction files, so this applies opencode's rules and those of our settings plugin. */
function instructionsIn({ start, repository, root }: ProbeScope): string {
  const hasPlugin = (folder: string): boolean => isFile(join(folder, "plugins/domestique.js"));
  const paths = opencodeInstructions
    .loads(sessionFiles(start, repository), "guest")
    .filter((path) => !path.includes(opencode.folder) || hasPlugin(join(start, path, "..")));
  const standby = !root && hasPlugin(opencode.userFolder()) ? [join(opencode.userFolder(), STANDBY_FILE)] : [];
  return existingFiles(start, [...paths, ...standby])
    .map(textOf)
    .join("\n");
}

async function pinFindings(pins: Pin[], { start }: ProbeScope): Promise<HealthFinding[]> {
  const pinned = pins.filter(({ model }) => model);
  if (pinned.length === 0) return [];
  const { stdout, exitCode } = await inFolder(start, (options) =>
    exec(program, ["models", "--pure"], { ...options, timeoutMs: PROBE_TIMEOUT_MS }),
  );
  const unknown = exitCode === 0 ? pinned.filter(({ model = "" }) => !stdout.split("\n").includes(model)) : [];
  return unknown.map(({ role, path, model }) => {
    const fix = quote(["domestique", "models", "set", `${opencode.id}.${role}`, "inherit"]);
    return fileFinding("error", path, `${role} is pinned to ${model}, which none of your providers offers`, fix);
  });
}

export const opencodeProbe: Probe = {
  withoutInstall: "it reads the policy but has none of the roles, so it cannot delegate",
  hookLimits: () => "none can make a session go on once it has stopped",

  async load(scope) {
    // One after the other, as the first start creates a database that the second would race for.
    const config = await configIn(scope.start);
    const skills = await inFolder(scope.start, (options) =>
      askOnce<{ name: string; location: string }[]>(program, ["debug", "skill", "--pure"], options),
    );
    return {
      instructions: instructionsIn(scope),
      warnings: [],
      absence(kind, name, path) {
        if (kind === "agent") return config.agent?.[name] && !config.agent[name].disable ? undefined : "not loaded";
        if (!path.endsWith("/SKILL.md")) return config.command?.[name] ? undefined : "not loaded";
        const skill = skills.find((one) => one.name === name);
        if (!skill) return "not loaded";
        return isSameFile(skill.location, path) ? undefined : `${skill.location} loads in its place`;
      },
    };
  },

  async examine(scope, setup) {
    const folders = [opencode.userFolder(), ...projectFolders(scope).map((folder) => join(folder, opencode.folder))];
    const agents = folders.map((folder) =>
      examineAgents(parseOpencodeAgent, title, filesBelow(join(folder, "agents"), /\.md$/)),
    );
    const skipped = agents.flatMap((found) => found.skipped);
    // One bad file stops opencode altogether, and only opencode knows every way for a file to be bad.
    const refusal = scope.runnable ? await configIn(scope.start).then(() => undefined, errorMessage) : undefined;
    const fix = `${quote(["cd", scope.start])} && ${program} debug config --pure`;
    return {
      files: refusal ? [{ level: "error", message: `${title} cannot start: ${refusal}`, fix }, ...skipped] : skipped,
      names: agents.flatMap(({ doubled }) => doubled),
      ...(setup?.hooks && { hooks: [] }),
      ...(setup && scope.runnable && !refusal && { pins: await pinFindings(setup.pins, scope) }),
    };
  },

  /** Only a provider with an address of its own says where it is. */
  async endpoint(runnable) {
    const { model = "", provider } = runnable ? await offline(({ scratch }) => configIn(scratch)) : {};
    return provider?.[model.split("/")[0] ?? ""]?.options?.baseURL;
  },
};
