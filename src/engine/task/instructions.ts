// The instruction files, such as a package's AGENTS.md, that apply to the paths of a task. A client loads only those
// above the folder that it starts in.
import { lstatSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ALL_CLIENTS } from "../../clients/index.ts";
import type { Repository } from "../../git/repository.ts";
import { gitAsync, nulSeparated } from "../../git/run.ts";
import { isWithin } from "../../platform/files.ts";
import { withoutBlocks } from "../../text/markers.ts";

const NAMES = [...new Set(ALL_CLIENTS.flatMap((client) => client.blockFiles("normal")))].filter(
  (path) => !path.includes("/"),
);
const MAX_CHARACTERS = 64_000;
const MAX_NAMED_FILES = 30;

const listings = new WeakMap<Repository, Promise<string[]>>();

function instructionFiles(repo: Repository): Promise<string[]> {
  const patterns = NAMES.map((name) => `:(glob)**/${name}`);
  const listing = listings.get(repo) ?? gitAsync(repo.top, ["ls-files", "-z", "--", ...patterns]).then(nulSeparated);
  listings.set(repo, listing);
  return listing;
}

/** A link is not followed: it repeats a file beside it, or leads out of the repository. */
function readInstructions(path: string): string {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return "";
  // Our own blocks are for the session that orchestrates.
  const text = withoutBlocks(new TextDecoder().decode(readFileSync(path)).replace(/\r\n?/g, "\n")).trim();
  return NAMES.some((name) => text === `@${name}`) ? "" : text;
}

/**
 * The files above `paths`, in full and outermost first, as the user's checkout has them. Those that `mayReach` are
 * only named. The top's own are left out unless `withTop`.
 */
export async function instructionsFor(
  repo: Repository,
  paths: string[],
  { withTop = false, mayReach = (_: string): boolean => false },
): Promise<{ texts: string; others: string[] }> {
  const texts = new Map<string, string>();
  const others: string[] = [];
  let room = MAX_CHARACTERS;
  for (const file of (await instructionFiles(repo)).toSorted((a, b) => a.split("/").length - b.split("/").length)) {
    const folder = posix.dirname(file);
    if (folder === "." && !withTop) continue;
    const isAbove = folder === "." || paths.some((path) => isWithin(posix.normalize(path), folder));
    const text = isAbove ? readInstructions(join(repo.top, file)) : "";
    if (text.length > room || (!isAbove && mayReach(file))) others.push(file);
    else if (text && !texts.has(text)) {
      texts.set(text, `<instructions file=${JSON.stringify(file)}>\n${text}\n</instructions>`);
      room -= text.length;
    }
  }
  return { texts: [...texts.values()].join("\n\n"), others: others.slice(0, MAX_NAMED_FILES) };
}
