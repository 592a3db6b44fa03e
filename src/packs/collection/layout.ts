// Finds the plugins of a collection, and where each keeps its skills, agents and commands.
import { posix } from "node:path";
import { errorMessage } from "../../platform/errors.ts";
import { isObject } from "../../text/json-edit/record.ts";
import type { PackFiles } from "../files.ts";
import { parseMarkdown, slug } from "./prompt.ts";

const MARKETPLACES = [".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json"];
const MANIFESTS = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json"];
const PROMPT_KINDS = ["skills", "agents", "commands"];
/** Folders whose Markdown is about a collection, and not part of it. */
const ASIDE = /(?:^|\/)(?:\.github|docs?|tests?|fixtures|examples?|templates?|node_modules)\//i;
const ABOUT =
  /(?:^|\/)(?:readme|changelog|contributing|license|claude|agents|gemini)(?:[._-][a-z]{2}(?:[-_][a-z]+)?)?\.md$/i;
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
  /** The path of each command, and its name. */
  commands: [string, string][];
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

/** With `onlyListed`, the usual folders count for nothing, because other plugins share them. */
function pluginAt(files: PackFiles, name: string, root: string, entry: object = {}, onlyListed = false): Plugin {
  const manifest: Record<string, unknown> = { ...firstJson(files, root, MANIFESTS), ...entry };
  const places = (kind: string): string[] => {
    const listed = [manifest[kind]].flat().filter((path) => typeof path === "string");
    const usual = onlyListed ? undefined : files.find(kind, root);
    return [...new Set([...(usual ? [usual] : []), ...listed.map((path) => pathFrom(root, path))])];
  };
  const isOneSkill = files.find("SKILL.md", root) !== undefined;
  if (isOneSkill) return { name, root, manifest, skills: skillsBelow(files, root), agents: [], commands: [] };
  return {
    name,
    root,
    manifest,
    skills: places("skills").flatMap((path) => (files.isFolder(path) ? skillsBelow(files, path) : [path])),
    agents: places("agents").flatMap((path) => markdownAt(files, path)),
    commands: places("commands").flatMap((path) => commandsAt(files, path)),
  };
}

function marketplacePlugins(files: PackFiles, marketplace: Record<string, unknown>, omitted: string[]): Plugin[] {
  const { plugins, metadata } = marketplace;
  const base = isObject(metadata) && typeof metadata.pluginRoot === "string" ? metadata.pluginRoot : "";
  const entries = (Array.isArray(plugins) ? plugins : []).filter(isObject).map((entry) => {
    const given = isObject(entry.source) && entry.source.source === "local" ? entry.source.path : entry.source;
    const roots = typeof given === "string" ? [pathFrom(base, given), pathFrom("", given)] : [];
    return { entry, name: slug(String(entry.name)), root: roots.find((root) => files.isFolder(root)) };
  });
  const elsewhere = entries.filter(({ root }) => root === undefined).map(({ name }) => name);
  if (elsewhere.length > 0)
    omitted.push(`Plugins that are not in this repo, and can be added by their own URLs: ${elsewhere.join(", ")}.`);
  return entries.flatMap(({ entry, name, root }) => {
    const isShared = entries.filter((other) => other.root === root).length > 1;
    const listsParts = PROMPT_KINDS.some((kind) => kind in entry);
    return root === undefined ? [] : [pluginAt(files, name, root, entry, isShared && listsParts)];
  });
}

/** With no layout to go by, front matter tells an agent from a command, and both from other Markdown. */
function loosePlugin(files: PackFiles, name: string, folderName: string): Plugin {
  const skills = skillsBelow(files, "").filter((path) => !ASIDE.test(path));
  const plugin: Plugin = { name, root: "", manifest: {}, skills, agents: [], commands: [] };
  const skillFolders = skills.map((path) => `${posix.dirname(path)}/`);
  for (const [path, commandName] of commandsAt(files, "")) {
    if (ASIDE.test(path) || !files.files.has(path) || skillFolders.some((folder) => path.startsWith(folder))) continue;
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
    else if ("name" in fields && "description" in fields) plugin.agents.push(path);
    else if (COMMAND_KEYS.some((key) => key in fields)) plugin.commands.push([path, commandName]);
  }
  // A folder that holds some commands holds nothing else, though a command needs no front matter.
  const taken = new Set([...plugin.agents, ...plugin.commands.map(([path]) => path)]);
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
  if (marketplace) return marketplacePlugins(files, marketplace, omitted);
  const isDeclared = files.find("pack.yaml") || files.find("SKILL.md") || firstJson(files, "", MANIFESTS);
  const root = isDeclared
    ? ""
    : ["", ".claude"].find((folder) => PROMPT_KINDS.some((kind) => files.find(kind, folder)));
  return [root === undefined ? loosePlugin(files, name, folderName) : pluginAt(files, name, root)];
}
