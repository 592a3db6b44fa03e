// What an install shows of itself once its state is gone.
import type { ClientId, Mode } from "../../clients/client.ts";
import { CLIENTS } from "../../clients/index.ts";
import { DEFAULT_PACK, type Pack } from "../../packs/pack.ts";
import { fill, renderPack } from "../../packs/render.ts";
import { type State, stateFolder } from "../../state/state.ts";
import { type Bytes, encode, plain } from "../../text/bytes.ts";
import { markersOf, scan } from "../../text/markers.ts";
import { hiddenPaths } from "../guest/exclude-sections.ts";
import type { ExcludeScope } from "../plan/goal.ts";
import type { View } from "../plan/view.ts";

const POLICY_FILES: Record<ClientId, { normal: string[]; guest: string[] }> = {
  claude: { normal: ["CLAUDE.md"], guest: ["CLAUDE.local.md"] },
  codex: { normal: ["AGENTS.md", "AGENTS.override.md"], guest: [] },
};

/** The mode of a client that has no state, if our markers or exclude patterns show that it was installed. */
export function modeByTraces(view: View, id: ClientId, others: State[], exclude?: ExcludeScope): Mode | undefined {
  const explained = others.flatMap(({ listed }) => [...listed]);
  const isMarked = (path: string): boolean => {
    const { bytes = "", real } = view.look(path);
    const { block, problem } = scan(bytes, markersOf("policy"));
    return (block ?? problem) !== undefined && !explained.some((known) => view.look(known).real === real);
  };
  const { normal, guest } = POLICY_FILES[id];
  const hidden = exclude ? hiddenPaths(view, exclude) : [];
  const isHidden = hidden.includes(`${stateFolder(id)}/`) && hidden.some((path) => view.look(path).bytes !== undefined);
  if (isHidden || guest.some(isMarked)) return "guest";
  return normal.some(isMarked) ? "normal" : undefined;
}

/** The packs whose policy or one of whose files is there, word for word. */
export function packsByTraces(view: View, id: ClientId, mode: Mode, packs: Pack[]): string[] {
  const contentOf = (path: string): Bytes => plain(view.look(path).bytes ?? "");
  const policies = Object.values(POLICY_FILES).flatMap(({ normal, guest }) => [...normal, ...guest].map(contentOf));
  const isThere = (pack: Pack): boolean =>
    policies.some((text) => pack.policy && text.includes(encode(fill(pack.policy, CLIENTS[id], mode)))) ||
    renderPack(pack, CLIENTS[id], mode, () => ({})).some(({ path, text }) => contentOf(path) === encode(text));
  const found = packs.filter((pack) => !pack.unavailable[mode] && isThere(pack)).map(({ name }) => name);
  // The loop's own text may be an older release's.
  return [...new Set([DEFAULT_PACK, ...found])];
}
