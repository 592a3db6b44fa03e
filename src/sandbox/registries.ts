// Finds the servers that packages come from, which a setup may reach even if they are local.
import type { Environment } from "./credentials.ts";
import { toolSettingsTexts } from "./tool-settings.ts";

export interface ServerAddress {
  host: string;
  port: number;
}

const PACKAGE_MANAGERS_VARIABLE =
  /^(?:p?npm_config|YARN|BUN|COREPACK|JSR|PIP|UV|POETRY|PDM|CARGO|MAVEN|MVNW|GRADLE|BUNDLE|HEX)_|^GO(?:PROXY|SUMDB)$|_(?:MIRROR|DOWNLOAD_HOST)$/i;
/** A manifest names other servers too, as in `"e2e": "wait-on http://localhost:3000"`. */
const NAMES_A_SOURCE =
  /registr|index|mirror|repositor|resolved|tarball|source|remote|maven|nuget|links|\burl\b|\.(?:tgz|tar\.gz|whl|git)\b/i;

export function addressOf({ hostname, port, protocol }: URL): ServerAddress {
  return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) || (protocol === "https:" ? 443 : 80) };
}

export function isOnLoopback({ host }: ServerAddress): boolean {
  return /^(?:localhost|127\.[\d.]+|0\.0\.0\.0|::1)$/.test(host);
}

/** The server of each URL in `text`. */
export function addressesIn(text: string): ServerAddress[] {
  const origins = new Set(text.match(/https?:\/\/(?:[^\s/@]+@)?(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?/gi));
  return [...origins].filter((origin) => URL.canParse(origin)).map((origin) => addressOf(new URL(origin)));
}

/** Those in the lines of a project's manifests and lock files. */
export function registriesIn(lines: string[]): ServerAddress[] {
  return addressesIn(lines.filter((line) => NAMES_A_SOURCE.test(line)).join("\n"));
}

/** Those in the user's variables and in the settings of their tools. */
export function usersRegistries(environment: Environment): ServerAddress[] {
  const variables = Object.entries(environment).filter(([name]) => PACKAGE_MANAGERS_VARIABLE.test(name));
  return addressesIn([...variables.map(([, value]) => value), ...toolSettingsTexts(environment)].join("\n"));
}
