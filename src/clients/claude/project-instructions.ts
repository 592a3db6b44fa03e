import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { ancestors, findRepository } from "../../git/repository.ts";
import { FALLBACKS, OWN_FILES } from "./instructions.ts";

function rulesIn(folder: string): string[] {
  const rules = join(folder, ".claude/rules");
  const names = existsSync(rules) ? readdirSync(rules, { recursive: true, encoding: "utf8" }) : [];
  return names
    .filter((name) => name.endsWith(".md"))
    .sort()
    .map((name) => join(rules, name));
}

/** The instruction files that Claude Code loads in `folder`. It drops them along with the project's hooks. */
export function projectInstructions(folder: string): string[] {
  const start = realpathSync(folder);
  const top = findRepository(start)?.top ?? start;
  const seen = new Set<string>();
  const load = (path: string): string[] => {
    if (!existsSync(path) || !statSync(path).isFile()) return [];
    const real = realpathSync(path);
    // A link or an import could pull a private file into the prompt.
    if (seen.has(real) || !real.startsWith(`${top}/`)) return [];
    seen.add(real);
    const text = new TextDecoder().decode(readFileSync(real)).trim();
    const imports = [...text.replace(/```.*?```|`[^`\n]*`/gs, "").matchAll(/(?<!\S)@(\S+)/g)];
    const imported = imports.flatMap(([, name = ""]) => load(resolve(dirname(path), name)));
    return text ? [`Project instructions from ${relative(top, path)}:\n\n${text}`, ...imported] : [];
  };
  const folders = ancestors(start, top).reverse();
  const loadAll = (names: string[]): string[] => folders.flatMap((at) => names.flatMap((name) => load(join(at, name))));
  const own = loadAll(OWN_FILES);
  return [...(own.length > 0 ? own : loadAll(FALLBACKS)), ...folders.flatMap(rulesIn).flatMap(load)];
}
