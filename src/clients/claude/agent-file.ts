import { parse } from "yaml";
import { quoted } from "../../text/quoting.ts";

/** Claude Code accepts a colon inside an unquoted value, which YAML does not. */
const VALUE_WITH_COLON = /^([\w-]+: +)([^\s"'[{|>#].*: .*)$/gm;

export function parseClaudeAgent(text: string): Record<string, unknown> {
  const [, frontMatter, body] = /^---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)(.*)$/s.exec(text) ?? [];
  if (!frontMatter) throw new Error('it does not start with front matter between two "---" lines');
  const yaml = frontMatter.replace(VALUE_WITH_COLON, (line, key: string, value: string) =>
    / #/.test(value.split(": ")[0] ?? "") ? line : key + quoted(value),
  );
  // The leading line keeps an error's line number true to the file.
  const fields = parse(`\n${yaml}`, { logLevel: "error" });
  return { ...fields, model: fields?.model === "inherit" ? undefined : fields?.model, body };
}
