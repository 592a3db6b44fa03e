import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Exit, errorCode, errorMessage, UserError } from "../../../platform/errors.ts";
import { type DownloadOptions, download } from "./download.ts";
import { archiveName, MANIFEST, parseManifest, type ReleaseManifest } from "./manifest.ts";

/** A release is a folder or URL that holds a manifest and archives. */
export interface Source {
  kind: "release" | "binary";
  /** A path, or an address without the password or token that it may hold: this is what gets printed. */
  location: string;
  url?: URL;
}

const MAX_MANIFEST_BYTES = 1e6;
const MAX_BINARY_BYTES = 500e6;
/** The address that people have to hand is the installer's. */
const RELEASE_FILE = /(?<=^|\/)(manifest\.json|install\.sh)$/;

export const NAME_A_SOURCE = "Name a release URL, a release folder or a domestique binary with --source.";

export function sourceError(cause: string, fix: string): UserError {
  return new UserError(`${cause}. Nothing was changed. ${fix}`, Exit.source);
}

export function locateSource(given: string): Source {
  if (/^https?:\/\//i.test(given)) {
    if (!URL.canParse(given)) throw sourceError("The source is not a valid URL", NAME_A_SOURCE);
    const url = new URL(given);
    url.pathname = url.pathname.replace(RELEASE_FILE, "").replace(/\/*$/, "/");
    return { kind: "release", location: url.origin + url.pathname.slice(0, -1), url };
  }
  const path = given.startsWith("file://") ? attempt(() => fileURLToPath(given), given) : given;
  const location = resolve(path.replace(RELEASE_FILE, ""));
  const found = attempt(() => statSync(location), location);
  return { kind: found.isFile() ? "binary" : "release", location };
}

export async function readManifest(release: Source): Promise<ReleaseManifest> {
  const manifest = parseManifest(await readReleaseFile(release, MANIFEST, { maxBytes: MAX_MANIFEST_BYTES }));
  if (manifest) return manifest;
  throw sourceError(`${release.location}/${MANIFEST} is not a domestique manifest`, NAME_A_SOURCE);
}

/** Fetches a release's binary, and unpacks it only once its sum is right. */
export async function fetchBinary(
  release: Source,
  manifest: ReleaseManifest,
  target: string,
  progress: boolean,
): Promise<Buffer> {
  const name = archiveName(target);
  const where = `${release.location}/${name}`;
  if (!manifest.sha256[name]) throw sourceError(`${release.location} has no binary for ${target}`, NAME_A_SOURCE);
  const archive = await readReleaseFile(release, name, { maxBytes: MAX_BINARY_BYTES, progress });
  const [{ createHash }, { gunzipSync }] = await Promise.all([import("node:crypto"), import("node:zlib")]);
  if (createHash("sha256").update(archive).digest("hex") !== manifest.sha256[name]) {
    throw sourceError(`${where} does not match its SHA-256 sum`, "Run this again; if it persists, tell its publisher.");
  }
  return attempt(() => gunzipSync(archive, { maxOutputLength: MAX_BINARY_BYTES }), where);
}

export function readLocalBinary({ location }: Source): Buffer {
  return readLocal(location, MAX_BINARY_BYTES);
}

async function readReleaseFile({ location, url }: Source, name: string, options: DownloadOptions): Promise<Buffer> {
  const where = `${location}/${name}`;
  if (!url) return readLocal(where, options.maxBytes);
  const address = new URL(url);
  address.pathname += name;
  return download(address, options).catch((error: unknown) => {
    if (error instanceof UserError) throw error;
    throw sourceError(`Could not fetch ${where}: ${reason(error)}`, "Check the address and the connection.");
  });
}

function readLocal(path: string, maxBytes: number): Buffer {
  return attempt(() => {
    if (statSync(path).size > maxBytes) throw new Error(`it is over ${maxBytes / 1e6} MB`);
    return readFileSync(path);
  }, path);
}

export function attempt<Result>(read: () => Result, what: string): Result {
  try {
    return read();
  } catch (error) {
    throw sourceError(`Could not read ${what}: ${reason(error)}`, NAME_A_SOURCE);
  }
}

function reason(error: unknown): string {
  // What follows the first sentence of a network error is advice for programmers.
  return errorCode(error) === "ENOENT" ? "it does not exist" : errorMessage(error).replace(/\.( [A-Z].*)?$/, "");
}
