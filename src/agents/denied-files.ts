import { join } from "node:path";
import picomatch from "picomatch";
import { allHeadlessClients } from "./executors.ts";

/**
 * A test for the paths, from `top`, that the user has forbidden any client to read. Whichever client reviews, what we
 * put in its brief must not get round those rules.
 */
export async function deniedFiles(folder: string, top: string): Promise<(path: string) => boolean> {
  const globs = (await allHeadlessClients()).flatMap((client) => client.unreadablePaths?.(folder) ?? []);
  // The folder's own name is text, even if it has brackets in it.
  const patterns = globs.map((glob) => glob.replace(`${top}/`, "/top/").replace(/\/$/, ""));
  const matches = picomatch([...patterns, ...patterns.map((pattern) => `${pattern}/**`)], { dot: true });
  return (path) => matches(`/top/${path}`) || matches(join(top, path));
}
