// Puts each block where its client reads it exactly once, and keeps the host's own instructions loaded.
import type { Mode } from "../../clients/client.ts";
import { CLIENTS, INSTRUCTIONS } from "../../clients/index.ts";
import type { InstructionFiles, Reading } from "../../clients/instructions.ts";
import type { Pack } from "../../packs/pack.ts";
import { fill } from "../../packs/render.ts";
import { type BlockEntry, type BlockName, TWINS } from "../../state/entry.ts";
import type { View } from "../plan/view.ts";
import type { Selected } from "../wanted/selection.ts";
import { hasBlock } from "./files.ts";

export interface Surroundings {
  view: View;
  files: InstructionFiles;
  /** The mode in which Codex stays installed, if it does. */
  codexMode?: Mode;
  warnings: string[];
}

/** A text for the instruction files. `forCodex` puts it in Codex's file even where Codex is not installed. */
export interface BlockText {
  name: BlockName;
  text: string;
  forCodex?: boolean;
}

export function packTexts({ id, mode }: Selected, packs: Pack[], { view, files }: Surroundings): BlockText[] {
  const filled = (texts: (string | undefined)[]): string =>
    texts.flatMap((text) => (text ? [fill(text, CLIENTS[id], mode)] : [])).join("\n");
  const textOf = (pack: string, name: string): string =>
    filled([packs.find((chosen) => chosen.name === pack)?.texts[name]]);
  const needsContract = (): boolean =>
    TWINS.every((path) => files.ownText(path) === undefined) || TWINS.some((path) => hasBlock(view, path, "contract"));
  const contract = textOf("parity", "contract");
  const texts: BlockText[] = [
    { name: "contract", text: contract && needsContract() ? contract : "" },
    { name: "conduct", text: textOf("conduct", id) },
    { name: "policy", text: filled(packs.map((pack) => pack.policy)) },
  ];
  return texts.filter(({ text }) => text !== "");
}

/** A link to the other twin is filed under that one's name, so that we know who created the file. */
function filedAs(view: View, path: string): string {
  const { isLink, real } = view.look(path);
  return (isLink && TWINS.find((twin) => !view.look(twin).isLink && view.look(twin).real === real)) || path;
}

function reads(view: View, { loads, home }: Reading, path: string): boolean {
  return [...loads, ...(home ? [home] : [])].some((loaded) => view.look(loaded).real === view.look(path).real);
}

/** The files that take one block for one client. */
function homesOf(client: Selected, reading: Reading, { name, forCodex }: BlockText, around: Surroundings): string[] {
  const { view, files, codexMode } = around;
  const own = reading.home ? [reading.home] : [];
  if (client.mode === "global") return own;
  const codexGetsIt = forCodex ? client.mode === "normal" : codexMode === "normal";
  const inCodexFile = codexGetsIt ? INSTRUCTIONS.codex(files, "normal").loads : [];
  const shared = inCodexFile.filter((path) => reads(view, reading, path));

  if (client.packs.includes("parity")) {
    const oneFileServesBoth = reads(view, INSTRUCTIONS.claude(files, "normal"), "AGENTS.md");
    return [...inCodexFile, ...(oneFileServesBoth ? ["AGENTS.md"] : TWINS)];
  }
  if (client.mode === "guest") {
    const isTeams = (path: string): boolean =>
      path !== reading.home && hasBlock(view, path, name) && files.isTracked(path);
    return shared.length > 0 || reading.loads.some(isTeams) ? [] : own;
  }
  return [...(forCodex ? inCodexFile : []), ...(shared.length > 0 ? shared : own)];
}

export function placeBlocks(
  client: Selected,
  reading: Reading,
  texts: BlockText[],
  around: Surroundings,
): BlockEntry[] {
  const { view, files } = around;
  if (texts.length === 0) return [];
  const parity = client.packs.includes("parity");
  const codex = INSTRUCTIONS.codex(files, client.mode);
  const blocks = texts.flatMap((block) => {
    const { name, text } = block;
    const homes = homesOf(client, reading, block, around).map((path) => filedAs(view, path));
    return [...new Set(homes)].map((path): BlockEntry => {
      // Under parity both files are laid out alike, though only Codex has a budget.
      const budget = parity || reads(view, codex, path) ? codex.budget : undefined;
      return { kind: "block", path, name, text, budget, copiesTwin: parity && path === "AGENTS.md" };
    });
  });

  const { home, imports } = parity ? INSTRUCTIONS.claude(files, client.mode) : reading;
  if (!home || imports.length === 0) return blocks;
  const text = imports.map((path) => `@${path}\n`).join("");
  return [{ kind: "block", path: filedAs(view, home), name: "import", text }, ...blocks];
}
