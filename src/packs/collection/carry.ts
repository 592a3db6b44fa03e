// Turns the parts of a collection into one client's files and settings.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { type Carried, type Carrier, type CarryContext, PLUGIN_ROOT, type Setting } from "../../clients/carrier.ts";
import type { Client, Mode, RenderedFile } from "../../clients/client.ts";
import { portableCarrier } from "../../clients/portable-carrier.ts";
import type { Bytes } from "../../text/bytes.ts";
import type { PackFile } from "../files.ts";
import { type Collection, type CollectionPart, textOf, usesPluginRoot } from "./collection.ts";
import { isLicence } from "./licences.ts";

/** What a plugin's scripts have no use for, unless a part names it. Clients would load some of it as instructions. */
const NOT_FOR_SCRIPTS = /^(?:\.|(?:docs?|tests?)\/|[^/]*\.md$)/i;
const NEVER_COPIED =
  /(?:^|\/)(?:\.(?:claude|codex|agents|opencode)\/|\.git(?:attributes|ignore|modules)$|(?:claude|agents|gemini)\.md$)/i;

const PLUGIN_ONLY = /\$\{(?:CLAUDE_PLUGIN_DATA|user_config\.\w+)\}/;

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
  carrier: Carrier;
  mode: Mode;
  packName: string;
  absolute(path: string): string;
}

export async function carrierOf(client: Client): Promise<Carrier> {
  return (await client.carrier?.()) ?? portableCarrier(client);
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

function carryContent(
  { files }: Collection,
  part: CollectionPart,
  carrier: Carrier,
  context: CarryContext,
): CarriedPart {
  if (!("prompt" in part)) {
    const carried = carrySettings(part, carrier, context);
    const [settings, lost] = [carried.flatMap((one) => one.settings ?? []), carried.flatMap((one) => one.lost ?? [])];
    return { files: [], settings, lost, folders: [] };
  }
  const located = (text: string): string => text.replace(PLUGIN_ROOT, () => context.pluginRoot ?? "");
  const prompt = { ...part.prompt, text: located(part.prompt.text), body: located(part.prompt.body) };
  if (part.kind !== "skills") {
    const { files = [], lost = [] } = part.kind === "agents" ? carrier.agent(prompt) : carrier.command(prompt);
    return { files, settings: [], lost, folders: [] };
  }
  const folder = `${carrier.skillsFolder}/${part.name}/`;
  const source = posix.dirname(part.path);
  const assets = part.assets.map((asset) =>
    copy(folder + asset, files.files.get(posix.join(source, asset)) as PackFile),
  );
  const { files: extra = [], lost = [] } = carrier.skill(prompt);
  const added = extra.filter(({ path }) => !assets.some((asset) => asset.path === path));
  return {
    files: [{ path: `${folder}SKILL.md`, text: prompt.text }, ...assets, ...added],
    settings: [],
    lost,
    folders: [folder],
  };
}

export function carryPart(collection: Collection, part: CollectionPart, destination: Destination): CarriedPart {
  const variable = PLUGIN_ONLY.exec(textOf(part))?.[0];
  const lost = variable ? [`${variable}, which only an installed plugin has`] : [];
  // A hook or a server would fail each time it starts. A prompt may be of use all the same.
  if (variable && !("prompt" in part)) return { files: [], settings: [], folders: [], lost };
  const carried = carryWithScripts(collection, part, destination);
  return { ...carried, lost: [...carried.lost, ...lost] };
}

function carryWithScripts(collection: Collection, part: CollectionPart, destination: Destination): CarriedPart {
  const { carrier, mode } = destination;
  if (!usesPluginRoot(part)) return carryContent(collection, part, carrier, { mode });
  const folder = pluginFolder(destination, part.root);
  const pluginRoot = mode === "global" ? destination.absolute(folder) : folder;
  const carried = carryContent(collection, part, carrier, { mode, pluginRoot });
  if (carried.files.length + carried.settings.length === 0) return carried;
  const scripts = pluginFiles(collection, part.root).map((path) =>
    copy(posix.join(folder, path.slice(part.root.length)), collection.files.files.get(path) as PackFile),
  );
  return { ...carried, files: [...carried.files, ...scripts], folders: [...carried.folders, `${folder}/`] };
}

/** The licence files in one folder of the collection. */
export function carryLicences({ files }: Collection, root: string, destination: Destination): CarriedFile[] {
  return files.names(root).flatMap((name) => {
    const file = files.files.get(posix.join(root, name));
    return file && isLicence(name) ? [copy(`${pluginFolder(destination, root)}/${name}`, file)] : [];
  });
}
