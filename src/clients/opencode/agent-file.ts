import { basename } from "node:path";
import type { ParseAgent } from "../agent-file.ts";
import { parseMarkdownPrompt } from "../markdown-prompt.ts";

export const parseOpencodeAgent: ParseAgent = (text, path) => {
  const fields = parseMarkdownPrompt(text);
  if (typeof fields.tools === "string" || Array.isArray(fields.tools))
    throw new Error("its `tools` is a list, and has to be a map such as `bash: false`");
  return { ...fields, name: fields.name ?? basename(path, ".md"), effort: fields.variant ?? fields.reasoningEffort };
};
