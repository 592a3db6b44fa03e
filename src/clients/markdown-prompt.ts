import { parse } from "yaml";
import { splitFrontMatter } from "../text/front-matter.ts";
import { quoted } from "../text/quoting.ts";

/** The clients accept a colon inside an unquoted value, which YAML does not. */
const VALUE_WITH_COLON = /^([\w-]+: +)([^\s"'[{|>#].*: .*)$/gm;

/** The front matter of an agent, command or skill, with the rest as `body`. It throws if a client would not read it. */
export function parseMarkdownPrompt(text: string): Record<string, unknown> {
  const parts = splitFrontMatter(text);
  if (!parts?.keys) throw new Error('it does not start with front matter between two "---" lines');
  const yaml = parts.keys.replace(VALUE_WITH_COLON, (line, key: string, value: string) =>
    / #/.test(value.split(": ")[0] ?? "") ? line : key + quoted(value),
  );
  // The leading line keeps an error's line number true to the file.
  return { ...parse(`\n${yaml}`, { logLevel: "error" }), body: parts.body };
}
