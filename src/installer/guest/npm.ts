// npm does not read git's exclude file, so it would publish a guest's files. It does read an `.npmignore` in any folder.
// None goes at the top, or beside a `.gitignore`, since npm would then stop reading that one.

import type { View } from "../../state/view.ts";
import { decode, encode } from "../../text/bytes.ts";
import { withHashBlock } from "../../text/hash-block.ts";
import { parseJson } from "../../text/json.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import { literalPattern } from "../../text/quoting.ts";
import type { Draft } from "../plan/draft.ts";
import type { ExcludeSpec } from "./exclude.ts";
import { SIDE_FILE } from "./hidden-paths.ts";

const IGNORE_FILE = ".npmignore";

function publishedPackage(view: View): { files?: unknown } | undefined {
  const manifest = Object(parseJson(decode(view.stat("package.json").bytes ?? "").trim()));
  return manifest.name && manifest.version && !manifest.private ? manifest : undefined;
}

/** Whether npm would publish a new file at this path, whatever we add to the folders. */
export function isAlwaysPublished(view: View, path: string): boolean {
  const manifest = path.includes("/") ? undefined : publishedPackage(view);
  return manifest !== undefined && manifest.files === undefined;
}

/** The ignore file nearest to the top that can list a path. */
function ignoreFileFor(view: View, path: string): string | undefined {
  const isFree = (folder: string): boolean => {
    const { bytes, isLink, refusal } = view.stat(folder + IGNORE_FILE);
    if (bytes !== undefined) return !isLink && !view.isTracked(folder + IGNORE_FILE);
    return !refusal && view.stat(`${folder}.gitignore`).bytes === undefined;
  };
  const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
  const folder = folders.find((found) => !/[*?]/.test(found) && isFree(found));
  return folder && folder + IGNORE_FILE;
}

/** Keeps from npm what `spec` keeps from git. `hiddenBefore` has our earlier ignore files. Returns those to hide now. */
export function planNpmIgnores(draft: Draft, spec: ExcludeSpec, hiddenBefore: string[]): string[] {
  const { view } = draft;
  const bodies = new Map(hiddenBefore.filter((path) => path.endsWith(`/${IGNORE_FILE}`)).map((path) => [path, ""]));
  const wanted = spec.required && publishedPackage(view);
  // A tracker has to make its own folder. The star takes in a file's backups.
  const paths = spec.paths.filter((path) => !/^[^/]*\/$/.test(path) && !SIDE_FILE.test(path));
  const patterns = [...paths.map((path) => `${literalPattern(path)}*`), ...spec.globs];
  for (const pattern of wanted ? new Set(patterns.sort()) : []) {
    const file = ignoreFileFor(view, pattern);
    if (!file) continue;
    const inner = pattern.slice(file.length - IGNORE_FILE.length) || "*";
    bodies.set(file, `${bodies.get(file) ?? ""}/${inner}\n`);
  }
  return [...bodies].flatMap(([path, body]) => {
    const before = draft.read(path);
    const { block, problem } = scan(before ?? "", HASH_MARKERS);
    if (problem || view.isTracked(path)) return [];
    const after = withHashBlock(before, block, encode(body));
    if (after !== before) {
      draft.write(path, after);
      const action = after === undefined ? "removed" : before === undefined ? "created" : "updated";
      draft.changes.push({ path, action, note: "keeps a guest's files from npm", local: true });
    }
    return after?.includes("domestique created") ? path : [];
  });
}
