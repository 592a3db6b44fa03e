// Tells the user what detection found, and what it leaves unchecked.
import type { ProjectCommands, Unchecked } from "./commands.ts";

/** A workspace can have hundreds of packages. */
const MAX_LINES = 12;

function shortened(label: string, lines: string[]): string[] {
  const more = lines.length > MAX_LINES ? [`${lines.length - MAX_LINES} more`] : [];
  return [...lines.slice(0, MAX_LINES), ...more].map((line) => `${label}: ${line}`);
}

function nameOf({ stack, folder }: Partial<Unchecked>): string {
  return folder ? `${stack} in ${folder}/` : `${stack}`;
}

/** A line for each stack that gives a command, with the reasons, and one for each that is unchecked. */
export function describeDetection({ checks, lints, suite, unchecked = [] }: ProjectCommands): string[] {
  const reasons = new Map<string, Set<string>>();
  for (const { why, ...where } of [...checks, ...suite, ...lints]) {
    if (why) reasons.set(nameOf(where), (reasons.get(nameOf(where)) ?? new Set<string>()).add(why));
  }
  const found = [...reasons].map(([name, whys]) => `${name} (${[...whys].join("; ")})`);
  const missed = unchecked.map((it) => `${nameOf(it)} (${it.why})`);
  const noTests = "No tests will run: none were detected or given. Name them with --check-command.";
  return [
    ...shortened("Found", found),
    ...shortened("Unchecked", missed),
    ...(checks.length + suite.length === 0 ? [noTests] : []),
  ];
}
