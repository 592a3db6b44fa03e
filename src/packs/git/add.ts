// Fetches a pack from git, and makes the ref that an install keeps of it.
import { Exit, UserError } from "../../platform/errors.ts";
import { isBuiltInName } from "../catalog.ts";
import { slug } from "../collection/prompt.ts";
import { folderNameOf } from "../contents.ts";
import type { PackFiles } from "../files.ts";
import { promptSources } from "../load.ts";
import { packFrom } from "../own-pack.ts";
import { describeSource, type GitPin, type PackRef } from "../ref.ts";
import { readCache } from "./cache.ts";
import { fetchSource, refreshPin } from "./fetch.ts";
import { isSamePlace, parseSource } from "./url.ts";

/** Names that say nothing without their owner's, as in `openai/skills`. */
const GENERIC_NAME = /^(?:skills|agents|commands|plugins?|packs?|repo|prompts|agent-skills)$/;

function cached(pin: GitPin): PackFiles {
  const files = readCache(pin);
  if (!files) throw new UserError(`${describeSource(pin)} changed while it was fetched. Run this again.`, Exit.source);
  return files;
}

function pinned(ref: PackRef, pin: GitPin): PackRef {
  return { ...ref, git: pin, prompts: promptSources(cached(pin)) };
}

function impliedName(pin: GitPin): string {
  const own = slug(folderNameOf({ pack: "", git: pin }));
  const path = `${pin.url.replace(/\/?\.git$/, "")}/${pin.folder ?? ""}`.split(/[/:]/).map(slug).filter(Boolean);
  return GENERIC_NAME.test(own) ? `${path.findLast((name) => !GENERIC_NAME.test(name))}-${own}` : own;
}

/** The ref for a URL after `--with`. A pack that is installed from the same place keeps its name and its choices. */
export async function addFromGit(typed: string, installed: PackRef[]): Promise<PackRef> {
  const { source, name: given, login } = parseSource(typed);
  const pin = await fetchSource(source, login);
  const stated = (await packFrom(cached(pin), impliedName(pin))).name;
  const same = installed.find(({ git }) => git && isSamePlace(git, pin));
  const name = given === undefined ? (same?.pack ?? stated) : slug(given);
  const namesake = installed.find(({ pack }) => pack === name);
  const rename = `Give it another name, as in --with NAME=${describeSource(source)}`;
  if (!name || (await isBuiltInName(name)))
    throw new UserError(`${describeSource(source)} cannot be called "${name}", as a built-in pack is. ${rename}.`);
  if (namesake?.git && namesake !== same && given === undefined) {
    throw new UserError(
      `A pack called ${name} is installed from ${describeSource(namesake.git)}. ${rename}. With ${name} as NAME, it takes that pack's place.`,
    );
  }
  return pinned(namesake ?? { pack: name }, pin);
}

/** Brings the recorded commit into the cache, if it is not there. */
export async function restoreCache(pin: GitPin): Promise<void> {
  if (!readCache(pin)) await fetchSource({ ...pin, ref: pin.commit });
}

/** The ref after `update`, and what the user should hear of it. */
export async function updateFromGit(ref: PackRef, before: GitPin): Promise<{ ref: PackRef; notes: string[] }> {
  const { pin, newerTag, tagMoved } = await refreshPin(before).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(
      `${error.message}\nTo update without that pack, run \`domestique --without ${ref.pack}\` first.`,
      error.exitCode,
    );
  });
  const taking = (tag?: string): string => `\`domestique --with ${describeSource({ ...pin, ref: tag })}\``;
  const notes = [
    pin.commit !== before.commit && `${ref.pack} moves from ${before.commit.slice(0, 7)} to ${pin.commit.slice(0, 7)}.`,
    newerTag && `${ref.pack} is pinned to ${pin.ref}, and ${newerTag} is newer. To take it, run ${taking(newerTag)}.`,
    tagMoved && `The tag ${pin.ref} of ${ref.pack} now names another commit. To follow it, run ${taking(pin.ref)}.`,
  ];
  return { ref: pinned(ref, pin), notes: notes.filter((note) => typeof note === "string") };
}
