// The stacks of one folder.
import { resolve } from "node:path";
import { type FolderFiles, filesIn } from "./files.ts";
import { RUNNERS, type RunnerName, scriptCommands, TEST_NAMES } from "./scripts.ts";
import type { StackCommands, StackOptions } from "./stack.ts";
import { ECOSYSTEMS, type Ecosystem, STACKS } from "./table.ts";

export { JUSTFILES, MAKEFILES } from "./scripts.ts";

export interface StackFacts extends StackCommands {
  stack: string;
  /** A task runner has none: it names commands, and the stacks beside it install what they need. */
  ecosystem?: Ecosystem;
  /** The file that it was found by. */
  marker: string;
  isOnlyRecognised?: boolean;
}

function taskRunner(stack: RunnerName, files: FolderFiles): StackFacts[] {
  const marker = RUNNERS[stack].files.find((name) => files.has(name));
  if (!marker) return [];
  const commands = scriptCommands(stack, files);
  const isOwnTarget = (name: string): boolean =>
    commands.test === `${stack} ${name}` && !files.text(marker).includes(`alias ${name} `);
  return [{ stack, marker, ...commands, isRequired: ["make", "just"].includes(stack) && TEST_NAMES.some(isOwnTarget) }];
}

/** Those whose commands the project wrote itself come first. */
export function stacksIn(files: FolderFiles, options: StackOptions = {}): StackFacts[] {
  const [node = [], ...others] = ECOSYSTEMS.map((ecosystem): StackFacts[] => {
    const [marker] = files.matching(...STACKS[ecosystem].markers);
    if (!marker) return [];
    const commands = STACKS[ecosystem].commands?.(files, options) ?? { isOnlyRecognised: true };
    return [{ stack: ecosystem, ecosystem, marker, ...commands }];
  });
  const runners = (["make", "just", "task", "mise"] as const).flatMap((name) => taskRunner(name, files));
  return [...node, ...runners, ...others.flat()];
}

export function detectFacts(folder: string): StackFacts[] {
  return stacksIn(filesIn(resolve(folder)));
}
