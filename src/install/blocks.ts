// Puts each block where its client reads it exactly once, and keeps the host's own instructions loaded.
import type { Mode } from "../clients/client.ts";
import { CLIENTS, INSTRUCTIONS } from "../clients/index.ts";
import type { InstructionFiles, Reading } from "../clients/instructions.ts";
import type { Pack } from "../packs/pack.ts";
import { fill } from "../packs/render.ts";
import { type BlockEntry, type BlockName, TWINS } from "../plan/entry.ts";
import type { View } from "../plan/view.ts";
import { hasBlock } from "./instruction-files.ts";
import type { Selected } from "./selection.ts";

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

export function placeBlocks(
  client: Selected,
  reading: Reading,
  texts: BlockText[],
  around: Surroundings,
): BlockEntry[] {
  const { view, files, codexMode } = around;
  const { home, imports, loads } = reading;
  const parity = client.packs.includes("parity");
  const codex = INSTRUCTIONS.codex(files, client.mode === "global" ? "global" : "normal");
  const isSame = (a: string, b: string): boolean => view.look(a).real === view.look(b).real;
  const isLoaded = (path: string): boolean => [...loads, home ?? ""].some((loaded) => loaded && isSame(loaded, path));
  // A link to another of our files is filed under that file's name, so that we know who created it.
  const named = (path: string): string =>
    (view.look(path).isLink && TWINS.find((twin) => !view.look(twin).isLink && isSame(twin, path))) || path;

  const homesOf = ({ name, forCodex }: BlockText): string[] => {
    if (client.mode === "global") return home ? [home] : [];
    const inCodexFile =
      codex.home && (forCodex ? client.mode === "normal" : codexMode === "normal") ? [codex.home] : [];
    if (parity)
      return [...inCodexFile, "AGENTS.md", ...(client.id === "claude" && isLoaded("AGENTS.md") ? [] : twinHomes())];
    if (client.mode === "guest") {
      const teamHasIt = loads.some((path) => path !== home && hasBlock(view, path, name) && files.isTracked(path));
      return home && !teamHasIt && !inCodexFile.some(isLoaded) ? [home] : [];
    }
    return [...(forCodex ? inCodexFile : []), inCodexFile.find(isLoaded) ?? home ?? ""].filter(Boolean);
  };
  const twinHomes = (): string[] =>
    INSTRUCTIONS.claude(files, "normal").loads.some((path) => isSame(path, "AGENTS.md")) ? [] : ["CLAUDE.md"];

  const blocks = texts.flatMap((block) =>
    [...new Set(homesOf(block).map(named))].map((path): BlockEntry => {
      const budget =
        parity || (codex.home && client.mode === "normal" && isSame(path, codex.home)) ? codex.budget : undefined;
      return {
        kind: "block",
        path,
        name: block.name,
        text: block.text,
        budget,
        copiesTwin: parity && path === "AGENTS.md",
      };
    }),
  );
  if (!home || imports.length === 0 || texts.length === 0) return blocks;
  return [
    { kind: "block", path: named(home), name: "import", text: imports.map((path) => `@${path}\n`).join("") },
    ...blocks,
  ];
}
