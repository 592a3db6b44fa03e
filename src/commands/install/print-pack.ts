// `domestique print`: shows what a pack would install, before anything is installed.
import { type Client, MODES, type Mode } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { parseSelector } from "../../clients/selector.ts";
import { findRepository } from "../../git/repository.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { carrierOf, carryPart } from "../../packs/collection/carry.ts";
import { statedIdentity } from "../../packs/collection/layout.ts";
import { composePacks } from "../../packs/compose.ts";
import { actingParts, allParts, checkMandatory, collectionOf, describeActions } from "../../packs/contents.ts";
import type { Pack } from "../../packs/pack.ts";
import { isChosen, isSelected, type PartName, partId, withChosenParts } from "../../packs/parts.ts";
import type { PackRef } from "../../packs/ref.ts";
import { fill, renderPack } from "../../packs/render.ts";
import { PackRequest } from "../../packs/request.ts";
import { columns, palette, print, printable, printJson } from "../../platform/output.ts";
import { layersOf, routeIn } from "../../project/routes/table.ts";
import { readInstall } from "../../state/installed.ts";
import { selectionOf } from "./packs.ts";

export interface PrintOptions {
  platform?: string;
  guest?: boolean;
  list?: boolean;
  json?: boolean;
}

const SUMMARY_LENGTH = 72;

interface ListedPart extends PartName {
  part: string;
  description: string;
  dropped: boolean;
  mandatory: boolean;
  /** What it does by itself, for which it needs consent. */
  actions: string[];
}

function listParts(pack: Pack, ref: PackRef): ListedPart[] {
  const acting = new Map(actingParts(pack).map((part) => [partId(part), part.actions]));
  const descriptions = new Map<string, string | undefined>([
    ...pack.roles.map(({ name, description }) => [`roles/${name}`, description] as const),
    ...pack.amendments.map(
      ({ name, replaces }) => [`roles/${name}`, `${replaces ? "Replaces" : "Adds to"} ${name}`] as const,
    ),
    ...pack.workflows.map(({ name, description }) => [`workflows/${name}`, description] as const),
    ...(collectionOf(pack)?.parts ?? []).map(
      (part) => [partId(part), "prompt" in part ? part.prompt.description : ""] as const,
    ),
  ]);
  return allParts(pack).map(({ kind, name, plugin }) => {
    const part = partId({ kind, name });
    const [dropped, mandatory] = [
      !isChosen({ kind, name, plugin }, ref),
      isSelected({ kind, name, plugin }, pack.mandatory),
    ];
    return {
      part,
      kind,
      name,
      plugin,
      description: descriptions.get(part) ?? "",
      dropped,
      mandatory,
      actions: acting.get(part) ?? [],
    };
  });
}

function partLines(parts: ListedPart[]): string[] {
  const hasPlugins = new Set(parts.flatMap(({ plugin }) => plugin ?? [])).size > 1;
  const rows = parts.map(({ part, plugin = "", description, dropped, mandatory, actions }) => {
    const marks = [dropped && "[dropped]", mandatory && "[mandatory]", actions.length > 0 && "[needs consent]"];
    const line = description.replace(/\s+/g, " ");
    const summary = line.length > SUMMARY_LENGTH ? `${line.slice(0, SUMMARY_LENGTH - 1)}…` : line;
    return [`  ${part}`, ...(hasPlugins ? [plugin] : []), [...marks, summary].filter(Boolean).join(" ")];
  });
  const actions = describeActions(parts);
  return [...columns(rows), ...(actions.length > 0 ? ["", "What acts by itself:", ...actions] : [])];
}

/** The texts that the chosen parts of a pack give one client, each with its place. */
async function textsFor(
  whole: Pack,
  ref: PackRef,
  client: Client,
  mode: Mode,
): Promise<{ path: string; text: string }[]> {
  const [pack = whole] = composePacks([withChosenParts(whole, ref)]);
  const layers = layersOf(client.id, {}, false, pack.routes[client.id]);
  const blocks = {
    policy: pack.policy,
    contract: pack.texts.contract,
    [`${client.id} conduct`]: pack.texts[client.id],
  };
  const collection = collectionOf(pack);
  const destination = {
    client,
    carrier: await carrierOf(client),
    mode,
    packName: pack.name,
    absolute: (path: string) => `~/${path}`,
  };
  const carried = collection?.parts
    .filter((part) => isChosen(part, ref))
    .map((part) => carryPart(collection, part, destination));
  return [
    ...Object.entries(blocks).flatMap(([block, text]) =>
      text ? [{ path: `${block} block`, text: fill(text, client, mode) }] : [],
    ),
    ...pack.amendments.map(({ name, body }) => ({ path: `${name} role`, text: fill(body, client, mode) })),
    ...renderPack(pack, client, mode, (role) => routeIn(layers, role.name)),
    ...(carried ?? []).flatMap(({ files, settings }) => [
      ...files.map((file) => ({ path: file.path, text: file.bytes === undefined ? file.text : "(binary)\n" })),
      ...settings.map(({ path, at, value }) => ({
        path: `${path} ${at.join(".")}`,
        text: `${JSON.stringify(value, null, 2)}\n`,
      })),
    ]),
  ];
}

async function printCatalog({ json }: PrintOptions): Promise<void> {
  const packs = (await builtInPacks()).map(({ name, description }) => ({ name, description }));
  if (json) printJson({ packs });
  else print(columns(packs.map(({ name, description }) => [name, description])).join("\n"));
}

export async function printPack(typed: string | undefined, options: PrintOptions): Promise<void> {
  if (typed === undefined) return printCatalog(options);
  const root = process.cwd();
  const installed = selectionOf(readInstall(root, findRepository(root)));
  // A preview commits nothing, so a folder pack may lie anywhere, as a guest's may.
  const request = await new PackRequest(installed, root, "guest").resolve({ with: [typed] });
  const name = request.changes.with[0] as string;
  const pack = await request.load(name);
  checkMandatory(pack);
  const collection = collectionOf(pack);
  const description = pack.description || (collection && statedIdentity(collection.files).description);
  const heading = description ? `${pack.name}: ${description}` : pack.name;
  const omitted = collection?.omitted ?? [];
  const { selector } = request.picked[0] ?? {};

  // A collection can be megabytes of text, so it is listed unless a part is named.
  const isCollection = (collection?.parts.length ?? 0) > 0;
  if (options.list || options.json || (isCollection && !selector)) {
    const parts = listParts(pack, request.refOf(name)).filter((part) => !selector || isSelected(part, [selector]));
    if (options.json) return printJson({ name: pack.name, description, git: pack.origin?.ref.git, parts, omitted });
    const notes = omitted.length > 0 ? ["", "Not carried as it is:", ...omitted.map((line) => `  ${line}`)] : [];
    return print(printable([heading, "", ...partLines(parts), ...notes].join("\n")));
  }

  const ref = selector ? { pack: name, without: ["*"], with: [selector] } : { pack: name };
  const mode = options.guest ? "guest" : (MODES.find((candidate) => !pack.unavailable[candidate]) ?? "normal");
  const { bold } = await palette();
  const shown = new Set<string>();
  for (const id of parseSelector(options.platform ?? "both"))
    for (const { path, text } of await textsFor(pack, ref, CLIENTS[id], mode))
      shown.add(`${bold(`==> ${path} <==`)}\n${printable(text.replaceAll("\r\n", "\n"))}`);
  print([`${printable(heading)}\n`, ...shown].join("\n").trimEnd());
}
