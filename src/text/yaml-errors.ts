import { type Document, visit, YAMLParseError } from "yaml";

/** A document's errors, with one that the parser leaves for later: `*.sh` is an alias, and names no anchor. */
export function yamlErrors(document: Document): YAMLParseError[] {
  const errors = [...document.errors];
  visit(document, {
    Alias(_, node) {
      const [start, end] = node.range ?? [0, 0];
      const message = `*${node.source} names no anchor. If it is a glob, put it in quotes`;
      if (!node.resolve(document)) errors.push(new YAMLParseError([start, end], "BAD_ALIAS", message));
    },
  });
  return errors;
}
