import type { Entry, FileEntry } from "../../clients/entry.ts";
import { CLIENTS } from "../../clients/index.ts";
import type { InstallContext } from "../../features/feature.ts";
import { featuresOf } from "../../features/index.ts";
import { builtInPacks } from "../../packs/catalog.ts";
import { loadPacksOf } from "../../packs/choose.ts";
import type { Pack } from "../../packs/pack.ts";
import { type RenderedPart, renderParts } from "../../packs/render.ts";
import { freeMemoryAfter } from "../../platform/memory.ts";
import { layersOf, packRoutes, parseProjectRoutes, routeIn } from "../../project/routes/table.ts";
import type { View } from "../../state/view.ts";
import { type BlockRequest, placeInstructions, strayBlocks } from "../instructions/placement.ts";
import { mirrorsTwins, packTexts } from "../instructions/texts.ts";
import { isCommitted, isLeftToTeam } from "../mode/mode.ts";
import { type ClientGoal, hasOwnFiles } from "../plan/goal.ts";
import type { Target } from "../target.ts";
import { hookEntries, needsHooks } from "./client-hooks.ts";
import { type PackContext, wantedOfPacks } from "./packs.ts";
import type { Selected } from "./selection.ts";

/** What one client should have, but for its blocks, whose places depend on the other clients. */
async function wantedFor(
  client: Selected,
  target: Target,
  context: InstallContext & PackContext,
): Promise<{ goal: ClientGoal; blocks?: BlockRequest }> {
  const { id, mode, action } = client;
  const lostState = action === "remove" && client.stateless;
  const strays = strayBlocks(CLIENTS[id], mode, lostState);
  if (client.stateless) strays.push({ kind: "json", path: CLIENTS[id].settingsPath(mode) });
  const hiddenGlobs = (await builtInPacks()).flatMap(({ name, creates }) =>
    client.packs.includes(name) ? creates : [],
  );
  const goal = { ...client, entries: [], strays, hiddenGlobs };
  if (isLeftToTeam(client)) return { goal: { ...goal, strays: [] } };
  if (!hasOwnFiles(client) && !lostState) return { goal };

  const packs = await loadPacksOf(client, target.root, mode);
  const layers = layersOf(id, parseProjectRoutes(id, client.routes), !isCommitted(client), packRoutes(id, packs));
  const definition = CLIENTS[id].inProject?.(context.files) ?? CLIENTS[id];
  const render = (pack: Pack): RenderedPart[] =>
    renderParts(pack, definition, mode, ({ name }) => routeIn(layers, name));
  const ofPacks = await wantedOfPacks(client, packs, render, context);
  const support = definition.supportFiles?.(packs.flatMap(({ workflows }) => workflows)) ?? [];
  const features = featuresOf(packs);
  const protocol = needsHooks(features) && (await CLIENTS[id].hooks?.());
  const contributions = await Promise.all(
    features.map((feature) => feature.contribute?.({ ...context, client: CLIENTS[id], mode, target })),
  );
  const entries: Entry[] = [
    ...ofPacks.entries,
    ...support.map((file): FileEntry => ({ kind: "file", ...file })),
    ...(protocol ? hookEntries(id, protocol, features, mode) : []),
    ...contributions.flatMap((added) => added?.entries ?? []),
  ];
  const texts = [
    ...packTexts(CLIENTS[id], mode, packs, context),
    ...contributions.flatMap((added) => added?.texts ?? []),
  ];
  return {
    goal: {
      ...goal,
      entries,
      features,
      packRefs: ofPacks.packRefs,
      hiddenGlobs: packs.flatMap(({ creates }) => creates),
    },
    blocks: { client: CLIENTS[id], mode, texts, mirrored: mirrorsTwins(packs) },
  };
}

/** Makes one entry of those for the same JSON file. */
function joinJsonEntries(entries: Entry[]): Entry[] {
  const json = entries.filter((entry) => entry.kind === "json");
  const joined = [...new Set(json.map(({ path }) => path))].map(
    (path): Entry => ({
      kind: "json",
      path,
      entries: json.flatMap((entry) => (entry.path === path ? entry.entries : [])),
    }),
  );
  return [...entries.filter(({ kind }) => kind !== "json"), ...joined];
}

/** Everything that each client should have. */
export async function wantedByClient(
  selected: Selected[],
  target: Target,
  context: InstallContext & PackContext,
): Promise<ClientGoal[]> {
  const wanted = [];
  for (const client of selected) {
    freeMemoryAfter(client.state?.entries.size ?? 0);
    wanted.push(await wantedFor(client, target, context));
  }
  const placed = await placeInstructions(
    wanted.flatMap(({ blocks }) => blocks ?? []),
    context,
  );
  return wanted.map(({ goal }) => ({
    ...goal,
    entries: joinJsonEntries([...(placed.get(goal.id) ?? []), ...goal.entries]),
  }));
}

/** Where a link makes two clients' files one, as when they share a skills folder, it holds the text for each. */
export function shareLinkedFiles(view: View, clients: ClientGoal[]): void {
  const first = new Map<string, FileEntry>();
  for (const { id, entries } of clients) {
    for (const entry of entries.filter((candidate) => candidate.kind === "file")) {
      const { real } = view.stat(entry.path);
      const other = first.get(real) ?? entry;
      first.set(real, other);
      if (other.text === entry.text || [other, entry].some(({ held, asInstalled }) => held || asInstalled)) continue;
      const body = entry.text.replace(/^---\n.*?\n---\n+/s, "");
      other.text += `\n# In ${CLIENTS[id].title}, follow this in place of the text above\n\n${body}`;
      entry.text = other.text;
    }
  }
}
