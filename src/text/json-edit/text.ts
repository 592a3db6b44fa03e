import type { Node } from "jsonc-parser";
import type { JsonEdit, JsonPath } from "./draft.ts";
import { pointer } from "./record.ts";
import { containerOf, memberOf, strictTree, valueNode } from "./syntax.ts";

// jsonc-parser's own `modify` reformats the neighbours of an edit, which a removal could not take back.

interface Style {
  newline: string;
  /** One level of indentation. Empty in a file that is all on one line. */
  step: string;
}

function newlineOf(text: string): string | undefined {
  return /\r?\n/.exec(text)?.[0];
}

function styleOf(text: string, root: Node): Style {
  const newline = newlineOf(text) ?? "\n";
  const inner = inside(text, root);
  const oneLine = root.children?.length && !inner.includes("\n");
  return { newline, step: oneLine ? "" : (/\n([ \t]+)"/.exec(inner)?.[1] ?? "  ") };
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, start: number, end: number, insert = ""): string {
  return text.slice(0, start) + insert + text.slice(end);
}

function spaceBefore(text: string, node: Node): string {
  return text.slice(text.slice(0, node.offset).trimEnd().length, node.offset);
}

function inside(text: string, container: Node): string {
  return text.slice(container.offset + 1, endOf(container) - 1);
}

function indentOf(text: string, node: Node): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", node.offset) + 1))?.[0] ?? "";
}

/** A value as it is written after the white space `gap`: over several lines only if it starts one. */
function write(value: unknown, gap: string, { step }: Style): string {
  const start = /\r?\n[ \t]*$/.exec(gap)?.[0];
  return start ? JSON.stringify(value, null, step).replaceAll("\n", start) : JSON.stringify(value);
}

function append(text: string, container: Node, { path, value }: JsonEdit, style: Style): string {
  const label = container.type === "object" ? `${JSON.stringify(path.at(-1))}:${style.step && " "}` : "";
  const last = container.children?.at(-1);
  if (last) {
    const gap = spaceBefore(text, last) || (style.step && " ");
    return splice(text, endOf(last), endOf(last), `,${gap}${label}${write(value, gap, style)}`);
  }
  const newline = newlineOf(inside(text, container)) ?? style.newline;
  const outer = style.step && newline + indentOf(text, container);
  const gap = outer + style.step;
  return splice(text, container.offset + 1, endOf(container) - 1, gap + label + write(value, gap, style) + outer);
}

function remove(text: string, container: Node, member: Node, spaceWhenEmpty: string): string {
  const members = container.children ?? [];
  const index = members.indexOf(member);
  const [previous, next] = [members[index - 1], members[index + 1]];
  if (previous) return splice(text, endOf(previous), endOf(member));
  if (next) return splice(text, member.offset, next.offset);
  // A checkout may have converted the file's line endings since the space was recorded.
  const newline = newlineOf(inside(text, container));
  const converted = newline && newline !== newlineOf(spaceWhenEmpty);
  const space = converted ? spaceWhenEmpty.replace(/\r?\n/g, newline) : spaceWhenEmpty;
  return splice(text, container.offset + 1, endOf(container) - 1, space);
}

/** Refuses text that is not strict JSON, or in which the way to one of these places is ambiguous or of another type. */
export function checkText(text: string, places: JsonPath[]): void {
  const root = strictTree(text);
  for (const path of [[""], ...places]) containerOf(text, root, path);
}

/**
 * Makes the edits, and changes no other byte. `spaces` has what to put back in a container that ends up empty, by
 * pointer. `filled` says the same of the empty containers that got a member.
 */
export function editText(
  original: string,
  edits: JsonEdit[],
  spaces: Record<string, string>,
): { text: string; filled: Record<string, string> } {
  const filled: Record<string, string> = {};
  let text = original;
  for (const edit of edits) {
    const root = strictTree(text);
    const style = styleOf(text, root);
    const container = containerOf(text, root, edit.path) as Node;
    const name = pointer(edit.path.slice(0, -1));
    const member = memberOf(text, container, edit.path.at(-1) as string | number);
    if (!member) {
      if (!container.children?.length) filled[name] = inside(text, container);
      text = append(text, container, edit, style);
    } else if (edit.value === undefined) text = remove(text, container, member, spaces[name] ?? "");
    else
      text = splice(text, valueNode(member).offset, endOf(member), write(edit.value, spaceBefore(text, member), style));
  }
  return { text, filled };
}
