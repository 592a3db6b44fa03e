// The carrier for any client that reads `.agents/skills`. Several clients share that folder, so what goes there is
// the same for all of them.
import { isMap, isNode, parseDocument } from "yaml";
import { splitFrontMatter, withFrontMatter } from "../text/front-matter.ts";
import type { Carrier, PublishedPrompt } from "./carrier.ts";
import type { RenderedFile } from "./client.ts";
import { SKILL_ARGUMENTS } from "./skills.ts";

const SKILLS = ".agents/skills";
/**
 * Keys that act by themselves. Codex ignores them, but not every client that reads the folder does. With them left
 * out, a skill needs no consent there.
 */
const ACTING_KEYS = ["allowed-tools", "hooks"];
/** Keys of a skill that only Claude Code acts on. */
const UNPORTABLE_KEYS = [...ACTING_KEYS, "model", "effort", "context", "agent", "user-invocable"];
const MANUAL = "disable-model-invocation";

export function isManual({ fields }: PublishedPrompt): boolean {
  return String(fields[MANUAL]) === "true";
}

export function lostKeys(keys: string[]): string[] {
  return keys.map((key) => `the key "${key}"`);
}

function lostExpansion({ body }: PublishedPrompt): string[] {
  return /(?:^|\s)(?:!`|```!)/.test(body) ? ["commands that run as the prompt loads"] : [];
}

/** Codex goes by this file, and not by the key. */
function manualOnly(name: string, prompt: PublishedPrompt): RenderedFile[] {
  const text = "policy:\n  allow_implicit_invocation: false\n";
  return isManual(prompt) ? [{ path: `${SKILLS}/${name}/agents/openai.yaml`, text }] : [];
}

/** The file without the lines of these keys. All its other lines stay as they are. */
function withoutKeys(text: string, dropped: string[]): string {
  const parts = splitFrontMatter(text);
  const map = parts && parseDocument(parts.keys).contents;
  if (!parts || !isMap(map) || map.flow) return text;
  const starts = map.items.map(({ key }, index) => (index > 0 && isNode(key) ? (key.range?.[0] ?? 0) : 0));
  const kept = map.items.map(({ key }, index) =>
    dropped.includes(String(key)) ? "" : parts.keys.slice(starts[index], starts[index + 1]),
  );
  return parts.opening + kept.join("") + parts.closing + parts.body;
}

function skillText({ fields, text, original }: PublishedPrompt): string {
  if (ACTING_KEYS.some((key) => key in fields)) return withoutKeys(text, ACTING_KEYS);
  const neededNoRepair = original.replaceAll("\r\n", "\n") === text;
  return neededNoRepair ? original : text;
}

export const portableCarrier: Carrier = {
  skillsFolder: SKILLS,
  packsFolder: ".agents/packs",

  skill: (prompt) => ({
    files: [{ path: `${SKILLS}/${prompt.name}/SKILL.md`, text: skillText(prompt) }, ...manualOnly(prompt.name, prompt)],
    lost: [...lostKeys(UNPORTABLE_KEYS.filter((key) => key in prompt.fields)), ...lostExpansion(prompt)],
  }),

  command(prompt) {
    const name = prompt.name.replaceAll("/", "-");
    const fields = { name, description: prompt.description, [MANUAL]: isManual(prompt) || undefined };
    const text = withFrontMatter(fields, `${prompt.body.trim().replaceAll("$ARGUMENTS", SKILL_ARGUMENTS)}\n`);
    const isPositional = "argument-hint" in prompt.fields && /\$\d/.test(prompt.body);
    return {
      files: [{ path: `${SKILLS}/${name}/SKILL.md`, text }, ...manualOnly(name, prompt)],
      lost: [
        ...lostKeys(Object.keys(prompt.fields).filter((key) => !(key in fields))),
        ...lostExpansion(prompt),
        ...(isPositional ? ["numbered arguments"] : []),
      ],
    };
  },
};
