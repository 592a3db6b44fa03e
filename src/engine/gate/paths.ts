// The kinds of path that the gate treats apart.
import { matcher } from "../../text/globs.ts";
import type { GateTask } from "./task.ts";

/** What tools, editors and test runs leave behind. */
const JUNK =
  /(?:^|\/)(?:node_modules|__pycache__|\.\w+_cache|\.venv|venv\/(?:bin|lib|lib64|include|share|pyvenv\.cfg)|\.(?:cache|tox|nox|gradle|next|turbo|hypothesis|nyc_output|pnpm-store)|\.husky\/_|[^/]+\.egg-info)(?:\/|$)|(?:^|\/)(?:nohup\.out|\.DS_Store|\.coverage|\.eslintcache|(?:npm-debug|yarn-error)\.log)$|\.(?:pyc|tsbuildinfo|orig|rej|swp)$/;

/** Test data may be anything, even a node_modules. */
const TEST_DATA = /(?:^|\/)_*(?:fixtures?|testdata)_*\//;

/** Whether a new file is one that nobody means to commit. */
export function isJunk(path: string): boolean {
  return JUNK.test(path) && !(TEST_DATA.test(path) && !/\.(?:pyc|DS_Store)$/.test(path));
}

/** Tests whether a path is in the task's scope. An empty scope covers every path. */
export function scopeMatcher({ scope }: GateTask): (path: string) => boolean {
  return matcher(scope.length > 0 ? scope : ["**"]);
}

/**
 * Whether the scope asks for this very file, and does not merely cover it: `data/big.bin`, `data/*.bin` and a
 * dot-folder such as `.github` name it, while `data`, `data/**` and `**` do not.
 */
export function scopeNames({ scope }: GateTask, path: string): boolean {
  return scope.some((pattern) => {
    const plain = pattern.trim().replace(/^(?:\.\/)+/, "");
    if (plain.startsWith("*") || !matcher([plain])(path)) return false;
    const isDotPath = /(?:^|\/)\.[^/.*]/.test(plain);
    return plain === path || isDotPath || /[*?{[][^/]*[^/*]$/.test(plain);
  });
}
