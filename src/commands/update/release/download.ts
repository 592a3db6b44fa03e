import { writeFileSync } from "node:fs";
import { UserError } from "../../../platform/errors.ts";

export interface DownloadOptions {
  maxBytes: number;
  /** Draw a progress bar on standard error. */
  progress?: boolean;
}

const BAR_WIDTH = 20;

/** How long a server or a new binary may stay silent. */
export function timeoutSeconds(): number {
  const seconds = Number(process.env.DOMESTIQUE_UPDATE_TIMEOUT || 30);
  if (seconds > 0 && seconds <= 3600) return seconds;
  throw new UserError("DOMESTIQUE_UPDATE_TIMEOUT must be a number of seconds, above 0 and up to 3600.");
}

/** The timeout restarts with each chunk: a slow line gets through, and a stalled server does not hang cron. */
export async function download(url: URL, { maxBytes, progress }: DownloadOptions): Promise<Buffer> {
  const seconds = timeoutSeconds();
  const request = new AbortController();
  const stall = setTimeout(() => request.abort(new Error(`the server sent nothing for ${seconds} s`)), seconds * 1000);
  try {
    // Some servers label a .gz file as gzip-encoded. Its sum is that of the bytes as they are sent.
    const asSent = { headers: { "accept-encoding": "identity" }, decompress: !url.pathname.endsWith(".gz") };
    const response = await fetch(url, { signal: request.signal, ...asSent });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const total = Number(response.headers.get("content-length"));
    const chunks: Uint8Array[] = [];
    let received = 0;
    for await (const chunk of response.body ?? []) {
      stall.refresh();
      chunks.push(chunk);
      received += chunk.length;
      if (Math.max(received, total) > maxBytes) throw new Error(`it is over ${maxBytes / 1e6} MB`);
      if (progress) redraw(progressBar(received, total));
    }
    return Buffer.concat(chunks);
  } catch (error) {
    request.abort();
    throw error;
  } finally {
    clearTimeout(stall);
    if (progress) redraw("");
  }
}

/** Wrapping is off while the line is written, or a narrow terminal would scroll with each chunk. */
function redraw(line: string): void {
  writeFileSync(2, `\r\x1b[?7l${line}\x1b[K\x1b[?7h`);
}

function progressBar(received: number, total: number): string {
  const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);
  if (!total) return `Downloading ${megabytes(received)} MB`;
  const bar = "#".repeat(Math.round((BAR_WIDTH * received) / total)).padEnd(BAR_WIDTH);
  return `Downloading [${bar}] ${megabytes(received)} of ${megabytes(total)} MB`;
}
