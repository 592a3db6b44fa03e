// What a `bd` command line does, for the hooks that hold roles to their limits.

const VALUE_OPTIONS = ["-C", "--db", "--actor", "--dolt-auto-commit"];
const HARMLESS = ["--help", "-h", "--dry-run", "--readonly"];
const CLOSING = ["close", "done", "duplicate", "supersede", "delete"];
const PUSHING = /^(?:sync|dolt push|federation sync|backup (?:sync|export-git))\b/;
const CLAIMING_OPTION = /^(?:--claim|--assignee|-a|--status|-s)\b/;
const WRITING = "create new q update edit reopen defer undefer note remember forget import init".split(" ");
/** These groups write with one of `WRITING_SUBCOMMANDS`, and otherwise only print. */
const GROUPS = ["dep", "label", "comments", "config"];
const WRITING_SUBCOMMANDS = ["add", "remove", "rm", "relate", "unrelate", "set", "unset"];

export function effectOf(args: string[]): "close" | "advance" | "push" | "write" | undefined {
  if (args.some((arg) => HARMLESS.includes(arg))) return undefined;
  let at = 0;
  while (args[at]?.startsWith("-")) at += VALUE_OPTIONS.includes(args[at] ?? "") ? 2 : 1;
  const [verb = "", ...rest] = args.slice(at);
  const setsClosed = rest.some((arg, index) =>
    /^(?:--status|-s)(?:=?closed .*| closed)$/s.test(`${arg} ${rest[index + 1]}`),
  );
  if (CLOSING.includes(verb) || (verb === "epic" && rest[0] === "close-eligible") || (verb === "update" && setsClosed))
    return "close";
  if (PUSHING.test(`${verb} ${rest[0]}`)) return "push";
  const setsClaim = verb === "update" ? rest.some((arg) => CLAIMING_OPTION.test(arg)) : rest.includes("--claim");
  if (setsClaim || verb === "claim" || verb === "assign") return "advance";
  const writes = WRITING.includes(verb) || (GROUPS.includes(verb) && WRITING_SUBCOMMANDS.includes(rest[0] ?? ""));
  return writes ? "write" : undefined;
}
