// What Claude Code would skip or shadow, read off the files.
import { basename, dirname, join, relative } from "node:path";
import { quote } from "shell-quote";
import { AGENTS_FILE } from "../agents-md.ts";
import { existingFiles, policyIn, sessionFiles } from "../instruction-files.ts";
import { filesBelow, isFile, type NamedFile, projectFolders, sharingNames, textOf } from "../probe/files.ts";
import { examineAgents, instructionFindings, jsonProblem, letterCaseFinding, parseFinding } from "../probe/findings.ts";
import { fileFinding, type HealthFinding, type ProbeScope, setAsideCommand } from "../probe/probe.ts";
import { parseClaudeAgent } from "./agent-file.ts";
import { claudeInstructions } from "./instructions.ts";
import { claude, LOCAL_FILE } from "./layout.ts";
import { projectSettingsFiles } from "./probe-session.ts";

const { title } = claude;

/** The `.claude` folders that a session reads, in the order in which their commands win. */
function clientFolders(scope: ProbeScope): string[] {
  return [claude.userFolder(), ...projectFolders(scope).map((folder) => join(folder, claude.folder))];
}

function skillFiles(folder: string): string[] {
  const skills = join(folder, "skills");
  return filesBelow(skills, /^skill\.md$/i).filter((path) => dirname(dirname(path)) === skills);
}

/** A skill wins over a command of the same name. */
function commandsIn(folder: string): NamedFile[] {
  const commands = join(folder, "commands");
  const skills = skillFiles(folder).filter((path) => basename(path) === "SKILL.md");
  return [
    ...skills.map((path) => ({ name: basename(dirname(path)), path })),
    ...filesBelow(commands, /\.md$/).map((path) => ({
      name: relative(commands, path).slice(0, -".md".length).replaceAll("/", ":"),
      path,
    })),
  ];
}

/** A global install's command hands over to the project's, so it hides nothing. */
function defersToProject(path: string): boolean {
  const user = claude.userFolder();
  return path.startsWith(`${user}/`) && textOf(path).includes(`\`${claude.folder}/${relative(user, path)}\``);
}

/** Each command file that another of the same name keeps from loading. */
export function shadowedCommands(scope: ProbeScope): (NamedFile & { winner: string })[] {
  const commands = clientFolders(scope).flatMap(commandsIn);
  const shadows = sharingNames(commands).map((group) => group.filter(({ path }) => !defersToProject(path)));
  return shadows.flatMap(([winner, ...losers]) => losers.map((loser) => ({ ...loser, winner: winner?.path ?? "" })));
}

function frontMatterFinding({ path }: NamedFile): HealthFinding[] {
  const text = textOf(path)
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n");
  if (!text.startsWith("---") || text.startsWith("---\n---")) return [];
  try {
    // Claude Code also accepts hints such as `[file] [line]`, which YAML does not.
    parseClaudeAgent(text.replace(/^argument-hint:.*/m, "argument-hint:"));
    return [];
  } catch (error) {
    return [parseFinding(path, `${title} drops its front matter, so the model may start it unasked`, error)];
  }
}

/** Whether a command file takes the place of the built-in command of this name. */
export function hasCommand(scope: ProbeScope, name: string): boolean {
  return clientFolders(scope).some((folder) => commandsIn(folder).some((command) => command.name === name));
}

export function settingsFiles(scope: ProbeScope): string[] {
  return [...projectSettingsFiles(scope), join(claude.userFolder(), "settings.json")].filter(isFile);
}

/** A team's policy can be in AGENTS.md, which one member's own CLAUDE.local.md switches off. */
function hiddenPolicyFinding({ root, repository }: ProbeScope): HealthFinding[] {
  if (!root || !policyIn(join(root, AGENTS_FILE))) return [];
  const files = sessionFiles(root, repository);
  const hasPolicy = existingFiles(root, claudeInstructions.loads(files, "guest")).some(policyIn);
  if (hasPolicy || !files.ownText(LOCAL_FILE)) return [];
  const path = join(root, LOCAL_FILE);
  const fix = `printf '\\n@${AGENTS_FILE}\\n' >> ${quote([path])}`;
  return [fileFinding("warning", path, `it switches off ${AGENTS_FILE}, which holds the policy`, fix)];
}

export function examineFiles(scope: ProbeScope): Record<"files" | "names", HealthFinding[]> {
  const folders = clientFolders(scope);
  const agents = folders.map((folder) =>
    examineAgents(parseClaudeAgent, title, filesBelow(join(folder, "agents"), /^(?!README\.md$).*\.md$/)),
  );
  const settings = settingsFiles(scope).flatMap((path) => {
    const problem = jsonProblem(path);
    return problem ? fileFinding("error", path, `${title} ignores the whole file: ${problem}`) : [];
  });
  const files = [
    ...[claude.userFolder(), ...projectFolders(scope)].flatMap((folder) =>
      instructionFindings(folder, "CLAUDE.md", title),
    ),
    ...hiddenPolicyFinding(scope),
    ...settings,
    ...agents.flatMap(({ skipped }) => skipped),
    ...folders.flatMap(commandsIn).flatMap(frontMatterFinding),
    ...folders.flatMap(skillFiles).flatMap((path) => letterCaseFinding(path, "SKILL.md", `${title} skips it`) ?? []),
  ];
  const shadowed = shadowedCommands(scope).map(({ name, path, winner }) =>
    fileFinding("error", path, `/${name} runs ${winner} in its place`, setAsideCommand(winner)),
  );
  return { files, names: [...shadowed, ...agents.flatMap(({ doubled }) => doubled)] };
}
