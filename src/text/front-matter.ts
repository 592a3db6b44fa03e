import { quoted } from "./quoting.ts";

export type Fields = Record<string, string | boolean | undefined>;

const PLAIN_SCALAR = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z](?:[\w ,.()/'$-]*[\w.)])?$/i;

/** Flat YAML, written without the `yaml` package because loading that doubles the time of an install. */
export function yamlLines(fields: Fields, indent = ""): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => {
      const scalar = typeof value === "string" && !PLAIN_SCALAR.test(value) ? quoted(value) : value;
      return `${indent}${key}: ${scalar}\n`;
    })
    .join("");
}

export function withFrontMatter(fields: Fields, body: string): string {
  return `---\n${yamlLines(fields)}---\n\n${body}`;
}

/** A Markdown file in five parts, which join to the whole again. */
export interface FrontMatterParts {
  /** Anything above the first fence. Clients read front matter only where this is empty. */
  preamble: string;
  opening: string;
  /** The YAML between the fences. */
  keys: string;
  closing: string;
  body: string;
}

/** Splits text with `\n` line endings at its first two `---` lines. Undefined if it has fewer. */
export function splitAtFences(text: string): FrontMatterParts | undefined {
  const [first, second] = text.matchAll(/(?<=^|\n)---[ \t]*(?:\n|$)/g);
  if (!first || !second) return undefined;
  return {
    preamble: text.slice(0, first.index),
    opening: first[0],
    keys: text.slice(first.index + first[0].length, second.index),
    closing: second[0],
    body: text.slice(second.index + second[0].length),
  };
}

/** The same for a file that starts with front matter. Undefined if it does not. */
export function splitFrontMatter(text: string): FrontMatterParts | undefined {
  const parts = splitAtFences(text);
  return parts?.preamble === "" ? parts : undefined;
}
