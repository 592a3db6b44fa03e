// The `key=value` file at the top of a client's state.
import { type Bytes, decode, plain } from "../text/bytes.ts";

export interface Manifest {
  value(key: string): string | undefined;
  list(key: string): string[];
}

const ESCAPES: Record<string, string> = { "%": "%25", ",": "%2C", "\n": "%0A", "\r": "%0D" };

export function parseManifest(bytes: Bytes): Manifest {
  const pairs = decode(plain(bytes))
    .split("\n")
    .map((line) => line.split("="));
  const values = new Map(pairs.map(([key = "", ...value]) => [key.trim().toLowerCase(), value.join("=").trim()]));
  return {
    value: (key) => values.get(key),
    list: (key) =>
      (values.get(key)?.split(",") ?? [])
        .map((item) => (item.includes("%") ? item.replace(/%(?:25|2C|0A|0D)/g, decodeURIComponent) : item).trim())
        .filter(Boolean),
  };
}

/** Empty lists are left out. */
export function formatManifest(fields: Record<string, string | string[]>): string {
  const escaped = (item: string): string => item.replace(/[%,\n\r]/g, (character) => ESCAPES[character] ?? character);
  return Object.entries(fields)
    .filter(([, value]) => value.length > 0)
    .map(([key, value]) => `${key}=${typeof value === "string" ? value : value.map(escaped).join(",")}\n`)
    .join("");
}

/** The packs that a manifest records. One from domestique.sh has the loop alone. */
export function packsOf(manifest: Manifest, defaultPack: string): string[] {
  return manifest.value("packs") === undefined ? [defaultPack] : manifest.list("packs");
}
