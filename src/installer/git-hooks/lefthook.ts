// lefthook rewrites its scripts on each install, which drops our block. Its local config is a place that lasts.

import { type GitHook, WIDER_PATH } from "../../hooks/wiring.ts";
import { withHashBlock } from "../../text/hash-block.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import type { Draft } from "../plan/draft.ts";

const CONFIG = /^\.?lefthook(?:-local)?\.(?:ya?ml|toml|jsonc?)$/;

/** What lefthook has to run for a hook, after `command`. */
export function lefthookJob(hook: GitHook, command: string): string[] {
  const run = `run: '${WIDER_PATH}; ! command -v domestique >/dev/null || ${command}`;
  return hook === "pre-commit" ? [`${run}'`] : [`${run} -- "{1}"'`, "use_stdin: true"];
}

/** The lefthook setup at the top of a work tree. `top` is relative to the target, and empty or ends in a slash. */
export class Lefthook {
  private readonly configs: string[];

  constructor(
    private readonly draft: Draft,
    private readonly top: string,
  ) {
    this.configs = draft.view.list(top || ".").filter((name) => CONFIG.test(name));
  }

  get isUsed(): boolean {
    return this.configs.some((name) => !name.includes("-local"));
  }

  /** Whether the user has given lefthook this check themselves. */
  runs(hook: GitHook): boolean {
    return this.configs.some((name) => this.ownText(name).includes(`domestique hook ${hook}`));
  }

  private ownText(name: string): string {
    const text = this.draft.view.look(this.top + name).bytes ?? "";
    const { block } = scan(text, HASH_MARKERS);
    return block ? text.slice(0, block.start) + text.slice(block.end) : text;
  }

  /** The local config and what it should hold for these hooks. Undefined if we cannot add them to it. */
  localConfig(hooks: GitHook[]): { path: string; content?: string } | undefined {
    const usual = `${this.configs.some((name) => name.startsWith(".")) ? "." : ""}lefthook-local.yml`;
    const path = this.configs.find((name) => name.includes("-local")) ?? usual;
    // A key may appear only once, and our lines can only follow a plain mapping.
    const clash = new RegExp(`^(?:\\xef\\xbb\\xbf)?(?:["']?(?:${hooks.join("|")})\\b|[{.])`, "m");
    const isTheirs = hooks.length > 0 && clash.test(this.ownText(path));
    if (this.top !== "" || isTheirs || !/\.ya?ml$/.test(path) || this.draft.view.look(path).isLink) return undefined;
    const jobs = hooks.flatMap((hook) => [
      `${hook}:\n  commands:\n    domestique:\n`,
      ...lefthookJob(hook, `domestique hook ${hook}`).map((line) => `      ${line}\n`),
    ]);
    const text = this.draft.read(path);
    return { path, content: withHashBlock(text, scan(text ?? "", HASH_MARKERS).block, jobs.join("")) };
  }
}
