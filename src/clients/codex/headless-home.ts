// No option makes Codex load only some of the user's command rules or instructions. A temporary home folder does.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../platform/errors.ts";
import type { Bytes } from "../../text/bytes.ts";
import { foldersDownTo, type Launch } from "../headless-client.ts";
import { needsLogin, providerFile } from "./headless-settings.ts";
import { codex } from "./layout.ts";

const INSTRUCTIONS = ["AGENTS.md", "AGENTS.override.md"];
const LOGIN = ["auth.json", ".env"];

/** Rules are Starlark. One that allows a command runs it outside the sandbox, so those are dropped. */
const ONLY_RESTRICTIONS = `def restriction(pattern, decision = "allow", **rest):
    if decision != "allow":
        prefix_rule(pattern = pattern, decision = decision, **rest)
`;

/** The user's and the project's rule files that forbid a command or ask about it, without their allow rules. */
function restrictions({ projectFolder }: Launch): Bytes[] {
  const project = foldersDownTo(projectFolder);
  return [codex.userFolder(), ...project.map((at) => join(at, codex.folder))]
    .map((folder) => join(folder, "rules"))
    .flatMap((folder) => (existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : []))
    .filter((path) => path.endsWith(".rules"))
    .map((path) => readFileSync(path, "latin1"))
    .filter((text) => /["'](?:forbidden|prompt)["']/.test(text))
    .map((text) => ONLY_RESTRICTIONS + text.replace(/\bprefix_rule(?=\s*\()/g, "restriction"));
}

/**
 * Makes a home with the user's login and provider, their restrictions and their filtered instructions. There is no
 * `folder` if the real one will do. A login in the system's keyring is filed under the real home, and cannot follow.
 */
export function temporaryHome(launch: Launch): { folder?: string; warnings?: string[] } {
  const real = codex.userFolder();
  const present = (names: string[]): string[] => names.filter((name) => existsSync(join(real, name)));
  const instructions = present(INSTRUCTIONS).map((name) => ({ name, text: readFileSync(join(real, name), "latin1") }));
  const filtered = instructions.map(({ name, text }) => ({ name, text: launch.filterInstructions?.(text) ?? text }));
  const isFiltered = filtered.some(({ text }, index) => text.trim() !== instructions[index]?.text.trim());
  const rules = restrictions(launch).map((text, index) => ({ name: `rules/${index}.rules`, text }));
  const config = providerFile();
  if (!isFiltered && rules.length === 0 && !config) return {};
  if (needsLogin() && !present(LOGIN).includes("auth.json")) {
    if (rules.length === 0)
      return { warnings: ["Codex keeps its login in the keyring, so it also read our blocks in its own AGENTS.md."] };
    throw new UserError(
      'Codex keeps its login in the keyring, so it cannot be held to your command rules. Set cli_auth_credentials_store = "file" in its config.toml, and run `codex login`.',
    );
  }
  const folder = join(launch.scratch, "home");
  mkdirSync(join(folder, "rules"), { recursive: true });
  for (const { name, text } of [...filtered, ...rules]) writeFileSync(join(folder, name), text, "latin1");
  if (config) writeFileSync(join(folder, "config.toml"), config);
  // Links, so that a token that Codex refreshes is refreshed for the user too.
  for (const name of present(LOGIN)) symlinkSync(join(real, name), join(folder, name));
  return { folder };
}
