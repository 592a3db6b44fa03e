// Turns the parts of a collection into one client's files and settings.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { type Carried, type Carrier, type CarryContext, PLUGIN_ROOT, type Setting } from "../../clients/carrier.ts";
import type { Client, Mode, RenderedFile } from "../../clients/client.ts";
import { portableCarrier } from "../../clients/portable-carrier.ts";
import { ancestors } from "../../git/repository.ts";
import { type Bytes, decode, encode, plain } from "../../text/bytes.ts";
import type { PackFile } from "../files.ts";
import { promptActions } from "./actions.ts";
import { carryAgent } from "./agents.ts";
import { type Collection, type CollectionPart, textOf, usesPluginRoot } from "./collection.ts";
import { withIgnoreFilesFitted } from "./ignore-files.ts";
import { isLicence } from "./licences.ts";
import { relinked } from "./links.ts";
import { parseMarkdown } from "./prompt.ts";
import { isWorkflowScript } from "./workflow-scripts.ts";

/** What a plugin's scripts have no use for, unless a part names it. Clients would load some of it as instructions. */
const NOT_FOR_SCRIPTS = /^(?:\.|(?:docs?|tests?)\/|[^/]*\.md$)/i;
const NEVER_COPIED =
  /(?:^|\/)(?:\.(?:claude|codex|agents|opencode)\/|\.git(?:attributes|modules)$|(?:claude|agents|gemini)\.md$)/i;

const PLUGIN_ONLY = /\$\{(?:CLAUDE_PLUGIN_DATA|user_config\.\w+)\}/;

type SkillPart = Extract<CollectionPart, { kind: "skills" }>;

export interface CarriedFile extends RenderedFile {
  /** The content of a binary file, whose `text` is empty. */
  bytes?: Bytes;
  executable?: true;
}

export interface CarriedPart {
  files: CarriedFile[];
  settings: Setting[];
  lost: string[];
  /** The folders, each with a `/` at its end, that all its files other than single ones are in. */
  folders: string[];
}

export interface Destination {
  client: Client;
  carrier: Carrier;
  mode: Mode;
  packName: string;
  absolute(path: string): string;
}

export async function carrierOf(client: Client): Promise<Carrier> {
  return (await client.carrier?.()) ?? portableCarrier;
}

function copy(path: string, file: PackFile): CarriedFile {
  const content = file.read();
  const place = file.executable ? { path, executable: true as const } : { path };
  const isText = isUtf8(content) && !content.includes(0);
  return isText ? { ...place, text: content.toString() } : { ...place, text: "", bytes: content.toString("latin1") };
}

/** The files that come along for the parts that use their plugin's folder. */
export function pluginFiles({ files, parts }: Pick<Collection, "files" | "parts">, root: string): string[] {
  const partsText = parts
    .filter((part) => part.root === root && usesPluginRoot(part))
    .map(textOf)
    .join();
  return files.below(root).filter((path) => {
    const inner = path.slice(root ? root.length + 1 : 0);
    const isNeeded = !NOT_FOR_SCRIPTS.test(inner) || partsText.includes(`/${inner.split("/")[0]}`);
    return isNeeded && files.files.has(path) && !NEVER_COPIED.test(inner) && !isLicence(inner);
  });
}

/** The files outside a skill's folder that it links to. */
export function linkedFiles({ files }: Collection, part: CollectionPart): string[] {
  const targets = part.kind === "skills" ? part.links.map(({ target }) => target) : [];
  const paths = targets.flatMap((target) => (files.isFolder(target) ? files.below(target) : target));
  return [...new Set(paths)].filter((path) => files.files.has(path) && !NEVER_COPIED.test(path));
}

/** The copy of a project's `.claude` folder gets another name, or the client would load it a second time. */
function pluginFolder({ carrier, packName }: Destination, root: string): string {
  return posix.join(carrier.packsFolder, packName, root.replace(/(?<=^|\/)\./g, ""));
}

function carrySettings(part: CollectionPart, carrier: Carrier, context: CarryContext): Carried[] {
  if (part.kind === "hooks")
    return part.hooks.map(([event, group]) => carrier.hook?.(event, group, context) ?? { lost: ["hooks"] });
  if (part.kind === "permissions")
    return part.rules.map(([list, rule]) => carrier.permission?.(list, rule, context) ?? { lost: ["permissions"] });
  return part.kind === "mcp" ? [carrier.mcpServer?.(part.name, part.server, context) ?? { lost: ["MCP servers"] }] : [];
}

/** Where a file or folder that a skill links to is installed: within another skill, or among the pack's own files. */
function placeOf({ skillNames }: Collection, path: string, destination: Destination): string {
  const skill = ancestors(path).find((folder) => skillNames.has(folder));
  if (skill) return `${destination.carrier.skillsFolder}/${skillNames.get(skill)}${path.slice(skill.length)}`;
  return posix.join(pluginFolder(destination, posix.dirname(path)), posix.basename(path));
}

/** `carried` is what the client's carrier makes of the SKILL.md. */
function withSkillFiles(
  collection: Collection,
  skill: SkillPart,
  carried: Carried,
  destination: Destination,
): CarriedPart {
  const { skillsFolder, packsFolder } = destination.carrier;
  const folder = `${skillsFolder}/${skill.name}/`;
  const copyOf = (path: string, source: string): CarriedFile =>
    copy(path, collection.files.files.get(source) as PackFile);
  const place = (path: string): string => placeOf(collection, path, destination);
  const withLinks = (file: CarriedFile): CarriedFile => {
    const links = skill.links.filter(({ from }) => (folder + from).toLowerCase() === file.path.toLowerCase());
    return links.length > 0 ? { ...file, text: relinked(file.text, file.path, links, place) } : file;
  };
  const assets = [...skill.assets].map(([name, source]) => copyOf(folder + name, source));
  const rendered = (carried.files ?? []).filter(({ path }) => !skill.assets.has(path.slice(folder.length)));
  const linked = linkedFiles(collection, skill)
    .filter((path) => place(path).startsWith(packsFolder))
    .map((path) => copyOf(place(path), path));
  const files = withIgnoreFilesFitted([...[...rendered, ...assets].map(withLinks), ...linked], destination.mode);
  return { files, settings: [], lost: carried.lost ?? [], folders: [folder] };
}

function carryContent(
  collection: Collection,
  part: CollectionPart,
  destination: Destination,
  context: CarryContext,
): CarriedPart {
  const { client, carrier } = destination;
  const joined = (...carried: Carried[]): CarriedPart => ({
    files: carried.flatMap((one) => one.files ?? []),
    settings: carried.flatMap((one) => one.settings ?? []),
    lost: carried.flatMap((one) => one.lost ?? []),
    folders: [],
  });
  if (!("prompt" in part)) return joined(...carrySettings(part, carrier, context));
  const located = (text: string): string => text.replace(PLUGIN_ROOT, () => context.pluginRoot ?? "");
  const { text, original, body } = part.prompt;
  const texts = { text: located(text), original: located(original), body: located(body) };
  const prompt = { ...part.prompt, ...texts };
  switch (part.kind) {
    case "skills":
      return withSkillFiles(collection, part, carrier.skill(prompt), destination);
    case "agents":
      return joined(carryAgent({ ...part.prompt, ...texts }, client));
    case "commands":
      if (isWorkflowScript(part.path))
        return joined(carrier.workflowScript?.(prompt) ?? { lost: ["workflow scripts"] });
      return joined(carrier.command(prompt));
    case "instructions":
      return joined(carrier.instructions?.(prompt) ?? { lost: ["Copilot's instructions"] });
  }
}

/** Whether a part that acts by itself still does in this client, which may not be given the keys that make it so. */
export function actsAsCarried(part: CollectionPart, { files }: CarriedPart, { client }: Destination): boolean {
  if (part.kind === "agents") return part.prompt.writtenFor === client.id;
  if (part.kind !== "skills" && part.kind !== "commands") return true;
  const prompts = files.filter(({ path }, index) => index === 0 || /\/skills\/.*\/skill\.md$/i.test(path));
  return prompts.some(({ text }) => {
    const markdown = parseMarkdown(decode(plain(encode(text))));
    return !markdown || promptActions(markdown.fields ?? {}, markdown.body).length > 0;
  });
}

export function carryPart(collection: Collection, part: CollectionPart, destination: Destination): CarriedPart {
  const variable = PLUGIN_ONLY.exec(textOf(part))?.[0];
  const lost = variable ? [`${variable}, which only an installed plugin has`] : [];
  // A hook or a server would fail each time it starts. A prompt may be of use all the same.
  if (variable && !("prompt" in part)) return { files: [], settings: [], folders: [], lost };
  const carried = carryWithScripts(collection, part, destination);
  return { ...carried, lost: [...carried.lost, ...lost] };
}

const pluginCopies = new WeakMap<Destination, Map<string, CarriedFile[]>>();

/** A plugin's own files as they are installed. Many of its parts may need them, so they are read once. */
function pluginCopy(collection: Collection, root: string, destination: Destination): CarriedFile[] {
  const byRoot = pluginCopies.get(destination) ?? new Map<string, CarriedFile[]>();
  pluginCopies.set(destination, byRoot);
  const known = byRoot.get(root);
  if (known) return known;
  const folder = pluginFolder(destination, root);
  const copies = pluginFiles(collection, root).map((path) =>
    copy(posix.join(folder, path.slice(root.length)), collection.files.files.get(path) as PackFile),
  );
  const files = withIgnoreFilesFitted(copies, destination.mode);
  byRoot.set(root, files);
  return files;
}

function carryWithScripts(collection: Collection, part: CollectionPart, destination: Destination): CarriedPart {
  const { mode } = destination;
  if (!usesPluginRoot(part)) return carryContent(collection, part, destination, { mode });
  const folder = pluginFolder(destination, part.root);
  const pluginRoot = mode === "global" ? destination.absolute(folder) : folder;
  const carried = carryContent(collection, part, destination, { mode, pluginRoot });
  if (carried.files.length + carried.settings.length === 0) return carried;
  const scripts = pluginCopy(collection, part.root, destination);
  return { ...carried, files: [...carried.files, ...scripts], folders: [...carried.folders, `${folder}/`] };
}

/** The licence files in one folder of the collection. */
export function carryLicences({ files }: Collection, root: string, destination: Destination): CarriedFile[] {
  return files.names(root).flatMap((name) => {
    const file = files.files.get(posix.join(root, name));
    return file && isLicence(name) ? [copy(`${pluginFolder(destination, root)}/${name}`, file)] : [];
  });
}
