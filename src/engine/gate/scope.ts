// Which paths a task may change.
import { matcher } from "../../text/globs.ts";

/** What a task may change. */
export interface Bounds {
  /** Paths or globs that it may change. With none, it may change any. */
  scope: string[];
  forbidden: string[];
  allowEmpty: boolean;
  /** A person's change may touch settings and submodules, which an agent's may not. */
  isByPerson?: boolean;
  /** Its text comes from an issue, a comment or a log. Its scope then only narrows, and CI's settings are out of it. */
  isUntrusted?: boolean;
}

/** Tests whether a path is in the task's scope. An empty scope covers every path. */
export function scopeMatcher({ scope }: Bounds): (path: string) => boolean {
  return matcher(scope.length > 0 ? scope : ["**"]);
}

/**
 * Whether the scope asks for this very file, and does not merely cover it: `data/big.bin`, `data/*.bin` and a
 * dot-folder such as `.github` name it, while `data`, `data/**` and `**` do not.
 */
export function scopeNames({ scope, isUntrusted }: Bounds, path: string): boolean {
  if (isUntrusted) return false;
  return scope.some((pattern) => {
    const plain = pattern.trim().replace(/^(?:\.\/)+/, "");
    if (plain.startsWith("*") || !matcher([plain])(path)) return false;
    const isDotPath = /(?:^|\/)\.[^/.*]/.test(plain);
    return plain === path || isDotPath || /[*?{[][^/]*[^/*]$/.test(plain);
  });
}
