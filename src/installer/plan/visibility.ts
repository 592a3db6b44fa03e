// Checks git's ignore rules against what the plan means git to see, and not to see.
import { UserError } from "../../platform/errors.ts";
import type { IgnoreRule } from "../../state/view.ts";
import type { ExcludeSpec, ExcludeWrites } from "../guest/exclude.ts";
import type { Draft } from "./draft.ts";

const named = ({ source, line, pattern }: IgnoreRule): string => `${source}:${line} (${pattern})`;

/** Each rule once, with the paths that it matches. */
function byRule(rules: [string, IgnoreRule][]): [rule: string, paths: string][] {
  const groups = new Map<string, string[]>();
  for (const [path, rule] of rules) groups.set(named(rule), [...(groups.get(named(rule)) ?? []), path]);
  return [...groups].map(([rule, [first, ...more]]) => [
    rule,
    `${first}${more.length > 0 ? ` and ${more.length} more` : ""}`,
  ]);
}

export function checkVisibility(
  draft: Draft,
  { paths, newlyShown, required }: ExcludeSpec,
  exclude: ExcludeWrites,
): void {
  const { view } = draft;
  const hidden = required ? paths.filter((path) => !view.isTracked(path)) : [];
  const rules = [...view.ignoreRules([...hidden, ...newlyShown])];

  // A `!` rule in a .gitignore outranks the exclude file, which outranks the user's global one.
  const exposed = rules.filter(
    ([path, { source, pattern }]) =>
      hidden.includes(path) && pattern.startsWith("!") && source.endsWith(".gitignore") && !source.startsWith("/"),
  );
  const [refusal] = byRule(exposed.filter(([path]) => exclude.added.includes(path)));
  if (refusal) {
    throw new UserError(
      `${refusal[0]} makes git show ${refusal[1]}, so a guest install cannot be hidden here. ` +
        "Nothing was changed. Use --global, which writes nothing in the repo.",
    );
  }
  for (const [path, rule] of exposed) {
    const note = `git shows it, because of ${named(rule)}; uninstall, and use --global`;
    draft.changes.push({ path, action: "conflicted", reason: "exposed", standing: "conflicted", note });
  }

  const ignored = rules.filter(
    ([path, rule]) =>
      newlyShown.includes(path) &&
      !rule.pattern.startsWith("!") &&
      !exclude.isOurs(rule.pattern) &&
      !view.isTracked(path),
  );
  for (const [rule, matched] of byRule(ignored)) {
    draft.warnings.push(
      `${rule} makes git ignore ${matched}, so teammates will not get all of this install. ` +
        "Narrow that rule, or pass --guest if the install is for you alone.",
    );
  }
}
