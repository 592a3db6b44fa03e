// A collection is what people publish for Claude Code: skills, agents, commands, plugins and marketplaces.
import { posix } from "node:path";
import { PLUGIN_ROOT, type PublishedPrompt } from "../../clients/carrier.ts";
import { listed } from "../../platform/output.ts";
import { PackFileError, type PackFiles } from "../files.ts";
import { hookActions, instructionActions, isConfiguration, promptActions } from "./actions.ts";
import { agentActions, type PublishedAgent, readPublishedAgent } from "./agents.ts";
import { ignoredBy, isIgnoreFile } from "./ignore-files.ts";
import { findPlugins, type Plugin, pathFrom, promptPaths, skillsBelow } from "./layout.ts";
import { documentsFromRoot, type Link, upwardLinks } from "./links.ts";
import { withDistinctNames } from "./names.ts";
import { parseMarkdown, readPrompt } from "./prompt.ts";
import { withInstalledNames } from "./references.ts";
import { type PluginSettings, readSettings } from "./settings.ts";
import { isWorkflowScript, readWorkflowScript } from "./workflow-scripts.ts";

/** What plugins can have besides, by their key in the manifest and their usual place. */
const UNSUPPORTED = {
  outputStyles: "output-styles",
  lspServers: ".lsp.json",
  monitors: "monitors",
  workflows: "workflows",
  bin: "bin",
  rules: "rules",
  prompts: "prompts",
};

type Content =
  | {
      kind: "skills";
      prompt: PublishedPrompt;
      /** Its other files: the path of each in the pack, by its path in the skill's folder. */
      assets: Map<string, string>;
      links: Link[];
    }
  | { kind: "agents"; prompt: PublishedAgent }
  | { kind: "commands" | "instructions"; prompt: PublishedPrompt }
  | { kind: "hooks"; hooks: PluginSettings["hooks"] }
  | { kind: "mcp"; server: Record<string, unknown> }
  | { kind: "permissions"; rules: PluginSettings["permissions"] };

export type CollectionPart = Content & {
  name: string;
  plugin: string;
  /** The plugin's folder in the pack. */
  root: string;
  /** The file in the pack that it comes from. */
  path: string;
  /** What it does by itself. It needs consent if there is anything. */
  actions: string[];
};

export interface Collection {
  files: PackFiles;
  parts: CollectionPart[];
  /** The name of the skill that each folder holds. */
  skillNames: Map<string, string>;
  /** A sentence on each thing that was found and is not carried, or that had to be renamed. */
  omitted: string[];
}

/** All that a part says, apart from its assets. */
export function textOf(part: CollectionPart): string {
  if ("prompt" in part) return part.prompt.text;
  return JSON.stringify(part.kind === "hooks" ? part.hooks : part.kind === "mcp" ? part.server : part.rules);
}

/** A program gets the folder in its environment, and may read it in any way, as `process.env.CLAUDE_PLUGIN_ROOT`. */
export function usesPluginRoot(part: CollectionPart): boolean {
  return textOf(part).search("prompt" in part ? PLUGIN_ROOT : /PLUGIN_ROOT/) >= 0;
}

/** The files in a skill's folder. On disk, what the skill itself ignores is its author's own, such as a `.env`. */
function publishedFiles(files: PackFiles, folder: string, omitted: string[]): string[] {
  const all = files.below(folder);
  const ignoreFiles = files.isFolderOnDisk ? all.filter(isIgnoreFile) : [];
  const ignored = ignoreFiles.flatMap((path) =>
    ignoredBy({ path, text: files.original(path) }, all).map((name) => pathFrom(posix.dirname(path), name)),
  );
  const left = new Set(ignored.filter((path) => !isIgnoreFile(path)));
  if (left.size > 0) omitted.push(`Files that their skill's .gitignore lists: ${listed([...left])}.`);
  return all.filter((path) => !left.has(path));
}

function skillPart(files: PackFiles, { name: plugin, root }: Plugin, path: string, omitted: string[]): CollectionPart {
  const folder = pathFrom(posix.dirname(path), "");
  const prompt = readPrompt(files, path, "skill", posix.basename(folder) || plugin);
  const actions = promptActions(prompt.fields, prompt.body);
  const own = publishedFiles(files, folder, omitted).filter((found) => found !== path);
  const candidates = [
    ...own.map((other) => [other.slice(folder ? folder.length + 1 : 0), other] as const),
    ...documentsFromRoot(files, root, folder, prompt.body).map((name) => [name, pathFrom(root, name)] as const),
  ];
  const assets = new Map<string, string>();
  for (const [asset, other] of candidates) {
    const reason = files.skipped.get(other) ?? (isConfiguration(asset) ? "it would configure a client or git" : "");
    if (reason) omitted.push(files.error(other, undefined, reason).message);
    else assets.set(asset, other);
    // Some clients load the skills within a skill.
    const inner = !reason && /(?:^|\/)skill\.md$/i.test(asset) ? parseMarkdown(files.text(other)) : undefined;
    if (inner) actions.push(...promptActions(inner.fields ?? {}, inner.body));
  }
  const links = upwardLinks(files, folder, [posix.basename(path), ...assets.keys()], omitted);
  return { kind: "skills", name: prompt.name, plugin, root, path, prompt, assets, links, actions };
}

function agentPart(files: PackFiles, { name: plugin, root }: Plugin, path: string): CollectionPart {
  const prompt = readPublishedAgent(files, path);
  return { kind: "agents", name: prompt.name, plugin, root, path, prompt, actions: agentActions(prompt) };
}

function commandPart(files: PackFiles, { name: plugin, root }: Plugin, path: string, name: string): CollectionPart {
  const isScript = isWorkflowScript(path);
  const prompt = isScript ? readWorkflowScript(files, path) : readPrompt(files, path, "command", name);
  // A script does nothing until it is started.
  const actions = isScript ? [] : promptActions(prompt.fields, prompt.body);
  return { kind: "commands", name: prompt.name, plugin, root, path, prompt, actions };
}

function instructionsPart(files: PackFiles, { name: plugin, root }: Plugin, path: string): CollectionPart {
  const prompt = readPrompt(files, path, "command", posix.basename(path).slice(0, -".instructions.md".length));
  const actions = instructionActions(prompt.fields);
  return { kind: "instructions", name: prompt.name, plugin, root, path, prompt, actions };
}

function settingsParts(files: PackFiles, plugin: Plugin, omitted: string[]): CollectionPart[] {
  const { hooks, servers, permissions, otherKeys } = readSettings(files, plugin);
  const place = { plugin: plugin.name, root: plugin.root, path: plugin.root };
  if (otherKeys.length > 0)
    omitted.push(
      files.error(pathFrom(plugin.root, "settings.json"), undefined, `a pack cannot set ${otherKeys.join(", ")}`)
        .message,
    );
  const hookFiles = files.below(pathFrom(plugin.root, "hooks")).filter((path) => /hooks\/.+\/hooks\.json$/.test(path));
  if (hooks.length === 0 && hookFiles.length > 0)
    omitted.push(`Hooks outside its layout, which are to be set up by hand: ${hookFiles.join(", ")}.`);
  // In a marketplace they are `hooks/PLUGIN`, and otherwise just `hooks`.
  const nameOf = (kind: string): string => (plugin.root === "" || plugin.root === ".claude" ? kind : plugin.name);
  const parts: CollectionPart[] = [
    {
      ...place,
      kind: "hooks",
      name: nameOf("hooks"),
      hooks,
      actions: hooks.flatMap(([event, group]) => hookActions(event, group)),
    },
    ...servers.map(([name, server]) => ({
      ...place,
      kind: "mcp" as const,
      name,
      server,
      actions: [`starts the MCP server ${JSON.stringify(server)}`],
    })),
    {
      ...place,
      kind: "permissions",
      name: nameOf("permissions"),
      rules: permissions,
      actions: permissions.map(([list, rule]) => `sets ${list}: ${rule}`),
    },
  ];
  return parts.filter(({ actions }) => actions.length > 0);
}

function partsOf(files: PackFiles, plugin: Plugin, omitted: string[]): CollectionPart[] {
  const isOurs = plugin.root === "" && files.find("pack.yaml") !== undefined;
  // One broken file in a stranger's large collection should not keep out the rest. A team can mend its own.
  const attempt = (read: () => CollectionPart | CollectionPart[]): CollectionPart[] => {
    try {
      return [read()].flat();
    } catch (error) {
      if (isOurs || !(error instanceof PackFileError)) throw error;
      omitted.push(error.message);
      return [];
    }
  };
  for (const [key, place] of Object.entries(UNSUPPORTED)) {
    const path = pathFrom(plugin.root, place);
    const isThere = files.files.has(path) || files.isFolder(path) || key in plugin.manifest;
    const isTaken =
      (isOurs && key === "workflows") || plugin.commands.some(([command]) => command.startsWith(`${path}/`));
    if (isThere && !isTaken) omitted.push(files.error(path, undefined, "this kind of part is not supported").message);
  }
  return [
    ...plugin.skills.flatMap((path) => attempt(() => skillPart(files, plugin, path, omitted))),
    ...plugin.agents.flatMap((path) => attempt(() => agentPart(files, plugin, path))),
    ...plugin.commands.flatMap(([path, name]) => attempt(() => commandPart(files, plugin, path, name))),
    ...plugin.instructions.flatMap((path) => attempt(() => instructionsPart(files, plugin, path))),
    ...attempt(() => settingsParts(files, plugin, omitted)),
  ];
}

/** Sentences on what looks like a part, and that the layout does not reach. Tests and copies made by links do not count. */
function overlooked(files: PackFiles, plugins: Plugin[]): string[] {
  const taken = new Set(plugins.flatMap(promptPaths));
  const contentOf = (path: string): string | undefined => files.files.get(path)?.read().toString();
  const carried = new Set(plugins.flatMap(({ skills }) => skills.map(contentOf)));
  const skills = skillsBelow(files, "")
    .filter((path) => !taken.has(path) && !/(?:^|\/)(?:tests?|fixtures)\//.test(path) && !carried.has(contentOf(path)))
    .map((path) => posix.dirname(path));
  const promptFolders = new Set(
    plugins.flatMap(({ root, agents }) => [
      ...["agents", "commands"].map((kind) => pathFrom(root, kind)),
      ...agents.map((path) => pathFrom(posix.dirname(path), "")),
    ]),
  );
  const unlisted = [...promptFolders]
    .flatMap((folder) => files.names(folder).map((name) => pathFrom(folder, name)))
    .filter((path) => !taken.has(path) && /\.md$/i.test(path) && contentOf(path)?.startsWith("---"));
  const unreadable = [...files.skipped].filter(([path]) =>
    /(?:^|\/)(?:skills|agents|commands|hooks|plugins)(?:\/|$)/i.test(path),
  );
  return [
    ...(skills.length > 0
      ? [`Skills outside its layout, which can each be added as a subfolder: ${skills.join(", ")}.`]
      : []),
    ...(unlisted.length > 0 ? [`Agents and commands that its manifest does not list: ${unlisted.join(", ")}.`] : []),
    ...unreadable.map(([path, reason]) => files.error(path, undefined, reason).message),
  ];
}

/** `folderName` is what the pack's own folder is called, which tells a folder of commands from other Markdown. */
export function readCollection(source: PackFiles, name: string, folderName: string): Collection {
  const omitted: string[] = [];
  const plugins = findPlugins(source, name, folderName, omitted);
  const partsIn = (from: PackFiles): CollectionPart[] => plugins.flatMap((plugin) => partsOf(from, plugin, omitted));
  const published = partsIn(source);
  const distinct = withDistinctNames(published, omitted);
  const files = withInstalledNames(source, plugins, published, distinct);
  // Consent has to cover the text that is installed, so changed files are read again.
  const parts = files === source ? distinct : withDistinctNames(partsIn(files), omitted);
  const skills = parts.filter(({ kind }) => kind === "skills");
  const skillNames = new Map(skills.map(({ path, name }) => [posix.dirname(path), name]));
  return { files, parts, skillNames, omitted: [...new Set([...omitted, ...overlooked(files, plugins)])] };
}
