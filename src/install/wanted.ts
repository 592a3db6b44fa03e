import { CLIENTS, INSTRUCTIONS } from "../clients/index.ts";
import { choosePacks, isFolderPack } from "../packs/choose.ts";
import type { Pack } from "../packs/pack.ts";
import { renderPack } from "../packs/render.ts";
import type { Address, Entry, FileEntry } from "../plan/entry.ts";
import type { ClientGoal } from "../plan/goal.ts";
import { layersOf, packRoutes, parseProjectRoutes, routeIn } from "../routing/table.ts";
import { UserError } from "../system/errors.ts";
import type { Target } from "../workspace/target.ts";
import { packTexts, placeBlocks, type Surroundings } from "./blocks.ts";
import { hookEntries } from "./hooks.ts";
import type { Selected } from "./selection.ts";

/** What agents create as they follow a pack, which a guest hides too. */
const WORK_PRODUCTS: Record<string, string[]> = {
  journal: ["sessions/????-??-??-????-*.md"],
  fleet: [".domestique/jobs/"],
};

function wholeFiles({ id, mode, routes }: Selected, packs: Pack[]): FileEntry[] {
  const layers = layersOf(id, parseProjectRoutes(id, routes), mode !== "normal", packRoutes(id, packs));
  const owners = new Map<string, string>();
  return packs.flatMap((pack) =>
    renderPack(pack, CLIENTS[id], mode, (role) => routeIn(layers, role.name)).map((file): FileEntry => {
      const other = owners.get(file.path);
      if (other)
        throw new UserError(
          `The packs ${other} and ${pack.name} both write ${file.path}. Rename one's prompt, or drop a pack.`,
        );
      owners.set(file.path, pack.name);
      return { kind: "file", ...file };
    }),
  );
}

/** Everything that one client should have. */
export async function wantedFor(client: Selected, target: Target, around: Surroundings): Promise<ClientGoal> {
  const { id, mode, fate } = client;
  const reading = INSTRUCTIONS[id](around.files, mode);
  const homes = [...(reading.home ? [reading.home] : []), ...reading.formerHomes];
  const strays = [...new Set(homes)].flatMap((path): Address[] => [
    { kind: "block", path, name: "policy" },
    { kind: "block", path, name: "import" },
  ]);
  const hiddenGlobs = client.packs.flatMap((pack) =>
    Object.hasOwn(WORK_PRODUCTS, pack) ? (WORK_PRODUCTS[pack] ?? []) : [],
  );
  const goal = { ...client, entries: [], strays, hiddenGlobs };
  if (fate === "visit" || fate === "leave" || (fate === "remove" && !client.stateless)) return goal;

  const packs = await choosePacks(
    fate === "remove" ? client.packs.filter((name) => !isFolderPack(name)) : client.packs,
    target.root,
    mode,
  );
  const facts = client.packs.includes("lead")
    ? (await import("./project-facts.ts")).projectFacts(client, target, around)
    : undefined;
  const settings = [...hookEntries(id, client.packs, mode), ...(facts?.permissions ?? [])];
  around.warnings.push(...(fate === "install" ? reading.warnings : []));
  const entries: Entry[] = [
    ...placeBlocks(client, reading, [...packTexts(client, packs, around), ...(facts?.texts ?? [])], around),
    ...(facts?.blocks ?? []),
    ...wholeFiles(client, packs),
    ...(settings.length > 0
      ? [{ kind: "json" as const, path: CLIENTS[id].settingsPath(mode), entries: settings }]
      : []),
  ];
  return { ...goal, entries };
}
