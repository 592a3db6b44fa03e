// Skills, which every client reads in the same format and several read from each other's folders.
import { withFrontMatter } from "../text/front-matter.ts";
import type { RenderedFile, Workflow } from "./client.ts";

/** Folders that several clients read skills and packs from. */
export const SHARED_PROMPT_FOLDERS = [".agents/skills", ".agents/packs"];

/** A workflow's name with our prefix, which keeps it clear of each client's own commands, such as `/goal`. */
export function skillName(workflowName: string, prefix = "domestique"): string {
  return workflowName === "domestique" ? prefix : `${prefix}-${workflowName}`;
}

/** What `{{arguments}}` becomes in a skill, which has no placeholder for them. */
export const SKILL_ARGUMENTS = "(the text that follows the skill's name in the user's message)";

export function renderSkill(folder: string, name: string, { description, manual, body }: Workflow): RenderedFile {
  const fields = { name, description, "disable-model-invocation": manual || undefined };
  return { path: `${folder}/${name}/SKILL.md`, text: withFrontMatter(fields, body) };
}
