import { lstatSync, readdirSync } from "node:fs";
import { fileIn, stampOf } from "./files.ts";

interface Listing {
  changedAt: number;
  folders: string[];
  notable: string[];
}

/** A folder that changed this recently may change again and keep its time. */
const CLOCK_TICK_MS = 20;
const OWNER_RIGHTS = 0o700;

/**
 * Describes what checking out over old files does not put right: an inner `.git`, a pipe or socket, a folder that is
 * empty or locked, and the attributes under which files were written. It lists only folders that have changed.
 */
export class Survey {
  private readonly listings = new Map<string, Listing>();

  constructor(private readonly tree: string) {}

  take(folder = "."): string {
    const { folders, notable } = this.list(folder);
    const lines = notable.map((path) => `${path} ${stampOf(fileIn(this.tree, path))}\n`);
    return [...lines, ...folders.map((inner) => this.take(inner))].join("");
  }

  private list(folder: string): Listing {
    const location = fileIn(this.tree, folder);
    const { ctimeMs, mode } = lstatSync(location);
    const known = this.listings.get(folder);
    if (known?.changedAt === ctimeMs) return known;
    const listing: Listing = { changedAt: ctimeMs, folders: [], notable: [] };
    const isSettled = Date.now() - ctimeMs > CLOCK_TICK_MS;
    const entries = readdirSync(location, { withFileTypes: true, encoding: "latin1" });
    if (entries.length === 0 || (mode & OWNER_RIGHTS) !== OWNER_RIGHTS) listing.notable.push(folder);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = `${folder}/${entry.name}`;
      if (path === "./.git") continue;
      if ([".git", ".gitattributes"].includes(entry.name) || entry.isFIFO() || entry.isSocket())
        listing.notable.push(path);
      else if (entry.isDirectory()) listing.folders.push(path);
    }
    if (isSettled) this.listings.set(folder, listing);
    return listing;
  }
}
