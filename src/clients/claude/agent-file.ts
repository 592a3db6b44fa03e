import { parseMarkdownPrompt } from "../markdown-prompt.ts";

export function parseClaudeAgent(text: string): Record<string, unknown> {
  const fields = parseMarkdownPrompt(text);
  return { ...fields, model: fields.model === "inherit" ? undefined : fields.model };
}
