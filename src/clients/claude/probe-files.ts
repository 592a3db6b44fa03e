// What Claude Code would skip or shadow, read off the files.
import { basename, dirname, join, relative } from "node:path";
import { type Finding, fileFinding, type Scope, setAsideCommand } from "../probe-client.ts";
import { filesBelow, isFile, type Named, projectFolders, sharingNames, textOf } from "../probe-files.ts";
import { examineAgents, instructionFindings, jsonProblem, letterCaseFinding, parseFinding } from "../probe-findings.ts";
import { parseClaudeAgent } from "./agent-file.ts";
import { claude } from "./layout.ts";
import { projectSettingsFiles, userClaudeFolder } from "./probe-session.ts";

const { title } = claude;

/** The `.claude` folders that a session reads, in the order in which their commands win. */
function clientFolders(scope: Scope): string[] {
  return [userClaudeFolder(), ...projectFolders(scope).map((folder) => join(folder, claude.folder))];
}

function skillFiles(folder: string): string[] {
  const skills = join(folder, "skills");
  return filesBelow(skills, /^skill\.md$/i).filter((path) => dirname(dirname(path)) === skills);
}

/** A skill wins over a command of the same name. */
function commandsIn(folder: string): Named[] {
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
  const user = userClaudeFolder();
  return path.startsWith(`${user}/`) && textOf(path).includes(`\`${claude.folder}/${relative(user, path)}\``);
}

/** Each command file that another of the same name keeps from loading. */
export function shadowedCommands(scope: Scope): (Named & { winner: string })[] {
  const commands = clientFolders(scope).flatMap(commandsIn);
  const shadows = sharingNames(commands).map((group) => group.filter(({ path }) => !defersToProject(path)));
  return shadows.flatMap(([winner, ...losers]) => losers.map((loser) => ({ ...loser, winner: winner?.path ?? "" })));
}

function frontMatterFinding({ path }: Named): Finding[] {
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

export function settingsFiles(scope: Scope): string[] {
  return [...projectSettingsFiles(scope), join(userClaudeFolder(), "settings.json")].filter(isFile);
}

export function examineFiles(scope: Scope): Record<"files" | "names", Finding[]> {
  const folders = clientFolders(scope);
  const agents = folders.map((folder) =>
    examineAgents("claude", title, filesBelow(join(folder, "agents"), /^(?!README\.md$).*\.md$/)),
  );
  const settings = settingsFiles(scope).flatMap((path) => {
    const problem = jsonProblem(path);
    return problem ? fileFinding("error", path, `${title} ignores the whole file: ${problem}`) : [];
  });
  const files = [
    ...[userClaudeFolder(), ...projectFolders(scope)].flatMap((folder) =>
      instructionFindings(folder, "CLAUDE.md", title),
    ),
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
