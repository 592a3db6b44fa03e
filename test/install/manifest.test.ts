// The manifest's reader, on what merges, editors and strangers make of that file.
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatManifest, manifestLines } from "../../src/state/manifest.ts";
import { formatSnapshots, Snapshots } from "../../src/state/snapshots.ts";
import { StoredText } from "../../src/state/state.ts";
import { readStored } from "../../src/state/stored.ts";
import { linesOfState, snapshotsOfState } from "../../src/state/write.ts";
import { digest } from "../../src/text/digest.ts";

const holds = (property) => fc.assert(property, { seed: 1, numRuns: 200 });
const read = (files) => readStored((name) => files[name], "claude");
const linesOf = (files) => manifestLines(read(files).manifest);

const unit = fc.constantFrom(...'ab"\\ \n\r\té🚲\u2028', "0123456789abcdef", "snapshot_format=9");
const name = fc.string({ unit, minLength: 1 });
const names = fc.uniqueArray(name, { minLength: 1, maxLength: 4 });

function written(packs, paths) {
  const entries = paths.map((path) => [path, { address: { kind: "file", path }, base: StoredText.of("Text.\n") }]);
  const state = { version: "2.0.0", packs, entries: new Map(entries) };
  const lines = linesOfState(state);
  const snapshots = formatSnapshots(snapshotsOfState(state, lines, []), new Snapshots(() => undefined));
  return { ...Object.fromEntries(snapshots), manifest: formatManifest(lines) };
}

test("any names are read back as they were written, with either line ending", () =>
  holds(
    fc.property(names, names, fc.constantFrom("\n", "\r\n"), (packs, paths, ending) => {
      const stored = read({ manifest: written(packs, paths).manifest.replaceAll("\n", ending) });
      expect(stored.format).toBe(4);
      expect(stored.manifest.packs.sort()).toEqual(packs.sort());
      expect(stored.paths.sort()).toEqual(paths.sort());
    }),
  ));

test("two branches' manifests between conflict markers read as their union", () =>
  holds(
    fc.property(names, names, (ours, theirs) => {
      const [first, second] = [ours, theirs].map((packs) => written(packs, []).manifest);
      const manifest = `${"<".repeat(7)} a\n${first}=======\n${second}${">".repeat(7)} b\n`;
      expect(read({ manifest }).manifest.packs.sort()).toEqual([...new Set([...ours, ...theirs])].sort());
    }),
  ));

test("a replace in the manifest's values changes nothing that is read", () =>
  holds(
    fc.property(names, names, (packs, paths) => {
      const files = written(packs, paths);
      const manifest = files.manifest.replace(/".*"/g, (values) => values.replaceAll("a", "other"));
      expect(linesOf({ ...files, manifest })).toEqual(linesOf(files));
    }),
  ));

test("no line, whatever it holds, names a path outside the install or in git's directory", () => {
  const path = fc
    .array(fc.constantFrom("", ".", "..", ".git", ".GIT", "a"), { minLength: 1 })
    .map((all) => all.join("/"));
  const value = fc.oneof(
    fc.jsonValue(),
    fc.record({ path, base: fc.constant(digest("")), name: fc.constant("policy") }),
  );
  const kind = fc.constantFrom("file", "block", "json", "host", "copy", "ref", "version", "client", "pack", "other");
  holds(
    fc.property(fc.array(fc.tuple(kind, value), { minLength: 1 }), (lines) => {
      const manifest = formatManifest(lines.map(([word, json]) => `${word} ${JSON.stringify(json)}`));
      for (const found of read({ manifest }).paths) expect(found).toMatch(/^a(?:\/a)*$/);
    }),
  );
});
