import { createTwoFilesPatch } from "diff";
import { TWINS } from "../../clients/entry.ts";
import { type Bytes, decode } from "../../text/bytes.ts";

const MAX_SHOWN_LINES = 40;

/** A CLAUDE.md that only imports AGENTS.md says the same as it. Our markers around the import do not count. */
function isLoneImport(twin: string): boolean {
  return /^@(?:\.\/)?AGENTS\.md$/.test(twin.replace(/^<!-- (?:BEGIN|END) domestique import.*$/gm, "").trim());
}

/** How CLAUDE.md differs from AGENTS.md, as the start of a diff. Undefined if they are in parity. */
export function parityDifference(primary: string, twin: string): string | undefined {
  if (primary === twin || isLoneImport(twin)) return undefined;
  const patch = createTwoFilesPatch(...TWINS, primary, twin, undefined, undefined, {
    maxEditLength: 2000,
  });
  return patch?.split("\n").slice(1, MAX_SHOWN_LINES).join("\n").trimEnd() ?? "They differ in over 2,000 lines.";
}

export function adviceOnDifference(read: (path: string) => Bytes | undefined): string[] {
  const [primary, twin] = TWINS.map(read);
  const difference = primary !== undefined && twin !== undefined && parityDifference(decode(primary), decode(twin));
  return difference
    ? [`${TWINS.join(" and ")} differ, and neither was overwritten. Make them the same:\n${difference}`]
    : [];
}
