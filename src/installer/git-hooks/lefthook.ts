// lefthook rewrites its scripts on each install, which drops our block. Its local config is a place that lasts.
import { relative } from "node:path";
import { WIDER_PATH } from "../../clients/hook-client.ts";
import type { GitHookName } from "../../git/hook-names.ts";
import { CREATED, withHashBlock } from "../../text/hash-block.ts";
import { HASH_MARKERS, scan } from "../../text/markers.ts";
import type { Draft } from "../plan/draft.ts";
import { hookCommand, withoutBinary } from "./block.ts";
import type { Clone } from "./clone.ts";
import { HookScript } from "./script.ts";

const CONFIG = /^\.?lefthook(?:-local)?\.(?:ya?ml|toml|jsonc?)$/;

function jobLines(hook: GitHookName, folder: string, config: string): string[] {
  const command = hookCommand(hook, [folder]) + (hook === "pre-push" ? ' -- "{1}" "{2}"' : "");
  const run = `${WIDER_PATH}; if command -v domestique >/dev/null; then ${command}; else ${withoutBinary(hook)}; fi`;
  // lefthook skips a job that has no files, as when HEAD is not what is pushed. So this job always names its config.
  return [`files: echo ${config}`, `run: ': {files}; ${run}'`, ...(hook === "pre-push" ? ["use_stdin: true"] : [])];
}

/** Keeps a job for each of these hooks in lefthook's local config. */
export function planLefthook(draft: Draft, clone: Clone, wanted: GitHookName[], isGuest: boolean): void {
  const top = relative(clone.root, clone.top);
  const configs = draft.view.list(top || ".").filter((name) => CONFIG.test(name));
  const ownText = (name: string): string => {
    const text = draft.read(top ? `${top}/${name}` : name) ?? "";
    const { block } = scan(text, HASH_MARKERS);
    return block ? text.slice(0, block.start) + text.slice(block.end) : text;
  };
  const main = configs.find((name) => !name.includes("-local"));
  const hooks = wanted.filter(
    (hook) => main && !configs.some((name) => ownText(name).includes(`domestique hook ${hook}`)),
  );

  const usual = `${configs.some((name) => name.startsWith(".")) ? "." : ""}lefthook-local.yml`;
  const path = configs.find((name) => name.includes("-local")) ?? usual;
  // A key may appear only once, and our lines can only follow a plain mapping.
  const clash = new RegExp(`^(?:\\xef\\xbb\\xbf)?(?:["']?(?:${hooks.join("|")})\\b|[{.])`, "m");
  const canWrite =
    configs.length > 0 &&
    top === "" &&
    /\.ya?ml$/.test(path) &&
    !(hooks.length > 0 && clash.test(ownText(path))) &&
    !draft.view.stat(path).isLink &&
    !(isGuest && draft.view.isTracked(path));
  if (!canWrite) {
    for (const hook of hooks) {
      const job = jobLines(hook, clone.folder, main ?? path).join("\n  ");
      draft.warnings.push(
        `Each time that lefthook installs, our ${hook} check is gone until your next commit. To keep it, add this job to lefthook's config:\n  ${job}`,
      );
    }
    return;
  }

  const jobs = hooks.flatMap((hook) => [
    `${hook}:\n  commands:\n    domestique:\n`,
    ...jobLines(hook, clone.folder, path).map((line) => `      ${line}\n`),
  ]);
  const file = new HookScript(draft, clone, `${clone.root}/${path}`);
  file.write(withHashBlock(file.text, file.block, jobs.join("")));
  if (isGuest && file.text?.includes(CREATED)) draft.hide(path);
}
