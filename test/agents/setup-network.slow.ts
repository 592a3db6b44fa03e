// What a setup reaches once a worker has changed the code. Every server here is the test's own, on the loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { isLocalServer } from "../../src/sandbox/public-network.ts";
import { registriesIn } from "../../src/sandbox/registries.ts";
import { job, project, slice, states } from "../run/support.ts";
import { BINARY } from "../support/sandbox.ts";
import { hasSandbox } from "./support.ts";

async function server() {
  const requests = [];
  const made = createServer((request, response) => {
    requests.push(request.url);
    response.end("answer");
  });
  await once(made.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void made.close().closeAllConnections());
  const { port } = made.address();
  return { requests, port, url: `http://127.0.0.1:${port}` };
}

/** `node get.js WAY URL` prints the status of a request: direct, or through the proxy in one of its two ways. */
const GET = `const [way, url] = process.argv.slice(2), { host, pathname } = new URL(url);
const to = new URL(way === "direct" ? url : process.env.http_proxy);
const socket = require("net").connect(to.port, to.hostname);
const get = (path) => socket.write("GET " + path + " HTTP/1.1\\r\\nHost: x\\r\\nConnection: close\\r\\n\\r\\n");
if (way === "tunnel") socket.write("CONNECT " + host + " HTTP/1.1\\r\\n\\r\\n"), socket.once("data", () => get(pathname));
else get(way === "direct" ? pathname : url);
let text = "";
socket.on("data", (more) => (text += more)).on("close", () => process.exit(text.endsWith("answer") ? 0 : 1));
socket.on("error", (error) => console.log(error.code));`;
const WAYS = ["direct", "plain", "tunnel"];

const start = (repo, keys) => repo.start(BINARY, job(repo, keys)).done;
const anywhere = [slice("a", { files_in_scope: ["**"], no_retry: true })];

/** Real npm, and a worker that gives the project this `postinstall` script. */
function addingScript(postinstall, files = {}) {
  const repo = project({ "package.json": "{}", "get.js": GET, ".gitignore": "node_modules\n", ...files });
  repo.program("npm", `PATH='${process.env.PATH}' exec npm "$@"`);
  repo.notes.write({ "package.json": JSON.stringify({ scripts: { postinstall } }) });
  const keys = { setup_command: "npm install --no-package-lock", check_command: "true", slices: anywhere };
  return { repo, keys: { ...keys, worker: 'cp "$NOTES/package.json" .' } };
}

describe.skipIf(!hasSandbox)("an install script that a worker adds", () => {
  test("reaches the registries that the user names, and no other local server", async () => {
    const [database, inHome, inProject] = await Promise.all([server(), server(), server()]);
    const script = [
      ...WAYS.map((way) => `! node get.js ${way} ${database.url}/`),
      `! node get.js tunnel http://localhost:${database.port}/`,
      ...WAYS.map((way) => `node get.js ${way} ${inHome.url}/${way}`),
      `node get.js direct ${inProject.url}/`,
    ];
    const { repo, keys } = addingScript(script.join(" && "), { ".npmrc": `@acme:registry=${inProject.url}/\n` });
    repo.at(repo.home).write({ ".npmrc": `registry=${inHome.url}/\n` });
    const result = await start(repo, { ...keys, worker: `${keys.worker}; echo registry=${database.url} >>.npmrc` });
    expect(database.requests).toEqual([]);
    expect(result.code, result.output).toBe(0);
    expect(inHome.requests).toEqual(expect.arrayContaining(["/direct", "/plain", "/tunnel"]));
  });

  test("fails with the reason, until the user opens the network", async () => {
    const database = await server();
    const { repo, keys } = addingScript(`node get.js direct ${database.url}/`);
    expect(states(await start(repo, keys))).toEqual({ a: "rejected" });
    expect(repo.run("grep", ["-rl", "reaches no local server", ".git/domestique-runs"]).code).toBe(0);
    expect((await start(repo, { ...keys, arc_id: "open", sandbox_network: "host" })).code).toBe(0);
  });
});

describe.skipIf(!hasSandbox)("a script that the user's setup command runs", () => {
  const keys = { setup_command: "sh setup.sh", check_command: "true", slices: anywhere };

  test("reaches no local server once a worker has changed it", async () => {
    const database = await server();
    const repo = project({ "setup.sh": "", "get.js": GET });
    const result = await start(repo, { ...keys, worker: `echo '! node get.js direct ${database.url}/' >setup.sh` });
    expect(database.requests).toEqual([]);
    expect(result.code, result.output).toBe(0);
  });

  test("keeps the machine's network if it needs that from the start, but not for a change to a manifest", async () => {
    const database = await server();
    const repo = project({ "setup.sh": `node get.js direct ${database.url}/`, "get.js": GET });
    expect(states(await start(repo, keys))).toEqual({ a: "integrated" });
    const adding = { ...keys, arc_id: "manifest", worker: "echo {} >package.json" };
    expect(states(await start(repo, adding))).toEqual({ a: "rejected" });
  });

  test("reaches the internet through the user's own proxy", async () => {
    const proxy = await server();
    const repo = project({ "setup.sh": "", "get.js": GET });
    repo.env.http_proxy = proxy.url;
    const result = await start(repo, { ...keys, worker: "echo node get.js plain http://packages.invalid/a >setup.sh" });
    expect(result.code, result.output).toBe(0);
    expect(proxy.requests).toContain("http://packages.invalid/a");
  });
});

test.each([
  ["127.0.0.2", 443, true],
  ["::1", 80, true],
  ["::ffff:127.0.0.1", 80, true],
  ["169.254.0.1", 80, true],
  ["172.17.0.2", 5432, true],
  ["10.9.8.7", 443, false],
  ["198.51.100.7", 8080, false],
  ["2001:db8::1", 443, false],
])("is %s, port %i, a local server?", (ip, port, expected) => {
  expect(isLocalServer(ip, port)).toBe(expected);
});

test("a manifest's registries are told from the other servers that it names", () => {
  const lines = [
    '"e2e": "wait-on http://localhost:3000"',
    "<url>http://[::1]:8081/a</url>",
    "-i https://me@pypi.example/index",
  ];
  expect(registriesIn(lines)).toEqual([
    { host: "::1", port: 8081 },
    { host: "pypi.example", port: 443 },
  ]);
});
