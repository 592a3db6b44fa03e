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
