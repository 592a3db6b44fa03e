// `domestique hook CLIENT --policy`: the policy, for a session whose instruction files do not have it.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../clients/client.ts";
import { existingFiles, policyIn, readBytes, sessionFiles } from "../clients/instruction-files.ts";
import { STANDBY_FILE } from "../clients/instructions.ts";
import { ancestors, findRepository, inMainCheckout } from "../git/repository.ts";
import { decode } from "../text/bytes.ts";

/**
 * What the hook of `owner`'s guest or global install adds to a session that starts in `folder`.
 * `reader` is the client that runs the hook, which can be another one.
 */
export async function missingPolicy(
  owner: Client,
  reader: Client,
  folder: string,
  isGlobal: boolean,
): Promise<string | undefined> {
  const start = realpathSync.native(folder);
  const repository = findRepository(start);
  const loaded = (await reader.instructions?.())?.loads(sessionFiles(start, repository), "guest") ?? [];
  if (existingFiles(start, loaded).some(policyIn)) return undefined;

  const guestPolicy = ancestors(start, repository?.top ?? start)
    .flatMap((root) => [root, inMainCheckout(root, repository) ?? root])
    .flatMap((root) => owner.blockFiles("guest").map((path) => join(root, path)))
    .map(policyIn)
    .find(Boolean);
  if (!isGlobal) return guestPolicy && decode(guestPolicy);
  const guestHookAnswers = guestPolicy && (await owner.instructions?.())?.standby?.("guest").length;
  return guestHookAnswers ? undefined : decode(readBytes(join(owner.userFolder(), STANDBY_FILE)) ?? "");
}
