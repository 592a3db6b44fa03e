// The carrier for any client that reads `.agents/skills`. Several clients share that folder, so what goes there is
// the same for all of them.
import { withFrontMatter } from "../text/front-matter.ts";
import type { Carried, Carrier, PublishedPrompt } from "./carrier.ts";
import type { Client, Role } from "./client.ts";
import { SKILL_ARGUMENTS } from "./skills.ts";

const SKILLS = ".agents/skills";
/** Keys of a skill that only Claude Code acts on. */
const UNPORTABLE_KEYS = ["allowed-tools", "hooks", "model", "effort", "context", "agent", "user-invocable"];
const MANUAL = "disable-model-invocation";

export function isManual({ fields }: PublishedPrompt): boolean {
  return String(fields[MANUAL]) === "true";
}

function lostKeys(keys: string[]): string[] {
  return keys.map((key) => `the key "${key}"`);
}

function lostExpansion({ body }: PublishedPrompt): string[] {
  return /(?:^|\s)(?:!`|```!)/.test(body) ? ["commands that run as the prompt loads"] : [];
}

/** Codex goes by this file, and not by the key. */
function manualOnly(name: string, prompt: PublishedPrompt): Carried["files"] {
  const text = "policy:\n  allow_implicit_invocation: false\n";
  return isManual(prompt) ? [{ path: `${SKILLS}/${name}/agents/openai.yaml`, text }] : [];
}

/** The nearest of our levels to a list of Claude Code's tools. An agent with no list has them all. */
function accessOf({ tools, disallowedTools }: Record<string, unknown>): Pick<Role, "access" | "web"> {
  const lists = (list: unknown, tool: string): boolean => new RegExp(`\\b${tool}\\b`).test(String(list));
  const has = (tool: string): boolean =>
    (tools == null || tools === "*" || lists(tools, tool)) && !lists(disallowedTools, tool);
  return { access: has("Write") || has("Edit") ? "write" : has("Bash") ? "run" : "read", web: has("WebFetch") };
}

export function portableCarrier(client: Client): Carrier {
  return {
    skillsFolder: SKILLS,
    packsFolder: ".agents/packs",

    skill: (prompt) => ({
      files: manualOnly(prompt.name, prompt),
      lost: [...lostKeys(UNPORTABLE_KEYS.filter((key) => key in prompt.fields)), ...lostExpansion(prompt)],
    }),

    agent({ name, description, fields, body }) {
      const text = client.renderAgent({ name, description, ...accessOf(fields), body: `${body.trim()}\n` }, {});
      const lost = Object.keys(fields).filter(
        (key) => !["name", "description"].includes(key) && fields[key] !== "inherit",
      );
      return { files: [{ path: client.agentPath(name), text }], lost: lostKeys(lost) };
    },

    command(prompt) {
      const name = prompt.name.replaceAll("/", "-");
      const fields = { name, description: prompt.description, [MANUAL]: isManual(prompt) || undefined };
      const text = withFrontMatter(fields, `${prompt.body.trim().replaceAll("$ARGUMENTS", SKILL_ARGUMENTS)}\n`);
      const isPositional = "argument-hint" in prompt.fields && /\$\d/.test(prompt.body);
      return {
        files: [{ path: `${SKILLS}/${name}/SKILL.md`, text }, ...(manualOnly(name, prompt) ?? [])],
        lost: [
          ...lostKeys(Object.keys(prompt.fields).filter((key) => !(key in fields))),
          ...lostExpansion(prompt),
          ...(isPositional ? ["numbered arguments"] : []),
        ],
      };
    },
  };
}
