import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { userFolder } from "../../platform/folders.ts";
import type { Bytes } from "../../text/bytes.ts";
import { codexHeadless } from "./headless.ts";
import { codex } from "./layout.ts";

const INSTRUCTIONS = ["AGENTS.md", "AGENTS.override.md"];
const LOGIN = ["auth.json", ".env"];

/**
 * No option keeps Codex from the user-level AGENTS.md. So where `filter` would change that file, this makes a home in
 * `folder` with the filtered text and the same login, and returns the variables that select it.
 * Undefined if the login is in the system's keyring, which files it under the real home.
 */
export function standInHome(folder: string, filter: (text: Bytes) => Bytes): Record<string, string> | undefined {
  const real = userFolder(codex.folderVariable, codex.folder);
  const present = (names: string[]): string[] => names.filter((name) => existsSync(join(real, name)));
  const texts = present(INSTRUCTIONS).map((name) => ({ name, text: readFileSync(join(real, name), "latin1") }));
  if (!texts.some(({ text }) => /<!-- BEGIN domestique/i.test(text))) return {};
  if (!present(LOGIN).includes("auth.json") && codexHeadless.loginCheck()) return undefined;
  mkdirSync(folder);
  for (const { name, text } of texts) writeFileSync(join(folder, name), filter(text), "latin1");
  // Links, so that a token that Codex refreshes is refreshed for the user too.
  for (const name of present(LOGIN)) symlinkSync(join(real, name), join(folder, name));
  return { [codex.folderVariable]: folder };
}
