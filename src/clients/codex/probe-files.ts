// What Codex would skip or confuse, read off the files.

import { lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { quote } from "shell-quote";
import { parse } from "yaml";
import { homeFolder } from "../../platform/folders.ts";
import { parseJson } from "../../text/json.ts";
import { withoutBlocks } from "../../text/markers.ts";
import { parseMarkdownPrompt } from "../markdown-prompt.ts";
import { filesBelow, isFile, type NamedFile, projectFolders, sharingNames, textOf } from "../probe/files.ts";
import {
  bomFinding,
  examineAgents,
  instructionFindings,
  jsonProblem,
  letterCaseFinding,
  parseFinding,
} from "../probe/findings.ts";
import { fileFinding, type HealthFinding, oncePerFile, type ProbeScope, setAsideCommand } from "../probe/probe.ts";
import { parseCodexAgent } from "./agent-file.ts";
import { codex } from "./layout.ts";
import { configFiles } from "./probe-config.ts";

const { title } = codex;

export function linkFinding(path: string, effect: string): HealthFinding | undefined {
  if (!lstatSync(path).isSymbolicLink()) return undefined;
  const copy = `${path}.copy`;
  const fix = `${quote(["cp", path, copy])} && ${quote(["mv", copy, path])}`;
  return fileFinding("error", path, `it is a symbolic link, so ${effect}`, fix);
}

function readSkill(path: string): NamedFile | HealthFinding {
  const effect = `${title} skips this skill`;
  const outside = letterCaseFinding(path, "SKILL.md", effect) ?? linkFinding(path, effect) ?? bomFinding(path, effect);
  if (outside) return outside;
  try {
    const { name, description } = parseMarkdownPrompt(textOf(path).replace(/\r\n/g, "\n"));
    if (!description) throw new Error("it has no description");
    return { name: String(name ?? basename(dirname(path))), path };
  } catch (error) {
    return parseFinding(path, effect, error);
  }
}

function policyFinding(skill: NamedFile): HealthFinding[] {
  const path = join(dirname(skill.path), "agents/openai.yaml");
  try {
    parse(textOf(path), { logLevel: "error" });
    return [];
  } catch (error) {
    return [parseFinding(path, `${title} ignores it, so the model may start the skill unasked`, error)];
  }
}

function hooksFinding(path: string): HealthFinding | undefined {
  const effect = `${title} runs none of its hooks`;
  const stray = Object.keys(parseJson(textOf(path)) ?? {}).find((key) => key !== "hooks" && key !== "description");
  const problem = jsonProblem(path) ?? (stray && `the key "${stray}" is not allowed at the top`);
  return bomFinding(path, effect) ?? (problem ? fileFinding("error", path, `${effect}: ${problem}`) : undefined);
}

function overrideFinding(folder: string): HealthFinding[] {
  const [usual, override] = [join(folder, "AGENTS.md"), join(folder, "AGENTS.override.md")];
  const ownText = withoutBlocks(textOf(usual)).trim();
  const [text, overriding] = [textOf(usual).trim(), textOf(override)];
  if (!isFile(override) || !text || (overriding.trim() && overriding.includes(ownText))) return [];
  const message = `AGENTS.override.md takes its place, so ${title} skips it`;
  return [fileFinding("warning", usual, message, setAsideCommand(override))];
}

/** `candidates` are all the files that were looked at. */
export function examineFiles(
  scope: ProbeScope,
): Record<"files" | "names", HealthFinding[]> & { candidates: string[]; cannotStart: boolean } {
  const projects = projectFolders(scope);
  const folders = [...projects.map((folder) => join(folder, codex.folder)), codex.userFolder()];
  const below = (name: string, pattern: RegExp): string[][] =>
    folders.map((folder) => filesBelow(join(folder, name), pattern));
  const agentFiles = below("agents", /\.toml$/);
  const agents = agentFiles.map((paths) => examineAgents(parseCodexAgent, title, paths));
  const skillFiles = [
    ...[...projects, homeFolder()].flatMap((folder) => filesBelow(join(folder, ".agents/skills"), /^skill\.md$/i)),
    ...below("skills", /^skill\.md$/i).flat(),
  ];
  const read = skillFiles.map(readSkill);
  const skills = read.filter((skill) => "name" in skill);
  const hookFiles = folders.map((folder) => join(folder, "hooks.json"));

  const fatal = [
    ...configFiles(scope).map(
      ({ path, error }) => error && fileFinding("error", path, `${title} cannot start: ${error}`),
    ),
    ...below("rules", /\.rules$/).flatMap((paths) => paths.map((path) => bomFinding(path, `${title} cannot start`))),
  ];
  const files = [
    ...fatal,
    ...[codex.userFolder(), ...projects].flatMap((folder) => instructionFindings(folder, "AGENTS.md", title)),
    ...projects.flatMap(overrideFinding),
    ...hookFiles.map(hooksFinding),
    ...agents.flatMap(({ skipped }) => skipped),
    ...agentFiles.flat().map((path) => linkFinding(path, `${title} lists this agent but cannot spawn it`)),
    ...read.filter((skill) => "fix" in skill),
    ...skills.flatMap(policyFinding),
  ].flatMap((finding) => finding || []);
  const doubled = sharingNames(skills).map((group) => {
    const [kept, other] = group.sort((a, b) => Number(isNamedAsItsFolder(b)) - Number(isNamedAsItsFolder(a)));
    const message = `${other.path} has the same name, so $${kept.name} starts neither`;
    return fileFinding("error", kept.path, message, setAsideCommand(other.path));
  });
  return {
    files: oncePerFile(files),
    names: [...doubled, ...agents.flatMap((found) => found.doubled)],
    cannotStart: fatal.some(Boolean),
    candidates: [...agentFiles.flat(), ...skillFiles, ...hookFiles],
  };
}

function isNamedAsItsFolder({ name, path }: NamedFile): boolean {
  return name === basename(dirname(path));
}
