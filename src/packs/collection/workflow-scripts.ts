// Claude Code runs the scripts in a `workflows` folder, and offers each as a command under the name in its `meta`.
import type { PublishedPrompt } from "../../clients/carrier.ts";
import type { PackFiles } from "../files.ts";
import { slug } from "./prompt.ts";

/** What leads up to the name in a script's `meta`, and the name. */
const META_NAME = /(export\s+const\s+meta\s*=\s*\{(?:[^{}]|\{[^{}]*\})*?\bname["']?\s*:\s*["'`])([^"'`\n]+)/;

export function isWorkflowScript(path: string): boolean {
  return path.endsWith(".js");
}

export function renamedScript(script: PublishedPrompt, name: string): PublishedPrompt {
  const named = (text: string): string => text.replace(META_NAME, (_, start: string) => start + name);
  return { ...script, name, body: named(script.body), text: named(script.text), original: named(script.original) };
}

export function readWorkflowScript(files: PackFiles, path: string): PublishedPrompt {
  const text = files.text(path);
  const name = slug(META_NAME.exec(text)?.[2] ?? "");
  if (!name) throw files.error(path, undefined, "it exports no meta with a name");
  return renamedScript({ name, description: "", fields: {}, body: text, text, original: files.original(path) }, name);
}
