export type Fields = Record<string, string | boolean | undefined>;

const PLAIN_SCALAR = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z](?:[\w ,.()/'$-]*[\w.)])?$/i;

/** A JSON string is also a YAML and a TOML string, once the characters that only JSON allows bare are escaped. */
export function quoted(text: string): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff]/g, escaped);
}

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
