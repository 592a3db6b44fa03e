// Chooses the files for our blocks, so that each client loads each block once and still loads all that it did before.
//
// Clients read each other's files, and creating one file can switch another off. So for each block, every combination
// of one file for each client is scored, in order of preference, against the clients' own rules.

import { join } from "node:path";
import { AGENTS_FILE, activeAgentsFile, agentsBudget } from "../../clients/agents-md.ts";
import type { Client, Mode } from "../../clients/client.ts";
import { type Address, type BlockEntry, type Entry, TWINS } from "../../clients/entry.ts";
import type { ClientId } from "../../clients/index.ts";
import { ALL_CLIENTS } from "../../clients/index.ts";
import { type InstructionFiles, type InstructionRules, STANDBY_FILE, withImports } from "../../clients/instructions.ts";
import type { BlockText, InstallContext } from "../../features/feature.ts";
import { homeFolder } from "../../platform/folders.ts";
import { BLOCK_NAMES, type BlockName, markersOf, scan } from "../../text/markers.ts";
import { isAlwaysPublished } from "../guest/npm.ts";
import { isCommitted, isGuest } from "../mode/mode.ts";
import { hasBlock } from "./files.ts";

/** What one client is to load. */
export interface BlockRequest {
  client: Client;
  mode: Mode;
  texts: BlockText[];
  /** See `mirrorsTwins`. */
  mirrored: boolean;
}

type Reader = BlockRequest & { rules: InstructionRules };
/** A file for each reader, or none where another's file serves it. */
type Choice = (string | undefined)[];

/** A block that does not load at all is worse than any number of copies. */
const MISSING_COST = 100;

function pointerText(path: string): string {
  const shown = path.replace(`${homeFolder()}/`, "~/");
  return `## domestique\n\nIf nothing else in your context has an Orchestration section, read the one in \`${shown}\` before you start work, and follow it.\n`;
}

function* combinations([options, ...rest]: Choice[]): Generator<Choice> {
  if (!options) yield [];
  else for (const option of options) for (const others of combinations(rest)) yield [option, ...others];
}

class Placement {
  /** The real paths of the files that will hold a block. */
  private readonly planned = new Set<string>();
  readonly entries = new Map<ClientId, Entry[]>();

  constructor(private readonly context: InstallContext) {}

  private real = (path: string): string => this.context.view.stat(path).real;

  /** The files as they will be, if `paths` get a block too. */
  private filesWith(paths: string[]): InstructionFiles {
    const { files } = this.context;
    const holders = [...this.planned, ...paths.map(this.real)];
    // The blocks of an install in a folder above stay, whatever this run does.
    const hasText = (path: string): boolean =>
      path.startsWith("../")
        ? files.hasText(path)
        : files.ownText(path) !== undefined || holders.includes(this.real(path));
    return { ...files, hasText };
  }

  /** Those of `paths` that the client would load, each file once. */
  private loadedOf({ rules, mode }: Reader, paths: string[]): string[] {
    const loaded = new Set(rules.loads(this.filesWith(paths), mode).map(this.real));
    return paths.filter((path) => loaded.delete(this.real(path)));
  }

  private cheapest(readers: Reader[], given: string[]): string[] {
    const { files, view } = this.context;
    const homes = readers.map(({ rules, mode }) =>
      rules.homes(files, mode).filter((path) => !isGuest({ mode }) || !isAlwaysPublished(view, path)),
    );
    const options = readers.map((reader, index): Choice => {
      const isSafe = (path: string): boolean =>
        !readers.some(({ rules, mode }) => rules.wouldHide?.(files, path, mode));
      const own = (homes[index] ?? []).filter(isSafe);
      return this.loadedOf(reader, given).length > 0 ? [undefined, ...own] : [...own, undefined];
    });
    let best = { cost: Number.POSITIVE_INFINITY, paths: given };
    for (const choice of combinations(options)) {
      const paths = [...new Set([...given, ...choice.filter((path) => path !== undefined)])];
      const costs = readers.map((reader, index) => {
        const copies = this.loadedOf(reader, paths).length;
        return copies > 0 ? copies - 1 : homes[index]?.length ? MISSING_COST : 0;
      });
      const cost = costs.reduce((sum, one) => sum + one, 0);
      if (cost < best.cost) best = { cost, paths };
      if (cost === 0) break;
    }
    return best.paths;
  }

  /** A link to the other twin is recorded under that one's name, so that we know who created the file. */
  private recordedAs(path: string): string {
    const { view } = this.context;
    const { isLink, real } = view.stat(path);
    return (isLink && TWINS.find((twin) => !view.stat(twin).isLink && view.stat(twin).real === real)) || path;
  }

  add({ client }: Reader, entry: Entry): void {
    const path = entry.kind === "block" ? this.recordedAs(entry.path) : entry.path;
    const entries = this.entries.get(client.id) ?? [];
    const isSame = (other: Entry): boolean =>
      other.kind === "block" && entry.kind === "block" && other.path === path && other.name === entry.name;
    if (!entries.some(isSame)) this.entries.set(client.id, [...entries, { ...entry, path }]);
  }

  /** `required` gives the files that get a reader's block in any case. `existing` have the block already. */
  place(name: BlockName, readers: Reader[], required: (reader: Reader) => string[], existing: string[]): string[] {
    const paths = this.cheapest(readers, [...new Set([...existing, ...readers.flatMap(required)])]);
    for (const path of paths) this.planned.add(this.real(path));
    for (const path of paths.filter((candidate) => !existing.includes(candidate))) {
      const owners = readers.filter(
        (reader) =>
          required(reader).includes(path) || this.loadedOf(reader, paths).map(this.real).includes(this.real(path)),
      );
      for (const owner of owners) this.add(owner, this.block(name, path, owners));
    }
    return paths;
  }

  private block(name: BlockName, path: string, owners: Reader[]): BlockEntry {
    const { files } = this.context;
    const texts = owners.flatMap((owner) => owner.texts.filter((text) => text.name === name));
    const distinct = texts.filter(({ pack }, index) => texts.findIndex((other) => other.pack === pack) === index);
    const mirrored = owners.some((owner) => owner.mirrored);
    // Twins are laid out alike, though only AGENTS.md has a budget.
    const hasBudget = mirrored || this.real(path) === this.real(activeAgentsFile(files));
    return {
      kind: "block",
      path,
      name,
      text: distinct.map(({ text }) => text).join("\n"),
      budget: hasBudget ? agentsBudget(files) : undefined,
      copiesTwin: mirrored && path === AGENTS_FILE,
    };
  }
}

/** The twins that take each block. AGENTS.md is enough where the other imports it, or would hide files like it. */
async function twinsInUse({ view, files }: InstallContext): Promise<string[]> {
  const [first, second] = TWINS;
  const everyRule = await Promise.all(ALL_CLIENTS.map((client) => client.instructions?.()));
  const hides = everyRule.some((rules) => rules?.wouldHide?.(files, second, "normal"));
  const importsFirst = withImports(files, [second]).includes(first) || files.hasImportBlock(second);
  return importsFirst || (hides && !hasBlock(view, second, "contract")) ? [first] : [first, second];
}

/** With a standby hook, the policy waits in a file that the client does not load, and a pointer stands in for it. */
function placeOnStandby(placement: Placement, reader: Reader, files: InstructionFiles): void {
  // The hook sends each section that the project's policy lacks, so every pack's text needs a heading.
  const sections = reader.texts
    .filter(({ name }) => name === "policy")
    .map(({ text, pack }) => (text.startsWith("## ") ? text : `## ${pack}\n\n${text}`));
  const text = sections.join("\n");
  placement.add(reader, { kind: "block", name: "policy", path: `${reader.client.folder}/${STANDBY_FILE}`, text });
  const [home] = reader.rules.homes(files, "global");
  if (home && reader.rules.loads(files, "global").includes(home))
    placement.add(reader, {
      kind: "block",
      name: "pointer",
      path: home,
      text: pointerText(join(reader.client.userFolder(), STANDBY_FILE)),
    });
}

/** Each client's blocks, with the hooks that go with them. Clients that share a block each have it in their list. */
export async function placeInstructions(
  requests: BlockRequest[],
  context: InstallContext,
): Promise<Map<ClientId, Entry[]>> {
  const { view, files } = context;
  const readers: Reader[] = [];
  for (const request of requests) {
    const rules = request.texts.length > 0 ? await request.client.instructions?.() : undefined;
    if (rules) readers.push({ ...request, rules });
  }
  readers.sort((a, b) => Number(a.rules.choosesLast ?? false) - Number(b.rules.choosesLast ?? false));
  const twins = readers.some(({ mirrored }) => mirrored) ? await twinsInUse(context) : [];
  const placement = new Placement(context);

  // The policy is placed first, as the files that it creates decide what the clients load.
  for (const name of BLOCK_NAMES.toReversed()) {
    const wanting = readers.filter(({ texts }) => texts.some((text) => text.name === name));
    const inMode = (mode: Mode): Reader[] => wanting.filter((reader) => reader.mode === mode);
    const required = ({ texts, mirrored }: Reader): string[] =>
      mirrored || texts.some((text) => text.name === name && text.portable) ? [activeAgentsFile(files), ...twins] : [];
    const shared = placement.place(name, inMode("normal"), required, []);

    // What a team commits never depends on a guest, so guests are placed around it.
    const candidates = inMode("guest").length > 0 ? ALL_CLIENTS.flatMap((client) => client.blockFiles("normal")) : [];
    const committed = candidates.filter(
      (path) => hasBlock(view, path, name) && scan(view.indexed(path) ?? "", markersOf(name)).block,
    );
    placement.place(name, inMode("guest"), () => [], [...new Set([...shared, ...committed])]);

    for (const reader of inMode("global")) {
      const hasStandby = reader.rules.standby && reader.rules.isStandbyApproved?.(files) !== false;
      if (name === "policy" && hasStandby) placeOnStandby(placement, reader, files);
      else placement.place(name, [reader], () => [], []);
    }
  }

  for (const reader of readers) {
    const { rules, mode, client } = reader;
    const policies = placement.entries
      .get(client.id)
      ?.filter((entry) => entry.kind === "block" && entry.name === "policy");
    const [policy, secondPolicy] = policies ?? [];
    for (const entry of (policy && rules.standby?.(mode)) || []) placement.add(reader, entry);
    const pointer = policy && !secondPolicy && rules.pointerFor?.(files, policy.path);
    if (pointer)
      placement.add(reader, { kind: "block", name: "pointer", path: pointer, text: pointerText(policy.path) });
    const kept = rules.keptImports?.(files, mode);
    const text = kept?.imports.map((path) => `@${path}\n`).join("");
    if (kept && text) placement.add(reader, { kind: "block", name: "import", path: kept.path, text });
    context.warnings.push(...(rules.warnings?.(files, mode) ?? []));
  }
  return placement.entries;
}

/** Where a block of this client's may be from earlier, with no record of it. Without any state, that is every block. */
export function strayBlocks(client: Client, mode: Mode, hasLostState: boolean): Address[] {
  const paths = isCommitted({ mode })
    ? [...client.blockFiles(mode), ...client.blockFiles("guest")]
    : client.blockFiles(mode);
  const names: readonly BlockName[] = hasLostState ? BLOCK_NAMES : ["import", "policy"];
  return [...new Set(paths)].flatMap((path) => names.map((name): Address => ({ kind: "block", path, name })));
}
