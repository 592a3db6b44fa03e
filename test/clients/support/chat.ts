// The Chat Completions API as Copilot CLI and opencode speak it. Tests use it through mock-api.ts.
import { randomUUID } from "node:crypto";

const TOOLS = {
  copilot: {
    shell: (command) => ["bash", { command, description: "Run it" }],
    write: (path, file_text) => ["create", { path, file_text }],
    delegate: (role, prompt) => ["task", { agent_type: role, name: role, description: role, prompt }],
  },
  opencode: {
    shell: (command) => ["bash", { command }],
    write: (filePath, content) => ["write", { filePath, content }],
    delegate: (role, prompt) => ["task", { subagent_type: role, description: role, prompt }],
  },
};

function toolCall(tools, action) {
  if (action.shell) return tools.shell(action.shell);
  if (action.write) return tools.write(action.write, action.content);
  if (action.delegate) return tools.delegate(action.delegate, action.prompt);
  return action.tool && [action.tool, {}];
}

function chat(client, isSubagent) {
  return {
    client,
    path: `/${client}/chat/completions`,
    ending: "data: [DONE]\n\n",

    describe: (body, headers) => ({
      effort: body.reasoning_effort,
      subagent: isSubagent(headers),
      turn: body.messages.filter(({ role }) => role === "assistant").length,
      prompt: body.messages,
      results: body.messages.filter(({ role }) => role === "tool"),
    }),

    events(actions, { model }) {
      const calls = actions.flatMap((action, index) => {
        const [name, input] = toolCall(TOOLS[client], action) || [];
        const call = { name, arguments: JSON.stringify({ ...input, ...action.input }) };
        return name ? [{ index, id: `call_${randomUUID()}`, type: "function", function: call }] : [];
      });
      // Neither client takes a schema, so an answer is JSON in the text.
      const content = actions.map(({ text = "", answer }) => (answer ? JSON.stringify(answer) : text)).join("");
      const delta = { role: "assistant", ...(calls.length > 0 ? { tool_calls: calls } : { content }) };
      const { input_tokens = 100, output_tokens = 10 } = actions[0].usage ?? {};
      const usage = {
        prompt_tokens: input_tokens,
        completion_tokens: output_tokens,
        total_tokens: input_tokens + output_tokens,
      };
      const head = { id: `chat_${randomUUID()}`, object: "chat.completion.chunk", created: 1, model };
      return [
        { ...head, choices: [{ index: 0, delta, finish_reason: null }] },
        { ...head, choices: [{ index: 0, delta: {}, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }], usage },
      ];
    },
  };
}

export const copilot = chat("copilot", (headers) => headers["x-interaction-type"] === "conversation-subagent");
export const opencode = chat("opencode", (headers) => "x-parent-session-id" in headers);
