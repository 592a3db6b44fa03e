export const MANIFEST = "manifest.json";

export interface ReleaseManifest {
  version: string;
  /** The sum of each archive, by file name. */
  sha256: Record<string, string>;
}

export function archiveName(target: string): string {
  return `domestique-${target}.gz`;
}

export function isVersion(text: unknown): text is string {
  return typeof text === "string" && /^\d+\.\d+\.\d+(-[\w.-]+)?$/.test(text);
}

export function parseManifest(bytes: Uint8Array): ReleaseManifest | undefined {
  try {
    const { version, sha256 } = JSON.parse(new TextDecoder().decode(bytes));
    return isVersion(version) && sha256 ? { version, sha256 } : undefined;
  } catch {
    return undefined;
  }
}
