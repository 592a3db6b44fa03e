// The manifest of state formats 3 and 4: one fact on each line, as `KIND JSON CHECKSUM`.
//
// Lines stand alone, so git can merge two branches' manifests as the union of their lines. The snapshots have a
// copy of each line, which mends a line that a repo-wide replace has changed.

import type { Address, FileTraits } from "../clients/entry.ts";
import { type ClientId, isClientId } from "../clients/index.ts";
import { isNewer, STATE_FORMAT } from "../platform/version.ts";
import { type Bytes, decode, encode } from "../text/bytes.ts";
import { digest } from "../text/digest.ts";
import { parseJson } from "../text/json.ts";
import { BLOCK_NAMES } from "../text/markers.ts";

/** The first format whose manifest has these lines. Format 4 changed only the snapshots. */
export const FIRST_LINE_FORMAT = 3;

/** What the user chose for a client. */
export interface Choices {
  /** The release that last changed what is installed. */
  version: string;
  guest: boolean;
  /** The clients that are installed together with this one, itself included. */
  clients: ClientId[];
  /** Names, `./folders` and git URLs. */
  packs: string[];
  /** Pinned commits and dropped parts. They are stored as `packs/` gives them, and are checked there. */
  packRefs: unknown[];
  /** The tracker whose folder this install created. */
  tracker?: string;
  /** The tracker that a team's prompts speak of. It is recorded, since its folder may not be in every clone. */
  plansIn?: string;
}

/** An installed entry. Its texts are named by their digests in the snapshots file. */
export interface EntryLine extends FileTraits {
  address: Address;
  base: string;
  binary?: true;
  exact?: string;
  crlf?: true;
  adopted?: true;
  unproven?: true;
  conflict?: { ours: string; theirs: string };
}

/** A guest's file as it last was, if it held anything of the user's. */
export interface CopyLine {
  path: string;
  content: string;
  inherited?: true;
  rescued?: true;
}

export interface Manifest extends Choices {
  entries: EntryLine[];
  /** The files that hold a block or entries of ours, with what it takes to restore them. */
  hosts: { path: string; traits: string[] }[];
  /** Folders that were there, empty, before us. */
  keptFolders: string[];
  copies: CopyLine[];
  /** A guest's routes: the clone's, or those last written to one work tree. */
  routes?: string;
  /** This work tree has left a guest install that others still use. */
  optedOut?: boolean;
}

export function emptyManifest(): Manifest {
  const lists = { clients: [], packs: [], packRefs: [], entries: [], hosts: [], keptFolders: [], copies: [] };
  return { version: "0", guest: false, ...lists };
}

/** The format numbers that a manifest names. After a merge there can be two. */
export function formatsOf(bytes: Bytes): number[] {
  return [...bytes.matchAll(/^\W*snapshot_format *= *(\d+)/gim)].map(([, number]) => Number(number));
}

const LINE = /^(?:\xef\xbb\xbf)?[ \t]*(\S+ [^\r\n]*) ([0-9a-f]{16})[ \t]*$/gm;
const isText = (value: unknown): value is string => typeof value === "string";

/** State can come from a stranger's repo, so a path has to stay inside the install. */
function isPlainPath(value: unknown): value is string {
  return isText(value) && !/^$|^\/|\0|\/\/|\/$|(?:^|\/)(?:\.\.?|\.git)(?:\/|$)/i.test(value);
}

function addressIn(kind: string, { path, name }: Record<string, unknown>): Address | undefined {
  if (!isPlainPath(path)) return undefined;
  if (kind === "file" || kind === "json") return { kind, path };
  const block = BLOCK_NAMES.find((known) => known === name);
  return kind === "block" && block ? { kind, path, name: block } : undefined;
}

const FLAGS = ["binary", "crlf", "executable", "mandatory", "adopted", "unproven"] as const;

/** It has only the fields that are set, since there can be tens of thousands. */
function entryIn(kind: string, fields: Record<string, unknown>): EntryLine | undefined {
  const { base, part, exact, ours, theirs } = fields;
  const address = addressIn(kind, fields);
  if (!address || !isText(base)) return undefined;
  const entry: EntryLine = { address, base };
  if (isText(part)) entry.part = part;
  if (isText(exact)) entry.exact = exact;
  if (isText(ours) && isText(theirs)) entry.conflict = { ours, theirs };
  for (const flag of FLAGS) if (fields[flag] === true) entry[flag] = true;
  return entry;
}

function addText(manifest: Manifest, kind: string, text: string): void {
  if (kind === "version" && isNewer(text, manifest.version)) manifest.version = text;
  else if (kind === "mode") manifest[text === "guest" ? "guest" : "optedOut"] = true;
  else if (kind === "client" && isClientId(text)) manifest.clients.push(text);
  else if (kind === "pack") manifest.packs.push(text);
  else if (kind === "tracker") manifest.tracker = text;
  else if (kind === "plans") manifest.plansIn = text;
  else if (kind === "folder") manifest.keptFolders.push(text);
  else if (kind === "routes") manifest.routes = text;
}

function addObject(manifest: Manifest, kind: string, fields: Record<string, unknown>): void {
  const { path, traits, content, inherited, rescued } = fields;
  if (kind === "ref") manifest.packRefs.push(fields);
  else if (kind === "host" && isPlainPath(path) && Array.isArray(traits))
    manifest.hosts.push({ path, traits: traits.filter(isText) });
  else if (kind === "copy" && isPlainPath(path) && isText(content))
    manifest.copies.push({
      path,
      content,
      inherited: inherited === true || undefined,
      rescued: rescued === true || undefined,
    });
  else {
    const entry = entryIn(kind, fields);
    if (entry) manifest.entries.push(entry);
  }
}

/**
 * Reads every line that it knows, and passes over the rest, such as git's conflict markers. `copyOf` looks in the
 * snapshots file, and is called only for a line that fails its checksum. Undefined if there is no such line at all.
 */
export function readManifest(bytes: Bytes, copyOf: (checksum: string) => Bytes | undefined): Manifest | undefined {
  const lines = new Set<Bytes>();
  for (const [, line = "", checksum = ""] of bytes.matchAll(LINE))
    lines.add(digest(line) === checksum ? line : (copyOf(checksum) ?? line));
  if (lines.size === 0) return undefined;

  const manifest = emptyManifest();
  for (const line of lines) {
    const kind = line.slice(0, line.indexOf(" "));
    const json = line.slice(kind.length);
    const value = parseJson(/[\x80-\xff]/.test(json) ? decode(json) : json);
    if (isText(value)) addText(manifest, kind, value);
    else if (typeof value === "object" && value !== null) addObject(manifest, kind, value as Record<string, unknown>);
  }
  return manifest;
}

/** An entry's line, with its fields in one order. */
function entryLine(entry: EntryLine): Bytes {
  const { address, base, part, binary, exact, crlf, executable, mandatory, adopted, unproven, conflict } = entry;
  const { kind, path } = address;
  const name = kind === "block" ? address.name : undefined;
  const { ours, theirs } = conflict ?? {};
  const fields = {
    path,
    name,
    part,
    binary,
    exact,
    crlf,
    executable,
    mandatory,
    adopted,
    unproven,
    base,
    ours,
    theirs,
  };
  return encode(`${kind} ${JSON.stringify(fields)}`);
}

/** The manifest's lines, without their checksums. Their order depends on nothing but their content. */
export function manifestLines(manifest: Manifest): Bytes[] {
  const lines = (kind: string, values: unknown[]): Bytes[] =>
    values.flatMap((value) => (value === undefined ? [] : [encode(`${kind} ${JSON.stringify(value)}`)])).sort();
  return [
    ...lines("version", [manifest.version]),
    ...lines("mode", [manifest.guest ? "guest" : manifest.optedOut ? "opted-out" : undefined]),
    ...lines("client", manifest.clients),
    ...lines("pack", manifest.packs),
    ...lines("ref", manifest.packRefs),
    ...lines("tracker", [manifest.tracker]),
    ...lines("plans", [manifest.plansIn]),
    ...lines("routes", [manifest.routes]),
    ...manifest.entries.map(entryLine).sort(),
    ...lines("host", manifest.hosts),
    ...lines("folder", manifest.keptFolders),
    ...lines("copy", manifest.copies),
  ];
}

/**
 * The first line makes older releases refuse to change this state. The hooks of 1.0.0 do not read it, and check
 * nothing unless the second line names their pack.
 */
export function formatManifest(lines: Bytes[]): Bytes {
  const packs = lines.flatMap((line) => /^pack "([\w-]+)"$/.exec(line)?.[1] ?? []);
  const heading = `snapshot_format=${STATE_FORMAT}\npacks=${packs.join()}\n# Written by domestique. Commit it, and do not edit it.\n`;
  return heading + lines.map((line) => `${line} ${digest(line)}\n`).join("");
}
