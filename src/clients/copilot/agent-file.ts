import { basename } from "node:path";
import type { ParseAgent } from "../agent-file.ts";
import { parseMarkdownPrompt } from "../markdown-prompt.ts";

export const parseCopilotAgent: ParseAgent = (text, path) => {
  const fields = parseMarkdownPrompt(text);
  return {
    ...fields,
    name: fields.name ?? basename(path).replace(/(?:\.agent)?\.md$/, ""),
    // A list of models is tried in order.
    model: [fields.model].flat()[0],
    effort: fields["reasoning-effort"],
  };
};
