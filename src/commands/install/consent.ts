// Gets the user's consent to what a pack does by itself: from `--allow`, or from a yes on a terminal.
import type { Target } from "../../installer/target.ts";
import { readConsent } from "../../installer/wanted/consent.ts";
import { actingParts, describeActions } from "../../packs/contents.ts";
import { isChosen, isSelected } from "../../packs/parts.ts";
import type { PackRequest } from "../../packs/request.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { isTerminal, print, printable } from "../../platform/output.ts";

async function agrees(pack: string, lines: string[]): Promise<boolean> {
  print(printable([`The pack ${pack} has parts that act by themselves:`, ...lines].join("\n")));
  const { confirm, isCancel } = await import("@clack/prompts");
  const answer = await confirm({ message: "Install these too?", initialValue: false });
  if (isCancel(answer)) throw new UserError("Cancelled. Nothing was changed.");
  return answer;
}

async function packsNamed(request: PackRequest, allowed: string[]): Promise<string[]> {
  const packs: string[] = [];
  for (const typed of allowed) {
    const pack = await request.find(typed);
    if (!pack)
      throw new UserError(
        `--allow takes one of the packs that are installed or added: ${request.present.join(", ")}.`,
        Exit.usage,
      );
    packs.push(pack);
  }
  return packs;
}

export async function gatherConsent(
  request: PackRequest,
  target: Target,
  typed: string[],
  mayAsk: boolean,
): Promise<void> {
  const allowed = await packsNamed(request, typed);
  const canAsk = mayAsk && (await isTerminal(0)) && (await isTerminal(1));
  const given = readConsent(target);
  const { changes } = request;
  for (const name of new Set([...request.fetchedOrAdded, ...allowed])) {
    await request.restore(name);
    const [pack, ref] = [await request.load(name), request.refOf(name)];
    const chosen = actingParts(pack).filter((part) => isChosen(part, ref) || isSelected(part, pack.mandatory));
    const open = chosen.filter(({ digest }) => !given[name]?.includes(digest));
    const features = pack.origin?.awaitedFeatures ?? [];
    const featureLines = features.map((feature) => `  It switches on the built-in ${feature} feature, with its hooks.`);
    const lines = [...describeActions(open), ...featureLines];
    if (lines.length === 0) continue;
    if (allowed.includes(name) || (canAsk && (await agrees(pack.name, lines)))) {
      changes.consent[name] = chosen.map(({ digest }) => digest);
      if (features.length > 0) request.setRef({ ...ref, features: [...pack.features, ...features] });
      if (allowed.includes(name)) changes.packNotes.push([`Allowed for ${pack.name}:`, ...lines].join("\n"));
    }
  }
}
