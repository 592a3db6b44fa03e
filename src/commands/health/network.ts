// Proxy settings, which need no network to check, and the clients' APIs, which do.
import { join } from "node:path";
import type { Client } from "../../clients/client.ts";
import { textOf } from "../../clients/probe/files.ts";
import { fileFinding, type HealthFinding } from "../../clients/probe/probe.ts";
import { PROXY_VARIABLES } from "../../clients/probe/program.ts";
import { errorMessage } from "../../platform/errors.ts";
import { homeFolder } from "../../platform/folders.ts";
import { isOnPath } from "../../platform/programs.ts";
import { type Check, failing } from "./check.ts";

const TIMEOUT_MS = 10_000;
const PROFILES = [".zshrc", ".zprofile", ".zshenv", ".bashrc", ".bash_profile", ".profile"];
const UNSERVED_REGIONS = ["BY", "CN", "CU", "HK", "IR", "KP", "MO", "RU", "SY"];
const SET_PROXY = "export HTTPS_PROXY=http://HOST:PORT";

/** An address without the password that it may hold. */
const shown = (address: string): string => address.replace(/^(\w+:\/\/)?.*@/s, "$1");

function isHttp(address: string): boolean {
  return /^https?:\/\//i.test(address) && URL.canParse(address);
}

/** A variable that a profile sets without `export` shows in the shell, and never reaches a client. */
function unexported(name: string): HealthFinding[] {
  if (process.env[name] !== undefined) return [];
  return PROFILES.map((profile) => join(homeFolder(), profile)).flatMap((path) => {
    const text = textOf(path);
    if (
      !new RegExp(`^${name}=\\S*\\s*(?:#.*)?$`, "m").test(text) ||
      new RegExp(`^[^#\n]*export\\b.*\\b${name}\\b`, "m").test(text)
    )
      return [];
    return fileFinding(
      "warning",
      path,
      `${name} is set but not exported, so the clients do not see it`,
      `export ${name}`,
    );
  });
}

export function checkProxy(): Check {
  const { env } = process;
  const names = PROXY_VARIABLES.flatMap((name) => [name, name.toLowerCase()]);
  const set = names.filter((name) => env[name]);
  const findings = names.flatMap(unexported);
  const flag = (message: string, fix: string): unknown => findings.push({ level: "warning", message, fix });
  for (const name of set) {
    const [value = "", lower] = [env[name], name.toLowerCase()];
    if (!/^all/i.test(name) && !isHttp(value)) {
      flag(
        `${name} is ${shown(value)}, and the clients need an http:// or https:// address`,
        SET_PROXY.replace("HTTPS_PROXY", name),
      );
    }
    if (env[lower] && env[lower] !== value)
      flag(`${name} and ${lower} differ, so programs use different proxies`, `export ${lower}="$${name}"`);
  }
  const [other] = set;
  if (other && !env.HTTPS_PROXY && !env.https_proxy) {
    const fix = isHttp(env[other] ?? "") ? `export HTTPS_PROXY="$${other}"` : SET_PROXY;
    flag(`${other} is set and HTTPS_PROXY is not, so API calls may go around the proxy`, fix);
  }
  return {
    name: "proxy",
    detail: set.map((name) => `${name}=${shown(env[name] ?? "")}`).join(" ") || "none set",
    findings,
  };
}

/** Any answer shows that the API is reachable. The vendors' hosts also say, at this path, where they see us from. */
export async function checkNetwork(client: Client): Promise<Check> {
  let origin = "its API";
  try {
    const endpoint = await (await client.probe?.())?.endpoint(isOnPath(client.program));
    if (!endpoint) return { name: "network", detail: "not checked, as its settings name no address", findings: [] };
    origin = new URL(endpoint).origin;
    const response = await fetch(`${origin}/cdn-cgi/trace`, {
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if ([407, 502, 503, 504].includes(response.status)) throw new Error(`HTTP ${response.status}`);
    const region = /^loc=(\w+)/m.exec(await response.text())?.[1];
    if (region && UNSERVED_REGIONS.includes(region)) {
      return failing(
        "network",
        "warning",
        `${origin} sees your traffic come from ${region}, a region that it may not serve`,
        SET_PROXY,
      );
    }
    return { name: "network", detail: `${origin} is reachable; egress region ${region ?? "unknown"}`, findings: [] };
  } catch (error) {
    return failing("network", "error", `${origin} cannot be reached: ${shown(errorMessage(error))}`, SET_PROXY);
  }
}
