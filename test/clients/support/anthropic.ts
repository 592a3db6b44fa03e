// The Anthropic Messages API as Claude Code speaks it. Tests use it through mock-api.ts.
import { randomUUID } from "node:crypto";

const call = (name, input) => ({ type: "tool_use", id: `toolu_${randomUUID()}`, name, input });

function block(action) {
  if (action.shell) return call("Bash", { command: action.shell });
  if (action.write) return call("Write", { file_path: action.write, content: action.content });
  if (action.answer) return call("StructuredOutput", action.answer);
  if (action.tool) return call(action.tool, action.input ?? {});
  if (action.delegate) {
    const { delegate, prompt, input } = action;
    return call("Agent", {
      subagent_type: delegate,
      description: delegate,
      prompt,
      run_in_background: false,
      ...input,
    });
  }
  return { type: "text", text: action.text };
}

function blockEvents(content, index) {
  const [empty, delta] =
    content.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: content.text }]
      : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(content.input) }];
  return [
    { type: "content_block_start", index, content_block: { ...content, ...empty } },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

export const anthropic = {
  client: "claude",
  path: "/v1/messages",

  describe: (body, headers) => ({
    effort: body.output_config?.effort,
    subagent: "x-claude-code-agent-id" in headers,
    turn: body.messages.filter(({ role }) => role === "assistant").length,
    prompt: [body.system, body.messages],
    results: body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result"),
  }),

  events(actions, { model }) {
    const content = actions.map(block);
    const usage = { input_tokens: 100, output_tokens: 10, ...actions[0].usage };
    const stop_reason = content.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn";
    const message = { id: `msg_${randomUUID()}`, type: "message", role: "assistant", model, content: [], usage };
    return [
      { type: "message_start", message },
      ...content.flatMap(blockEvents),
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ];
  },
};
