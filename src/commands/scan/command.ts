import { type Command, Option } from "commander";

export interface ScanOptions {
  range?: string[];
  rule?: string[];
  allow?: string[];
  json?: boolean;
}

const EXAMPLES = `
Examples:
  domestique scan                             the files here that git does not ignore
  domestique scan config/ .env                these folders and files
  domestique scan origin/main..HEAD           what these commits add, and their messages
  domestique scan --range HEAD                the whole history
  domestique scan --rule "customer: Acme"     try a rule before you add it to the list
  echo "some text" | domestique scan -        standard input

Exit codes: 0 nothing found, 1 error, 2 wrong usage, 6 findings`;

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addScanCommand(program: Command): void {
  program
    .command("scan")
    .description("look for secrets, and for what your rule list forbids")
    .argument("[paths...]", "files, folders, ranges of commits, or - for standard input")
    .option("--range <revisions>", "scan these commits, written as for git log", collect)
    .option("--rule <line>", "use this line of a rule list as well", collect)
    .addOption(new Option("--allow <ids...>", "allow the findings with these ids").conflicts(["range", "rule", "json"]))
    .option("--json", "print one JSON document")
    .addHelpText("after", EXAMPLES)
    .action(async (targets: string[], options: ScanOptions) => {
      if (options.allow) await (await import("./allow.ts")).allowFindings(options.allow);
      else process.exitCode = await (await import("./scan.ts")).scan(targets, options);
    });
}
