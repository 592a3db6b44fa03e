// What an install shows of itself once its state is gone.
import type { Mode } from "../../clients/client.ts";
import { ALL_CLIENTS, CLIENTS, type ClientId } from "../../clients/index.ts";
import type { Pack } from "../../packs/pack.ts";
import { fill, renderPack } from "../../packs/render.ts";
import { stateFolder } from "../../state/folders.ts";
import type { ClientState } from "../../state/state.ts";
import type { View } from "../../state/view.ts";
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import { markersOf, scan } from "../../text/markers.ts";
import { hiddenPaths } from "../guest/exclude-sections.ts";
import type { ExcludeScope } from "../plan/goal.ts";
import { derivesFrom } from "../plan/likeness.ts";

/** A file that several clients read, such as AGENTS.md, is a trace of the first of them only. */
function ownBlockFiles(id: ClientId, mode: Mode): string[] {
  const firstReader = (path: string): ClientId | undefined =>
    ALL_CLIENTS.find((client) => client.blockFiles(mode).includes(path))?.id;
  return CLIENTS[id].blockFiles(mode).filter((path) => firstReader(path) === id);
}

/** The mode of a client that has no state, if our markers or exclude patterns show that it was installed. */
export function modeByTraces(
  view: View,
  id: ClientId,
  others: ClientState[],
  exclude?: ExcludeScope,
): Mode | undefined {
  const isMarked = (path: string): boolean => {
    const { bytes = "", real } = view.stat(path);
    const { block, problem } = scan(bytes, markersOf("policy"));
    const isExplained = (): boolean =>
      others.some(({ listed }) => [...listed].some((known) => view.stat(known).real === real));
    return (block ?? problem) !== undefined && !isExplained();
  };
  const normal = ownBlockFiles(id, "normal");
  const guestOnly = ownBlockFiles(id, "guest").filter((path) => !normal.includes(path));
  const isHidden = exclude !== undefined && hiddenPaths(view, exclude).includes(`${stateFolder(id)}/`);
  if (isHidden || guestOnly.some(isMarked)) return "guest";
  return normal.some(isMarked) ? "normal" : undefined;
}

/** Whether most of a text's runs of three words are in another, so that a reworded sentence still counts. */
function isMostlyIn(text: Bytes, other: Bytes): boolean {
  const runs = (words: string[]): string[] => words.slice(2).map((word, at) => `${words[at]} ${words[at + 1]} ${word}`);
  const [wanted, present] = [runs(text.split(/\s+/)), new Set(runs(other.split(/\s+/)))];
  return wanted.filter((run) => present.has(run)).length * 2 > wanted.length;
}

/** The default packs, and those whose policy or one of whose files is there, edited or not. */
export function packsByTraces(view: View, id: ClientId, mode: Mode, packs: Pack[], exclude?: ExcludeScope): string[] {
  const contentOf = (path: string): Bytes => plain(view.stat(path).bytes ?? "");
  const blockFiles = ALL_CLIENTS.flatMap((client) => [...client.blockFiles("normal"), ...client.blockFiles("guest")]);
  const policies = [...new Set(blockFiles)]
    .map((path) => scan(contentOf(path), markersOf("policy")).block?.body ?? "")
    .join("");
  const hidden = exclude ? hiddenPaths(view, exclude) : [];
  const isThere = (pack: Pack): boolean =>
    (pack.policy !== undefined && isMostlyIn(encode(fill(pack.policy, CLIENTS[id], mode)), policies)) ||
    renderPack(pack, CLIENTS[id], mode, () => ({})).some(
      ({ path, text }) => hidden.includes(path) || derivesFrom(contentOf(path), encode(text)),
    );
  return packs.filter((pack) => pack.default || (!pack.unavailable[mode] && isThere(pack))).map(({ name }) => name);
}
