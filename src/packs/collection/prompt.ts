// Reads a published skill, agent or command as leniently as Claude Code does, and leaves its text alone if it can.
import { type Document, isMap, parseDocument } from "yaml";
import type { PublishedPrompt } from "../../clients/carrier.ts";
import { splitFrontMatter } from "../../text/front-matter.ts";
import type { PackFiles } from "../files.ts";

const MAX_NAME_LENGTH = 64;

/** A name that every client takes, and that is safe in a path and in a shell command. */
export function slug(text: string): string {
  const words =
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+(?:\.\p{N}+)*/gu) ?? [];
  return words
    .join("-")
    .slice(0, MAX_NAME_LENGTH)
    .replace(/[-.]+$/, "");
}

function parsed(keys: string): Document | undefined {
  const document = parseDocument(keys);
  return document.errors.length === 0 && (document.contents === null || isMap(document.contents))
    ? document
    : undefined;
}

/** Quotes the one-line values that Claude Code takes and YAML does not, as in `description: Use when: tests fail`. */
function repaired(keys: string): string {
  return keys.replace(
    /^([\w-]+):[ \t]+(?![|>][+-]?$)(\S.*?)[ \t]*$(?!\n[ \t]+\S)/gm,
    (line, key: string, value: string) => (parsed(line) ? line : `${key}: ${JSON.stringify(value)}`),
  );
}

export interface Markdown {
  /** Undefined where there is no front matter. */
  fields?: Record<string, unknown>;
  keys: string;
  body: string;
  text: string;
}

/** Undefined if the front matter is not valid. */
export function parseMarkdown(source: string): Markdown | undefined {
  const text = source.replace(/^\s+(?=---)/, "");
  const parts = splitFrontMatter(text);
  if (!parts) return { keys: "", body: source, text: source };
  const asWritten = parsed(parts.keys);
  const keys = asWritten ? parts.keys : repaired(parts.keys);
  try {
    const fields = (asWritten ?? parsed(keys))?.toJS();
    if (fields === undefined) return undefined;
    return { fields: fields ?? {}, keys, body: parts.body, text: parts.opening + keys + parts.closing + parts.body };
  } catch {
    return undefined;
  }
}

export function withField(prompt: PublishedPrompt, key: string, value: string): PublishedPrompt {
  if (prompt.fields[key] === value) return prompt;
  const document = parseDocument(splitFrontMatter(prompt.text)?.keys ?? "");
  document.set(key, value);
  const text = `---\n${document.toString({ lineWidth: 0 })}---\n${prompt.body}`;
  return { ...prompt, fields: { ...prompt.fields, [key]: value }, text, original: text };
}

function firstLine(body: string): string {
  return /[\p{L}\p{N}].{0,199}/u.exec(body)?.[0].trim() ?? "";
}

/** A command is named by its path. A skill or an agent names itself, and `fallbackName` is for one that does not. */
export function readPrompt(
  files: PackFiles,
  path: string,
  kind: "skill" | "agent" | "command",
  fallbackName: string,
): PublishedPrompt {
  const markdown = parseMarkdown(files.text(path));
  if (!markdown) throw files.error(path, undefined, "its front matter is not valid YAML");
  const { fields = {}, body, text } = markdown;
  const stated = typeof fields.description === "string" ? fields.description.trim() : "";
  const description = stated || (kind === "agent" ? "" : firstLine(body));
  if (!description) throw files.error(path, undefined, "it has no description");
  const own = kind !== "command" && typeof fields.name === "string" ? slug(fields.name) : "";
  const name = own || fallbackName.split("/").map(slug).filter(Boolean).join("/");
  if (!name) throw files.error(path, undefined, "its name has no letter or digit");
  const prompt = { name, description, fields, body, text, original: text };
  const named = kind === "command" ? prompt : withField(prompt, "name", name);
  const complete = stated || kind === "command" ? named : withField(named, "description", description);
  // Outside a plugin, an agent has to name itself. No client finds front matter below a blank line.
  const original = files.original(path);
  const loadsAsItIs = (kind !== "agent" || own !== "") && !/^\ufeff?[ \t\r\n]+---/.test(original);
  return { ...complete, original: loadsAsItIs ? original : complete.text };
}
