// A new checkout starts with a copy of the build output of the starting commit, so it compiles no dependency again.
import { existsSync, mkdtempSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { ignoring } from "../../platform/errors.ts";
import type { Checkout } from "./checkout.ts";
import { copyInto, removeLarge } from "./files.ts";

/** In a pool's folder. */
export const COMPILED_FOLDER = "compiled";

async function copyEach(paths: string[], from: string, to: string): Promise<void> {
  for (const path of paths.filter((it) => existsSync(join(from, it))))
    await copyInto(dirname(join(to, path)), [join(from, path)]);
}

/** Saves `paths` of a checkout that has just built the starting commit. */
export async function saveCompiled(checkout: Checkout, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const saved = join(dirname(checkout.folder), COMPILED_FOLDER);
  const draft = mkdtempSync(join(checkout.folder, "compiled-"));
  try {
    await Promise.all([copyEach(paths, checkout.path, draft), removeLarge([saved])]);
    ignoring(["ENOTEMPTY", "EEXIST"], () => renameSync(draft, saved));
  } finally {
    await removeLarge([draft]);
  }
}

/** Only for a checkout whose files were all just written. They are newer than the copy, so they are compiled anew. */
export async function copyCompiled(checkout: Checkout, paths: string[]): Promise<void> {
  // Another run may replace the saved copy halfway through ours.
  await copyEach(paths, join(dirname(checkout.folder), COMPILED_FOLDER), checkout.path).catch(() =>
    removeLarge(paths.map((path) => join(checkout.path, path))),
  );
}
