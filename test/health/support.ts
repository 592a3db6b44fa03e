import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished } from "vitest";

export const BOM = "\ufeff";

export function findings(project, check, ...args) {
  return project.dom("doctor", "--json", ...args).json.findings.filter((finding) => finding.check === check);
}

export function applyFixes(project, found) {
  for (const { fix } of found) {
    const { code, output } = project.run("sh", ["-c", fix]);
    expect(code, `${fix}\n${output}`).toBe(0);
  }
}

/** A loopback server that gives every request one answer. It also records what is asked of it as a proxy. */
export async function server(body = "", status = 200) {
  const asked = [];
  const http = createServer((request, response) => {
    asked.push(request.url);
    response.writeHead(status).end(body);
  }).on("connect", (request, socket) => {
    asked.push(request.url);
    socket.destroy();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  return { asked, url: `http://127.0.0.1:${http.address().port}` };
}
