import { existsSync, realpathSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { Mode } from "../clients/client.ts";
import { UserError } from "../platform/errors.ts";
import { builtInPacks } from "./catalog.ts";
import { PackFolder } from "./folder.ts";
import { loadOwnPack } from "./load.ts";
import type { Pack } from "./pack.ts";

/** Claude Code runs these when it expands a command. */
const SHELL_EXPANSION = /(?:^|\s)!`|^\s*```!/m;

const IMPORT_FROM_OUTSIDE = /(?:^|\s)@(?:~|\/|\.\.\/)/;

/** Loads a team's own pack. A stranger's committed state can name one, so it may carry prompts and nothing else. */
export async function loadTeamPack(name: string, root: string, mode: Mode): Promise<Pack> {
  const folder = resolve(root, name);
  if (!existsSync(folder))
    throw new UserError(`The pack folder ${name} is missing. Put it back, or pass --without ${name}.`);
  if (mode === "normal" && !`${realpathSync.native(folder)}/`.startsWith(`${root}/`)) {
    throw new UserError(
      `The pack ${name} is outside the project, where teammates cannot read it. Copy it in, or pass --without ${name}.`,
    );
  }
  const pack = loadOwnPack(new PackFolder(folder, name), basename(folder), await builtInPacks());
  const refuse = (what: string): UserError =>
    new UserError(`The pack ${name} ${what}. A folder pack carries prompts only; see docs/packs.md.`);
  const running = pack.workflows.find(({ body }) => SHELL_EXPANSION.test(body.replace(/<!-- \/?only.*\n+/g, "")));
  if (running) throw refuse(`runs a shell command in its ${running.name} workflow`);
  const prompts = [pack.policy, pack.rules];
  if (prompts.some((text) => /(?:BEGIN|END) domestique/i.test(text ?? "")))
    throw refuse("has one of our block markers in its text");
  if (prompts.some((text) => IMPORT_FROM_OUTSIDE.test(text ?? "")))
    throw refuse("imports a file from outside the project");
  if ((await builtInPacks()).some((builtIn) => builtIn.name === pack.name)) {
    throw new UserError(`The pack ${name} has the name of a built-in pack. Set another name in its pack.yaml.`);
  }
  return pack;
}
