import { type Document, isMap, isNode, isScalar, parseDocument } from "yaml";
import type { KeyEntry, Section, Syntax } from "./syntax.ts";

/** The parser is slow, and quadratic in the number of keys. Real front matter is a few hundred bytes. */
const MAX_LENGTH = 16 * 1024;
/** A private-use character, as long as the colon that it stands in for, so that offsets hold. */
const MASKED_COLON = "\ue000";

/** Clients accept `description: Use when: asked` in front matter, which YAML does not. */
function maskColons(text: string): string {
  return text.replace(
    /^([\w-]+: +)([^\s"'[{|>&*!#].*)/gm,
    (_, key: string, value: string) => key + value.replace(/:(?=\s|$)/g, MASKED_COLON),
  );
}

function read(text: string): { document: Document; values: Record<string, unknown> } | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  try {
    const document = parseDocument(text, { prettyErrors: false, logLevel: "error" });
    if (document.errors.length > 0 || (document.contents && !isMap(document.contents) && document.toJS() !== null)) {
      return undefined;
    }
    const unmask = (_: unknown, value: unknown): unknown =>
      typeof value === "string" ? value.replaceAll(MASKED_COLON, ":") : value;
    return { document, values: document.toJS({ reviver: unmask }) ?? {} };
  } catch {
    // An alias that has no anchor, or that holds itself.
    return undefined;
  }
}

function section(text: string, parseable: string): Section | undefined {
  const parsed = read(parseable);
  if (!parsed) return undefined;
  const map = parsed.document.contents;
  if (!isMap(map)) return { entries: [], tail: text };
  if (map.flow) return undefined;
  const lineEnd = (offset: number): number => text.indexOf("\n", offset - 1) + 1;
  const entries: KeyEntry[] = [];
  let position = 0;
  for (const { key, value } of map.items) {
    if (!isScalar(key) || !key.range || !isNode(value) || !value.range) return undefined;
    const start = text.lastIndexOf("\n", key.range[0]) + 1;
    const end = lineEnd(value.range[1]);
    const nested = isMap(value) && !value.flow;
    const afterKey = key.range[1] + (/^[ \t]*:[ \t]*/.exec(text.slice(key.range[1], end))?.[0].length ?? 0);
    const sourceStart = nested ? lineEnd(key.range[1]) : Math.min(afterKey, value.range[0]);
    const sourceEnd = nested ? end : Math.min(value.range[1], end - 1);
    if (start < position) return undefined;
    entries.push({
      key: String(key.value),
      lead: text.slice(position, start),
      opening: text.slice(start, sourceStart),
      source: text.slice(sourceStart, sourceEnd),
      closing: text.slice(sourceEnd, end),
      value: parsed.values[String(key.value)],
      nested,
    });
    position = end;
  }
  return { entries, tail: text.slice(position) };
}

export const yaml: Syntax = {
  values: (text) => read(text)?.values,
  section: (text) => section(text, text),
};

export const frontMatterYaml: Syntax = {
  values: (text) => read(maskColons(text))?.values,
  section: (text) => section(text, maskColons(text)),
};
