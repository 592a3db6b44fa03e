// Each plugin has a namespace of its own, and a project has only one. So parts that share a name are renamed.
import { renamedAgent } from "./agents.ts";
import type { CollectionPart } from "./collection.ts";
import { slug, withField } from "./prompt.ts";
import { isWorkflowScript, renamedScript } from "./workflow-scripts.ts";

/** Leaves room for a number within the 64 characters that a name may have. */
const MAX_STEM_LENGTH = 58;

/** Skills and commands are both started by name, so they share their names. */
function nameKey(kind: CollectionPart["kind"], name: string): string {
  return `${kind === "commands" ? "skills" : kind}/${name.replaceAll("/", "-").toLowerCase()}`;
}

function renamed(part: CollectionPart, name: string): CollectionPart {
  if (!("prompt" in part)) return { ...part, name };
  if (part.kind === "agents") return { ...part, name, prompt: renamedAgent(part.prompt, name) };
  if (isWorkflowScript(part.path)) return { ...part, name, prompt: renamedScript(part.prompt, name) };
  const namesItself = "name" in part.prompt.fields;
  return { ...part, name, prompt: { ...(namesItself ? withField(part.prompt, "name", name) : part.prompt), name } };
}

/** One file that two plugins list is one part, and so is a file and its copy within one plugin. */
function isSame(a: CollectionPart, b: CollectionPart): boolean {
  return (
    a.path === b.path || (a.plugin === b.plugin && "prompt" in a && "prompt" in b && a.prompt.text === b.prompt.text)
  );
}

/**
 * Between plugins, all the namesakes are renamed: `helper` becomes `web-helper` and `data-helper`. A plugin that is
 * added later then cannot take over a file that the user has edited. Within a plugin, the first keeps its name, and a
 * command `ship` beside the skill `ship` becomes `ship-command`.
 */
export function withDistinctNames(parts: CollectionPart[], omitted: string[]): CollectionPart[] {
  const namesakes = new Map<string, CollectionPart[]>();
  for (const part of parts) {
    const group = namesakes.get(nameKey(part.kind, part.name)) ?? [];
    if (!group.some((other) => isSame(other, part))) namesakes.set(nameKey(part.kind, part.name), [...group, part]);
  }
  const taken = new Set(namesakes.keys());
  const newNames: string[] = [];
  const rename = (part: CollectionPart, wish: string): CollectionPart => {
    let name = slug(wish);
    for (let count = 2; taken.has(nameKey(part.kind, name)); count++)
      name = `${slug(wish).slice(0, MAX_STEM_LENGTH)}-${count}`;
    taken.add(nameKey(part.kind, name));
    newNames.push(name);
    return renamed(part, name);
  };
  const distinct = [...namesakes.values()].flatMap((group) => {
    if (new Set(group.map(({ plugin }) => plugin)).size > 1)
      return group.map((part) => rename(part, `${part.plugin}-${part.name}`));
    return group.map((part, index) =>
      index === 0 ? part : rename(part, `${part.name}-${part.kind.replace(/s$/, "")}`),
    );
  });
  if (newNames.length > 0) omitted.push(`Renamed, because they shared a name within the pack: ${newNames.join(", ")}.`);
  return distinct;
}
