// The network of a setup whose code a task has changed: the internet and the user's registries, and no other local server.
//
// On Linux the command has a loopback of its own, and our only way in is a socket file. So a relay in the sandbox
// listens on some ports there, and passes each connection to a socket on which we listen outside:
//
//   npm ─▶ localhost:PROXY_PORT ─▶ relay ─▶ PROXY_PORT (file) ─▶ the proxy, which judges the address ─▶ the internet
//   npm ─▶ localhost:4873       ─▶ relay ─▶ 4873 (file)       ─▶ the user's registry on localhost:4873
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { BlockList, connect, createServer, isIP, type NetConnectOpts, type Server, type Socket } from "node:net";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import type { Environment } from "./credentials.ts";
import { addressOf, isOnLoopback, type ServerAddress } from "./registries.ts";

/** Any port would do that a setup is unlikely to want for itself. */
const PROXY_PORT = 23128;
const MAX_REQUEST_HEAD = 2 ** 16;

function inRanges(ranges: string[], ip: string): boolean {
  const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const [address = "", bits] of ranges.map((range) => range.split("/")))
    if (bits) list.addSubnet(address, Number(bits), family(address));
    else list.addAddress(address, family(address));
  return list.check(ip, family(ip));
}

/** This machine, a cloud's metadata service, and the private network. HTTPS there is open, for a company's git host. */
export function isLocalServer(ip: string, port: number): boolean {
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) => addresses.map(({ address }) => address));
  const machine = ["127.0.0.0/8", "0.0.0.0/8", "::/127", "169.254.0.0/16", "fe80::/10", ...own];
  const nearby = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"];
  return inRanges(machine, ip) || (port !== 443 && inRanges(nearby, ip));
}

function listen(onConnection: (client: Socket) => void): Server {
  return createServer({ allowHalfOpen: true }, (client) => onConnection(client.on("error", () => {})));
}

function forward(client: Socket, to: NetConnectOpts, first: Buffer | string = ""): Socket {
  const server = connect({ ...to, allowHalfOpen: true }).on("error", () => client.destroy());
  client.on("close", () => server.destroy());
  server.write(first);
  client.pipe(server).pipe(client);
  return server;
}

/** The user's own proxy, if requests for `url` go through one. */
function usersProxy({ protocol, hostname }: URL, environment: Environment): URL | undefined {
  const variable = (name: string): string => environment[name] || environment[name.toUpperCase()] || "";
  const exceptions = variable("no_proxy").split(/[\s,]+/);
  const isExcepted = exceptions.some((it) => it === "*" || `.${hostname}`.endsWith(it.replace(/^\*?\.?/, ".")));
  const proxy = variable(protocol.replace(":", "_proxy"));
  return proxy && !isExcepted ? new URL(proxy.includes("://") ? proxy : `http://${proxy}`) : undefined;
}

/** `request` starts with the whole head, such as `CONNECT host:443 HTTP/1.1` or `GET http://host/path HTTP/1.1`. */
async function answer(
  client: Socket,
  request: string,
  registries: ServerAddress[],
  environment: Environment,
): Promise<void> {
  const [, method, target = "", headers = "", body = ""] = /^(\w+) (\S+) \S+(.*?)\r\n\r\n(.*)/s.exec(request) ?? [];
  const isTunnel = method === "CONNECT";
  const url = new URL(isTunnel ? `https://${target}` : target);
  const { host, port } = addressOf(url);
  const proxy = usersProxy(url, environment);
  // Behind a proxy, only that may know the name.
  const ips = await lookup(host, { all: true }).catch((error) => (proxy ? [] : Promise.reject(error)));
  const isRegistry = registries.some((it) => it.host === host && it.port === port);
  if (!isRegistry && ips.some(({ address }) => isLocalServer(address, port)))
    return void client.end("HTTP/1.1 403 Local server refused by the sandbox\r\nContent-Length: 0\r\n\r\n");

  // The next request on this connection could be for another host.
  const closing = isTunnel ? headers : `${headers.replace(/\r\n(?:proxy-)?connection:.*/gi, "")}\r\nConnection: close`;
  const rewritten = (path: string, more = ""): Buffer =>
    Buffer.from(`${method} ${path} HTTP/1.1${closing}${more}\r\n\r\n${body}`, "latin1");
  if (proxy) {
    const login = btoa(decodeURIComponent(`${proxy.username}:${proxy.password}`));
    forward(client, addressOf(proxy), rewritten(target, proxy.username && `\r\nProxy-Authorization: Basic ${login}`));
    return;
  }
  // These are the addresses that were judged, whatever the name means a moment later.
  const judged: NetConnectOpts = { host, port, autoSelectFamily: true, lookup: (_, __, found) => found(null, ips) };
  if (!isTunnel) return void forward(client, judged, rewritten(url.pathname + url.search));
  forward(client, judged, Buffer.from(body, "latin1")).once("connect", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
}

function proxyServer(registries: ServerAddress[], environment: Environment): Server {
  return listen((client) => {
    let request = "";
    client.on("data", function read(bytes: Buffer): void {
      request += bytes.toString("latin1");
      if (request.length < MAX_REQUEST_HEAD && !request.includes("\r\n\r\n")) return;
      client.pause().off("data", read);
      answer(client, request, registries, environment).catch(() => client.end("HTTP/1.1 502 Bad Gateway\r\n\r\n"));
    });
  });
}

/** The changes to `environment` under which tools use our proxy. Yarn, Node's `fetch` and Java each have their own. */
function proxyVariables(environment: Environment): Environment {
  const url = `http://127.0.0.1:${PROXY_PORT}`;
  const own = "localhost,127.0.0.1,::1";
  const usual = Object.entries({ http_proxy: url, https_proxy: url, all_proxy: undefined, no_proxy: own });
  const forJava = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${PROXY_PORT}`),
    "-Daether.connector.http.useSystemProperties=true",
  ];
  return {
    ...Object.fromEntries([...usual, ...usual.map(([name, value]) => [name.toUpperCase(), value])]),
    ...{ YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url, NODE_USE_ENV_PROXY: "1" },
    JAVA_TOOL_OPTIONS: [environment.JAVA_TOOL_OPTIONS ?? [], forJava].flat(2).join(" "),
  };
}

/**
 * Serves a sandbox while `run` runs. `run` gets what to put before its command, inside the sandbox, and changes to
 * `environment`. The sandbox must show `folder`, which is made for the sockets, and our own program.
 */
export async function withPublicNetwork<Result>(
  registries: ServerAddress[],
  environment: Environment,
  folder: string,
  run: (prefix: string[], env: Environment) => Promise<Result>,
): Promise<Result> {
  const servers = new Map([[PROXY_PORT, proxyServer(registries, environment)]]);
  for (const registry of registries.filter(isOnLoopback))
    servers.set(
      registry.port,
      listen((client) => forward(client, registry)),
    );
  mkdirSync(folder);
  try {
    await Promise.all([...servers].map(([port, server]) => once(server.listen(join(folder, `${port}`)), "listening")));
    const afterRelay = '{ "$0" sandbox-relay "$1" & } | read -r _; shift; exec "$@"';
    return await run(["/bin/sh", "-c", afterRelay, process.execPath, folder], proxyVariables(environment));
  } finally {
    for (const server of servers.values()) server.close();
  }
}

/** Runs inside the sandbox, and ends with it. It prints a line once it listens. */
export async function relay(folder: string): Promise<number> {
  const listening = readdirSync(folder).map((port) =>
    once(listen((client) => forward(client, { path: join(folder, port) })).listen(Number(port)), "listening"),
  );
  // Nothing in the sandbox may listen on a port below 1024.
  await Promise.allSettled(listening);
  console.log();
  return 0;
}
