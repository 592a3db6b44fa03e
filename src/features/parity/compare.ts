import { createTwoFilesPatch } from "diff";
import { TWINS } from "../../state/entry.ts";
import { type Bytes, decode } from "../../text/bytes.ts";

const MAX_SHOWN_LINES = 40;

/** A CLAUDE.md that only imports AGENTS.md says the same as it. Our markers around the import do not count. */
function isLoneImport(claude: string): boolean {
  return /^@(?:\.\/)?AGENTS\.md$/.test(claude.replace(/^<!-- (?:BEGIN|END) domestique import.*$/gm, "").trim());
}

/** How CLAUDE.md differs from AGENTS.md, as the start of a diff. Undefined if they are in parity. */
export function parityDifference(agents: string, claude: string): string | undefined {
  if (agents === claude || isLoneImport(claude)) return undefined;
  const patch = createTwoFilesPatch("AGENTS.md", "CLAUDE.md", agents, claude, undefined, undefined, {
    maxEditLength: 2000,
  });
  return patch?.split("\n").slice(1, MAX_SHOWN_LINES).join("\n").trimEnd() ?? "They differ in over 2,000 lines.";
}

export function adviceOnDifference(read: (path: string) => Bytes | undefined): string[] {
  const [agents, claude] = TWINS.map(read);
  const difference = agents !== undefined && claude !== undefined && parityDifference(decode(agents), decode(claude));
  return difference
    ? [`AGENTS.md and CLAUDE.md differ, and neither was overwritten. Make them the same:\n${difference}`]
    : [];
}
