import { parse } from "smol-toml";

export function parseCodexAgent(text: string): Record<string, unknown> {
  const fields = parse(text);
  if (!fields.developer_instructions) throw new Error("it has no developer_instructions");
  return { ...fields, effort: fields.model_reasoning_effort, body: fields.developer_instructions };
}
