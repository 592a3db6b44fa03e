// The real clients with no login, behind a loopback proxy that plays every vendor's host and forwards nothing.
//
//   const vendors = await withVendors(project);
//   vendors.answers["/oauth/token"] = () => ({ status: 503 });    // by the end of the path
//   vendors.sent("Do the task.")                                  // ["api.anthropic.com/v1/messages with key-1"]
//
// `vendors.url` is a gateway's address. Every call to a model is refused, so that the client ends at once.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { CLIENT_IDS } from "../../../src/clients/index.ts";
import { putOnPath, QUIET } from "./clients.ts";

const HOSTS = [
  "*.claude.com",
  "*.anthropic.com",
  "chatgpt.com",
  "*.openai.com",
  "opencode.ai",
  "*.github.com",
  "*.githubcopilot.com",
];
const ok = (json) => () => ({ status: 200, json });

const COPILOT_MODEL = {
  ...{ id: "claude-sonnet-5.5", name: "Sonnet", model_picker_enabled: true, policy: { state: "enabled" } },
  supported_endpoints: ["/chat/completions"],
  capabilities: {
    ...{ type: "chat", family: "claude", supports: { streaming: true, tool_calls: true } },
    limits: { max_prompt_tokens: 100_000, max_context_window_tokens: 128_000, max_output_tokens: 8000 },
  },
};

/** What the clients ask of a subscription before they call a model. */
const ACCOUNTS = {
  "/accounts/check": ok({
    accounts: [
      {
        id: "a",
        plan_type: "plus",
        structure: "personal",
        workspace_backend_origin: "https://chatgpt.com",
        account_routing_override: "NO_CONSTRAINT",
      },
    ],
    account_ordering: ["a"],
    default_account_id: "a",
  }),
  "/copilot_internal/user": ok({
    ...{ login: "rider", chat_enabled: true, cli_enabled: true, copilot_plan: "individual", access_type_sku: "plus" },
    endpoints: { api: "https://api.githubcopilot.com" },
  }),
  "api.githubcopilot.com/models": ok({ data: [COPILOT_MODEL] }),
};

function certificate(folder) {
  const names = `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`;
  const made = folder.run("openssl", [
    ...["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "cert.pem", "-subj", "/CN=mock"],
    ...["-addext", "basicConstraints=critical,CA:FALSE", "-addext", names],
  ]);
  if (made.code !== 0) throw new Error(made.output);
  return { key: folder.read("key.pem"), cert: folder.read("cert.pem") };
}

/** A signature differs for each request, so of that only the key's id is kept. */
function loginOf(headers) {
  const login = headers.authorization ?? headers["x-api-key"] ?? "no login";
  return /Credential=(\w+)/.exec(login)?.[1] ?? login.replace(/^Bearer /, "");
}

export async function withVendors(folder) {
  const [requests, answers] = [[], { ...ACCOUNTS }];
  const serve = async (incoming, response) => {
    const { headers, method } = incoming;
    const address = headers.host + incoming.url.replace(/\?.*/, "");
    const request = { address, headers, body: String(await buffer(incoming)) };
    requests.push(request);
    const answer = Object.entries(answers).find(([ending]) => address.endsWith(ending))?.[1];
    // With 426, Codex gives up on a WebSocket at once.
    const refusal = { status: method === "POST" ? 400 : headers.upgrade ? 426 : 404 };
    const { status, json = { error: { message: "refused by the mock" } } } = (await answer?.(request)) ?? refusal;
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
  };
  const keys = folder.at("../keys");
  const hosts = createTlsServer(certificate(keys), serve);
  const server = createServer(serve).on("connect", (_, socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    hosts.emit("connection", socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;

  const plainBodies = ["-c", "features.enable_request_compression=false"];
  for (const id of CLIENT_IDS) putOnPath(folder, id, id === "codex" ? plainBodies : []);
  Object.assign(folder.env, QUIET, {
    ...{ HTTPS_PROXY: url, NO_PROXY: "127.0.0.1" },
    ...{ NODE_EXTRA_CA_CERTS: keys.join("cert.pem"), SSL_CERT_FILE: keys.join("cert.pem") },
    // The clouds' libraries would otherwise look for a metadata server.
    ...{ AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" },
  });

  /** Where the requests that held `text` went, and with which login. A model's name in the path is left out. */
  const sent = (text) => [
    ...new Set(
      requests
        .filter(({ body }) => body.includes(text))
        .map(
          ({ address, headers }) =>
            `${address.replace(url.slice(7), "").replace(/\/models?\/.*/, "")} with ${loginOf(headers)}`,
        ),
    ),
  ];
  return { url, requests, answers, sent };
}
