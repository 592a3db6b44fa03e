// The package's default entry is UMD, which breaks in a bundle.
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser/lib/esm/main.js";
import type { JsonPath } from "./draft.ts";

function refuse(text: string, offset: number, cause: string): never {
  const lines = text.slice(0, offset).split("\n");
  throw new SyntaxError(`line ${lines.length}, column ${(lines.at(-1) ?? "").length + 1}: ${cause}`);
}

function parseWithErrors(text: string, errors: ParseError[]): Node | undefined {
  try {
    return parseTree(text, errors, { disallowComments: true });
  } catch (error) {
    if (error instanceof RangeError) refuse(text, 0, "the JSON is nested too deeply");
    throw error;
  }
}

/** The tree of strict JSON. Anything else is a SyntaxError that says where and why. */
export function strictTree(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseWithErrors(text, errors);
  const [first] = errors;
  if (!first) return tree as Node;
  const code = printParseErrorCode(first.error);
  const [before, after] = [text.slice(0, first.offset).trimEnd(), text.slice(first.offset)];
  if (code === "InvalidCommentToken") refuse(text, first.offset, "JSON allows no comments");
  if (before.endsWith(",") && /^[\]}]/.test(after)) refuse(text, before.length - 1, "JSON allows no trailing comma");
  if (after === "") refuse(text, first.offset, "the file ends before its JSON does");
  return refuse(text, first.offset, code.replace(/\B[A-Z]/g, " $&").toLowerCase());
}

/** An array's element, or an object's property with its key. */
export function memberOf(text: string, container: Node, key: string | number): Node | undefined {
  if (typeof key === "number") return container.children?.[key];
  const [member, again] = container.children?.filter((property) => property.children?.[0]?.value === key) ?? [];
  if (again) refuse(text, again.offset, `the key ${JSON.stringify(key)} appears twice`);
  return member;
}

export function valueNode(member: Node): Node {
  return member.type === "property" ? (member.children?.[1] as Node) : member;
}

/** The container that holds the end of `path`, if it exists. Refuses a key that is there twice, and a wrong type. */
export function containerOf(text: string, root: Node, path: JsonPath): Node | undefined {
  let node = root;
  for (const [index, key] of path.entries()) {
    const type = typeof key === "number" ? "array" : "object";
    const name = index === 0 ? "the top level" : JSON.stringify(path.slice(0, index).join("."));
    if (node.type !== type) refuse(text, node.offset, `${name} must be an ${type}`);
    if (index === path.length - 1) break;
    const member = memberOf(text, node, key);
    if (!member) return undefined;
    node = valueNode(member);
  }
  return node;
}
