// The OpenAI Responses API as Codex speaks it. Tests use it through mock-api.ts.
import { randomUUID } from "node:crypto";

const newId = () => randomUUID().replaceAll("-", "");
const message = (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
const isFromModel = (item) => item?.role === "assistant" || /_call$/.test(item?.type);

function call(name, input, namespace) {
  const payload =
    typeof input === "string"
      ? { type: "custom_tool_call", input }
      : { type: "function_call", arguments: JSON.stringify(input) };
  return { call_id: `call_${newId()}`, name, namespace, ...payload };
}

function addFile(path, content) {
  const lines = content.replace(/\n$/, "").replace(/^/gm, "+");
  return `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\n`;
}

function items(action) {
  if (action.shell) return call("exec_command", { cmd: action.shell, login: false });
  if (action.write) return call("apply_patch", addFile(action.write, action.content));
  if (action.answer) return message(JSON.stringify(action.answer));
  if (action.tool) return call(action.tool, action.input ?? {}, action.namespace);
  if (action.delegate) {
    const task = { task_name: `task_${newId()}`, agent_type: action.delegate, message: action.prompt };
    return [
      call("spawn_agent", { ...task, fork_turns: "none", ...action.input }, "collaboration"),
      call("wait_agent", { timeout_ms: 60_000 }, "collaboration"),
    ];
  }
  return message(action.text);
}

export const openai = {
  client: "codex",
  path: "/v1/responses",

  describe: ({ reasoning, instructions, input }, headers) => ({
    effort: reasoning?.effort,
    subagent: "x-openai-subagent" in headers,
    turn: input.filter((item, index) => isFromModel(item) && !isFromModel(input[index - 1])).length,
    prompt: [instructions, input.filter(({ type }) => type !== "additional_tools")],
    results: input.filter(({ type }) => /_call_output$/.test(type)),
  }),

  events(actions) {
    const id = `resp_${newId()}`;
    const usage = { input_tokens: 100, output_tokens: 10, ...actions[0].usage };
    usage.total_tokens = usage.input_tokens + usage.output_tokens;
    return [
      { type: "response.created", response: { id } },
      ...actions.flatMap(items).map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response: { id, usage } },
    ];
  },
};
