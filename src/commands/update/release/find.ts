import { isTerminal, print } from "../../../platform/output.ts";
import { isNewer, VERSION } from "../../../platform/version.ts";
import { sameBytes } from "./same-bytes.ts";
import {
  attempt,
  fetchBinary,
  locateSource,
  NAME_A_SOURCE,
  readLocalBinary,
  readManifest,
  sourceError,
} from "./source.ts";
import { STAMP } from "./stamp.ts";

/** A binary that may replace the running one. */
export interface NewerBinary {
  origin: string;
  /** The version that its manifest promises. A local binary has to be asked. */
  version?: string;
  read: () => Buffer | Promise<Buffer>;
}

/** Looks at the source without downloading a binary. Where it offers nothing new, says so. */
export async function findCandidate(options: { source?: string; quiet?: boolean }): Promise<NewerBinary | undefined> {
  const none = (note: string): undefined => void (options.quiet || print(note));
  const { target, releaseUrl } = STAMP;
  if (!target || process.execPath.includes("/node_modules/")) {
    return none(`domestique ${VERSION} belongs to npm, and stays as it is. Install a newer one with npm.`);
  }

  const given = options.source ?? (process.env.DOMESTIQUE_UPDATE_SOURCE || releaseUrl);
  if (options.source === "") throw sourceError("--source is empty", NAME_A_SOURCE);
  if (!given) {
    return none(`domestique ${VERSION} was built from a checkout. For a newer one, pull there and run ./install.sh.`);
  }
  const source = locateSource(given);
  const origin = source.location;
  const current = `domestique ${VERSION} is current (source: ${origin}).`;
  if (source.kind === "binary") {
    return attempt(() => sameBytes(origin, process.execPath), origin)
      ? none(current)
      : { origin, read: () => readLocalBinary(source) };
  }

  const manifest = await readManifest(source);
  if (!isNewer(manifest.version, VERSION)) return none(current);
  const progress = !options.quiet && process.env.TERM !== "dumb" && (await isTerminal(2));
  return { origin, version: manifest.version, read: () => fetchBinary(source, manifest, target, progress) };
}
