// One loopback server that stands in for every model API and follows a script. Most tests get it from withClients().
//
// A script is a list of steps, or a function from a request to such a list, which gives each conversation its own:
//
//   [{ shell: "ls" }, { text: "Two files." }]
//   (request) => (request.subagent ? [{ text: "PASS" }] : [{ delegate: "reviewer", prompt: "Review it." }])
//
// A request gets the step at its `turn`, so parallel conversations and retries need no state. Past the end of the list
// it gets the text "done". A step is an action, a list of actions for one reply, or an (async) function of the request
// that returns either. Each action works for every client:
//
//   { text }                            a message
//   { shell }                           run a command
//   { write, content }                  write the file at the path `write`
//   { delegate, prompt, input? }        run that agent in a fresh context and wait; `input` adds to the tool's input
//   { answer }                          the structured answer under --json-schema or --output-schema
//   { tool, input, namespace? }         any other tool, by the client's own name for it
//   { status, error?, headers? }        an HTTP error
//   { hang: true }                      never answer
//   { drop: true }                      close the connection with no answer
//
// An action may add `usage: { input_tokens, output_tokens }`; the default is 100 and 10.
//
// `api.requests` records { client, model, effort, subagent, turn, text, results, body, headers }: `text` is all that
// the model is shown except tool definitions, and `results` has the text of each tool result so far.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { anthropic } from "./anthropic.ts";
import { copilot, opencode } from "./chat.ts";
import { openai } from "./openai.ts";

function strings(value) {
  return typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(strings);
}

async function readRequest(protocol, incoming) {
  const { headers } = incoming;
  const body = await json(incoming);
  const { prompt, results, ...described } = protocol.describe(body, headers);
  return {
    client: protocol.client,
    model: body.model,
    ...described,
    text: strings(prompt).join("\n"),
    results: results.map(({ content, output }) => strings(content ?? output).join("\n")),
    body,
    headers,
  };
}

async function nextActions(script, request) {
  const called = (value) => (typeof value === "function" ? value(request) : value);
  const steps = await called(script);
  return [(await called(steps?.[request.turn])) ?? { text: "done" }].flat();
}

function sendError(response, { status, error, headers }) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ type: "error", error: { type: "api_error", message: `mock ${status}`, ...error } }));
}

/** Serves until the test ends. Assign `api.script` to change what later requests get. */
export async function mockApi(script = []) {
  const api = { script, requests: [] };
  const server = createServer(async (incoming, response) => {
    const protocol = [anthropic, openai, copilot, opencode].find(({ path }) => path === incoming.url.split("?")[0]);
    if (!protocol) return sendError(response, { status: 404 });
    const request = await readRequest(protocol, incoming);
    api.requests.push(request);
    const actions = await nextActions(api.script, request);
    if (actions[0].hang) return;
    if (actions[0].drop) return response.destroy();
    if (actions[0].status) return sendError(response, actions[0]);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of protocol.events(actions, request)) {
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end(protocol.ending);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(api, { url: `http://127.0.0.1:${server.address().port}` });
}
