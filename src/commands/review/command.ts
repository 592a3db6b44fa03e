import { type Command, InvalidArgumentError, Option } from "commander";
import { CLIENT_IDS } from "../../clients/index.ts";

const EXAMPLES = `
Examples:
  domestique review                     the uncommitted change, untracked files included
  domestique review --base main         that, and every commit since the branch left main
  domestique review --base main..topic  the commits of another branch
  domestique review src/auth --focus "token expiry"
  domestique review --ask "Why does src/srt.ts drop overlapping cues?"

Exit codes: 0 passed or answered, 1 no review took place, 2 wrong usage, 6 findings`;

function seconds(typed: string): number {
  if (!(Number(typed) > 0)) throw new InvalidArgumentError("Give a number of seconds.");
  return Number(typed);
}

export function addReviewCommand(program: Command): void {
  program
    .command("review")
    .description("have another vendor's model review the current change")
    .argument("[paths...]", "review only the change in these files or folders")
    .option("--staged", "review what is staged, and not the work tree")
    .option("--base <ref>", "also review the commits since this one, or only those of a range A..B")
    .option("--focus <text>", "what the reviewer should look at hardest")
    .option("--ask <text>", "get a second opinion on a problem instead")
    .addOption(new Option("--reviewer <client>", "who reviews (default: one that you are not in)").choices(CLIENT_IDS))
    .option("--timeout <seconds>", "give up after this long", seconds, 570)
    .option("--json", "print one JSON document")
    .addHelpText("after", EXAMPLES)
    .action(async (paths, options) => {
      process.exitCode = await (await import("./handler.ts")).runReview(paths, options);
    });
}
