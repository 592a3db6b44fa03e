import { lstatSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { restoreCopy } from "../../src/engine/workspace/dependencies/copies.ts";
import { saveEntry } from "../../src/engine/workspace/dependencies/store.ts";
import { enter } from "../agents/support.ts";
import { folder } from "../support/sandbox.ts";

/** A checkout with its copy of a stored install. */
async function installed() {
  const tree = folder({
    "deps/a/lib/index.js": "a",
    "deps/b/lib/index.js": "b",
    "deps/b/lib/deep/x": "x",
    "deps/top": "",
  });
  tree.write({ "deps/bin": `run ${tree.path}/deps/a` }).link("deps/link", tree.join("deps/b"));
  const original = tree.tree();
  enter(tree);
  const entry = await saveEntry({ key: "k", paths: ["deps"], installedIn: tree.path, rebuilds: [] });
  const restore = (it = tree) => restoreCopy({ path: it.path, folder: `${it.path}/..` }, entry);
  await restore();
  return { tree, original, restore };
}

const DAMAGE = [
  "echo z >deps/a/lib/index.js; touch -r deps/b/lib/index.js deps/a/lib/index.js",
  "mv deps/a deps/t; mv deps/b deps/a; mv deps/t deps/b",
  "mv deps/a/lib deps/t; mv deps/b/lib deps/a/lib; mv deps/t deps/b/lib",
  "rm deps/b/lib/deep/x",
  "rm -r deps/a; touch deps/a",
  "rm deps/top; mkdir -p deps/top/x",
  "mkdir -p deps/b/lib/.cache/x",
  "chmod 700 deps/b/lib deps/top",
  "rm deps/link; ln -s a deps/link",
  "rm -r deps/b; ln -s a deps/b",
  "mv deps moved; ln -s moved deps",
  "rm -r deps",
];

test("whatever is done to a copy of the dependencies is put right", async () => {
  const { tree, original, restore } = await installed();
  const scripts = fc.array(fc.constantFrom(...DAMAGE), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(scripts, async (steps) => {
    tree.run("sh", ["-c", steps.join("; ")]);
    await restore();
    tree.run("rm", ["-rf", "moved"]);
    expect(tree.tree()).toEqual(original);
  });
  await fc.assert(property, { seed: 1, numRuns: 40, examples: DAMAGE.map((step) => [[step]]) });
});

test("a cache that a tool adds deep inside is removed without copying anything again", async () => {
  const { tree, restore } = await installed();
  const { ctimeMs } = lstatSync(tree.join("deps/b/lib/index.js"));
  tree.write({ "deps/b/lib/cache": "", "deps/.cache/x": "" });
  await restore();
  expect(tree.find(/cache/)).toEqual([]);
  expect(lstatSync(tree.join("deps/b/lib/index.js")).ctimeMs).toBe(ctimeMs);
});

test("a copy in another checkout names that checkout", async () => {
  const { tree, restore } = await installed();
  const other = tree.at("../other/tree");
  await restore(other);
  expect(other.read("deps/bin")).toBe(`run ${other.path}/deps/a`);
  expect(other.tree()["deps/link"]).toBe(`-> ${other.path}/deps/b`);
});
