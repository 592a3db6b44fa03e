import type { PlanDraft } from "../tracker.ts";
import { readBlocks } from "./blocks.ts";

const oneLine = (text: string): string => text.replace(/\s+/g, " ").trim();

function pathsLine(label: string, paths: string[]): string {
  return paths.length > 0 ? `${label}: ${paths.map((path) => `\`${path}\``).join(", ")}` : "";
}

/** Keeps free text from starting a task, ending one, setting its order or swallowing what follows. */
function contained(text: string): string {
  const { lines, literal, headings, unclosed } = readBlocks(text.trim());
  if (unclosed !== undefined) return text.trim().replace(/^/gm, "> ");
  const headed = new Set(headings.map(({ line }) => line));
  const escaped = lines.map((line, at) => {
    if (headed.has(at)) return `**${line.replace(/^\s*#+\s*/, "").trim()}**\n`;
    return literal.has(at) ? line : line.replace(/^([\s*_+-]*(?:after|files|forbidden)[*_]*):/i, "$1\\:");
  });
  return escaped.join("\n").trim();
}

/** The text of a plan that `parsePlan` reads back. */
export function writePlan({ title, context, acceptance, tasks }: PlanDraft): string {
  const criteria = acceptance.map((criterion) => `- ${oneLine(criterion)}`).join("\n");
  const sections = tasks.flatMap(({ id, title, body, files = [], forbidden = [], after }) => {
    const text = contained(body);
    const hasOpenBox = readBlocks(text).items.some(({ box }) => box === "open");
    return [
      `### Task ${id}: ${oneLine(title)}`,
      pathsLine("Files", files),
      pathsLine("Forbidden", forbidden),
      after ? `After: ${after.join(", ") || "none"}` : "",
      text,
      hasOpenBox ? "" : "- [ ] Done",
    ];
  });
  const head = [`# ${oneLine(title)}`, contained(context), criteria && `## Acceptance\n\n${criteria}`, "## Tasks"];
  return `${[...head, ...sections].filter(Boolean).join("\n\n")}\n`;
}
