// `domestique hook CLIENT --policy`: the policy, for a session whose instruction files do not have it.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Client } from "../clients/client.ts";
import { existingFiles, policyIn, readBytes, sessionFiles } from "../clients/instruction-files.ts";
import { STANDBY_FILE } from "../clients/instructions.ts";
import { ancestors, findRepository, inMainCheckout } from "../git/repository.ts";
import { type Bytes, decode, plain } from "../text/bytes.ts";

/** The sections of the global policy that the project's has neither the heading nor the text of. */
function sectionsNotIn(project: Bytes, global: Bytes): Bytes {
  const sections = global.replace(/^<!-- (?:BEGIN|END) domestique.*\n?/gm, "").split(/^(?=## )/m);
  const isNew = (section: Bytes): boolean => {
    const [, heading, body = ""] = /^(## .*\n)?([\s\S]*)/.exec(section) ?? [];
    return !(heading && project.includes(heading)) && !project.includes(body.trim());
  };
  return sections.filter(isNew).join("").trim();
}

/**
 * What the hook of `owner`'s guest or global install adds to a session that starts in `folder`.
 * `reader` is the client that runs the hook, which can be another one.
 */
export async function missingPolicy(owner: Client, reader: Client, folder: string, isGlobal: boolean): Promise<string> {
  const start = realpathSync.native(folder);
  const repository = findRepository(start);
  const loaded = (await reader.instructions?.())?.loads(sessionFiles(start, repository), "guest") ?? [];
  const inFiles = existingFiles(start, loaded).flatMap((path) => policyIn(path) ?? []);
  const ofGuest = ancestors(start, repository?.top ?? start)
    .flatMap((root) => [root, inMainCheckout(root, repository) ?? root])
    .flatMap((root) => owner.blockFiles("guest").flatMap((path) => policyIn(join(root, path)) ?? []));
  if (!isGlobal) return inFiles.length > 0 ? "" : decode(ofGuest[0] ?? "");

  const guestHookAnswers = (await owner.instructions?.())?.standby?.("guest").length;
  const ofProject = [...inFiles, ...(guestHookAnswers ? ofGuest : [])].join("\n");
  return decode(sectionsNotIn(ofProject, plain(readBytes(join(owner.userFolder(), STANDBY_FILE)) ?? "")));
}
