// Finds the plugins of a collection, and where each keeps its skills, agents and commands.
import { posix } from "node:path";
import { errorMessage } from "../../platform/errors.ts";
import { isObject } from "../../text/json-edit/record.ts";
import type { PackFiles } from "../files.ts";
import { isTomlAgent } from "./agents.ts";
import { parseMarkdown, slug } from "./prompt.ts";
import { isWorkflowScript } from "./workflow-scripts.ts";

const MARKETPLACES = [".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json"];
const MANIFESTS = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const PROMPT_KINDS = ["skills", "agents", "commands"];
/** Folders whose Markdown is about a collection, and not part of it. */
const ASIDE = /(?:^|\/)(?:\.github|docs?|tests?|fixtures|examples?|templates?|node_modules)\//i;
const ABOUT =
  /(?:^|\/)(?:readme|changelog|contributing|license|claude|agents|gemini)(?:[._-][a-z]{2}(?:[-_][a-z]+)?)?\.md$/i;
const INSTRUCTIONS = /\.instructions\.md$/i;
const AGENT_PLACE = /(?:^|\/)agents?\/|\.(?:agent|chatmode)\.md$/i;
const COMMAND_KEYS = ["description", "argument-hint", "allowed-tools", "model", "disable-model-invocation"];

export interface Plugin {
  name: string;
  /** Its folder in the pack, which is "" for the pack's root. */
  root: string;
  /** Its plugin.json, and its entry in the marketplace. */
  manifest: Record<string, unknown>;
  /** The path of each SKILL.md. */
  skills: string[];
  agents: string[];
  /** The path of each command, and its name. A workflow script is a command that names itself. */
  commands: [string, string][];
  /** Copilot's files of instructions. */
  instructions: string[];
}

export function readJson(files: PackFiles, path: string): Record<string, unknown> {
  const text = files.text(path);
  try {
    const value: unknown = JSON.parse(text);
    if (isObject(value)) return value;
    throw new Error("it has to be an object");
  } catch (error) {
    throw files.error(path, undefined, `it is not valid JSON (${errorMessage(error)})`);
  }
}

function firstJson(files: PackFiles, root: string, candidates: string[]): Record<string, unknown> | undefined {
  const path = candidates.map((candidate) => posix.join(root, candidate)).find((found) => files.files.has(found));
  return path ? readJson(files, path) : undefined;
}

/** A path that a manifest gives, from the pack's root. One that leads outside matches no file. */
export function pathFrom(root: string, given: string): string {
  return posix.join(root, given).replace(/^\.\/?$|\/$/, "");
}

/** The outermost SKILL.md files at or below a folder. */
export function skillsBelow(files: PackFiles, folder: string): string[] {
  const own = files.names(folder).find((name) => name.toLowerCase() === "skill.md");
  if (own) return [posix.join(folder, own)];
  return files.names(folder).flatMap((name) => skillsBelow(files, posix.join(folder, name)));
}

function markdownAt(files: PackFiles, path: string): string[] {
  if (!files.isFolder(path)) return [path];
  return files.below(path).filter((found) => /\.md$/i.test(found) && !ABOUT.test(found));
}

/** A command's name is its path below the folder of commands, as in `git/commit`. */
function commandsAt(files: PackFiles, path: string): Plugin["commands"] {
  const folder = files.isFolder(path) ? path : posix.dirname(path);
  return markdownAt(files, path).map((found) => [
    found,
    posix.relative(`/${folder}`, `/${found}`).slice(0, -".md".length),
  ]);
}

function workflowScriptsAt(files: PackFiles, path: string): Plugin["commands"] {
  const paths = files.isFolder(path) ? files.names(path).map((name) => pathFrom(path, name)) : [path];
  return paths.filter(isWorkflowScript).map((found) => [found, ""]);
}

function agentsAt(files: PackFiles, path: string): string[] {
  return [...markdownAt(files, path), ...files.below(path).filter((found) => isTomlAgent(files, found))];
}

/** A plugin's skill is the folder that its manifest names, or one directly in that. Deeper ones are not loaded. */
function pluginSkillsAt(files: PackFiles, folder: string): string[] {
  const own = files.find("SKILL.md", folder);
  if (own) return [own];
  return files.names(folder).flatMap((name) => files.find("SKILL.md", posix.join(folder, name)) ?? []);
}

/** A manifest lists paths, or maps the name of each command to `{ "source": PATH }`. */
function listedPaths(root: string, listed: unknown): string[] {
  const paths = isObject(listed) ? Object.values(listed).map((command) => Object(command).source) : [listed].flat();
  return paths.filter((path) => typeof path === "string").map((path) => pathFrom(root, path));
}

/**
 * Finds the parts where Claude Code does. `entry` is the plugin's entry in a marketplace, whose paths add to the usual
 * folders. In plugin.json that holds for skills, while the paths of agents and commands take the usual folder's place.
 * With `onlyListed` kinds the usual folder counts for nothing, because it is the whole marketplace's.
 */
function pluginAt(
  files: PackFiles,
  name: string,
  root: string,
  entry?: Record<string, unknown>,
  onlyListed: string[] = [],
): Plugin {
  const own = firstJson(files, root, MANIFESTS);
  const places = (kind: string): string[] => {
    const isReplaced = onlyListed.includes(kind) || (kind !== "skills" && own?.[kind] !== undefined);
    const usual = isReplaced ? undefined : files.find(kind, root);
    return [
      ...new Set([...(usual ? [usual] : []), ...listedPaths(root, own?.[kind]), ...listedPaths(root, entry?.[kind])]),
    ];
  };
  // A repo that is no plugin often sorts its skills into folders by topic.
  const skillsAt = own || entry ? pluginSkillsAt : skillsBelow;
  const plugin = {
    name,
    root,
    manifest: { ...own, ...entry },
    skills: places("skills").flatMap((path) => (files.isFolder(path) ? skillsAt(files, path) : [path])),
    agents: places("agents").flatMap((path) => agentsAt(files, path)),
    commands: [
      ...places("commands").flatMap((path) => commandsAt(files, path)),
      // Elsewhere, a folder of that name is seldom Claude Code's.
      ...(own || entry || root === ".claude" ? places("workflows") : []).flatMap((path) =>
        workflowScriptsAt(files, path),
      ),
    ],
    instructions: places("instructions").flatMap((path) =>
      files.below(path).filter((found) => INSTRUCTIONS.test(found)),
    ),
  };
  const ownSkill = files.find("SKILL.md", root);
  if (!ownSkill || (own && plugin.skills.length > 0)) return plugin;
  // In a skill that is no plugin, folders such as `agents` are its own files.
  return own ? { ...plugin, skills: [ownSkill] } : { ...plugin, skills: [ownSkill], agents: [], commands: [] };
}

/** The folder of a marketplace's plugin, if it is in this repo. */
function rootOf(files: PackFiles, { name, source }: Record<string, unknown>, base: string): string | undefined {
  const given = isObject(source) && source.source === "local" ? source.path : source;
  if (typeof given === "string")
    return [pathFrom(base, given), pathFrom("", given)].find((root) => files.isFolder(root));
  // A marketplace may give its own repo's address. We may have a fork or a mirror, so the plugin's name decides.
  const root = pathFrom("", String(Object(source).path ?? ""));
  return firstJson(files, root, MANIFESTS)?.name === name ? root : undefined;
}

function marketplacePlugins(files: PackFiles, marketplace: Record<string, unknown>, omitted: string[]): Plugin[] {
  const { plugins, metadata } = marketplace;
  const base = isObject(metadata) && typeof metadata.pluginRoot === "string" ? metadata.pluginRoot : "";
  const entries = (Array.isArray(plugins) ? plugins : [])
    .filter(isObject)
    .map((entry) => ({ entry, name: slug(String(entry.name)), root: rootOf(files, entry, base) }));
  const elsewhere = entries.filter(({ root }) => root === undefined).map(({ name }) => name);
  if (elsewhere.length > 0)
    omitted.push(`Plugins that are not in this repo, and can be added by their own URLs: ${elsewhere.join(", ")}.`);
  return entries.flatMap(({ entry, name, root }) => {
    const sharesFolder = entries.filter((other) => other.root === root).length > 1;
    const listsParts = PROMPT_KINDS.some((kind) => kind in entry);
    const onlyListed = sharesFolder && listsParts ? PROMPT_KINDS : root === "" && "skills" in entry ? ["skills"] : [];
    return root === undefined ? [] : [pluginAt(files, name, root, entry, onlyListed)];
  });
}

/** With no layout to go by, front matter tells an agent from a command, and both from other Markdown. */
function loosePlugin(files: PackFiles, name: string, folderName: string): Plugin {
  const skills = skillsBelow(files, "").filter((path) => !ASIDE.test(path));
  const skillFolders = skills.map((path) => `${posix.dirname(path)}/`);
  const isLoose = (path: string): boolean =>
    !ASIDE.test(path) && files.files.has(path) && !skillFolders.some((folder) => path.startsWith(folder));
  const agents = files.below("").filter((path) => isTomlAgent(files, path) && isLoose(path));
  const plugin: Plugin = { name, root: "", manifest: {}, skills, agents, commands: [], instructions: [] };
  for (const [path, commandName] of commandsAt(files, "").filter(([found]) => isLoose(found))) {
    const fields =
      parseMarkdown(
        files.files
          .get(path)
          ?.read()
          .toString()
          .replace(/^\ufeff|\r/g, "") ?? "",
      )?.fields ?? {};
    const [, afterCommands] = /(?:^|\/)commands\/(.*)/i.exec(`${folderName}/${commandName}`) ?? [];
    if (afterCommands) plugin.commands.push([path, afterCommands]);
    else if (INSTRUCTIONS.test(path)) plugin.instructions.push(path);
    else if ("description" in fields && ("name" in fields || AGENT_PLACE.test(`${folderName}/${path}`)))
      plugin.agents.push(path);
    else if (COMMAND_KEYS.some((key) => key in fields)) plugin.commands.push([path, commandName]);
  }
  // A folder that holds some commands holds nothing else, though a command needs no front matter.
  const taken = new Set([...plugin.agents, ...plugin.instructions, ...plugin.commands.map(([path]) => path)]);
  const commandFolders = new Set(plugin.commands.map(([path]) => posix.dirname(path)));
  plugin.commands.push(
    ...commandsAt(files, "").filter(([path]) => !taken.has(path) && commandFolders.has(posix.dirname(path))),
  );
  return plugin;
}

/** What the collection calls itself. A marketplace of one plugin goes by that plugin's name. */
export function statedIdentity(files: PackFiles): { name?: string; description?: string } {
  const marketplace = firstJson(files, "", MARKETPLACES);
  const listed = Array.isArray(marketplace?.plugins) ? marketplace.plugins.filter(isObject) : [];
  const fromMarketplace = listed.length === 1 ? listed[0] : { ...Object(marketplace?.metadata), ...marketplace };
  const { name, description } = firstJson(files, "", MANIFESTS) ?? fromMarketplace ?? {};
  return {
    name: (typeof name === "string" && slug(name)) || undefined,
    description: typeof description === "string" ? description : undefined,
  };
}

/** `folderName` is what the pack's own folder is called. Whatever is found and cannot be read goes into `omitted`. */
export function findPlugins(files: PackFiles, name: string, folderName: string, omitted: string[]): Plugin[] {
  const marketplace = firstJson(files, "", MARKETPLACES);
  const listed = marketplace ? marketplacePlugins(files, marketplace, omitted) : [];
  if (listed.length > 0) return listed;
  const isDeclared = files.find("pack.yaml") || files.find("SKILL.md") || firstJson(files, "", MANIFESTS);
  const root = isDeclared
    ? ""
    : ["", ".claude"].find((folder) => PROMPT_KINDS.some((kind) => files.find(kind, folder)));
  if (root !== undefined) return [pluginAt(files, name, root)];
  const loose = loosePlugin(files, name, folderName);
  // What is in `.github` mostly serves the repo's own upkeep, so it counts only where there is nothing else.
  return [promptPaths(loose).length > 0 ? loose : pluginAt(files, name, ".github")];
}

/** The file of each of a plugin's prompts. */
export function promptPaths({ skills, agents, commands, instructions }: Plugin): string[] {
  return [...skills, ...agents, ...commands.map(([path]) => path), ...instructions];
}
