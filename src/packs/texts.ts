import { UserError } from "../platform/errors.ts";
import { builtInPacks } from "./catalog.ts";
import { fillTemplate, TemplateError } from "./template.ts";

/**
 * Fills `texts/NAME.md` of a built-in pack, such as a brief. Each value is a placeholder, and is also a word for
 * `<!-- only … -->` that holds unless the value is empty.
 */
export async function fillText(name: string, values: Record<string, string> = {}): Promise<string> {
  const pack = (await builtInPacks()).find(({ texts }) => Object.hasOwn(texts, name));
  if (!pack) throw new UserError(`The templates have no texts/${name}.md. Put it back, or unset DOMESTIQUE_TEMPLATES.`);
  const known = new Map(Object.entries(values));
  try {
    return fillTemplate(pack.texts[name] as string, {
      holds: (word) => (known.has(word) ? known.get(word) !== "" : undefined),
      value: (key) => known.get(key)?.trimEnd(),
    });
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    const names = [...known.keys()].join(", ");
    throw new UserError(`${pack.name}/texts/${name}.md:${error.line}: ${error.message}. Its values are: ${names}.`);
  }
}
