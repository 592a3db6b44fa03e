// Which files a script writes that is given on the command line, as in `python3 - <<EOF` or `node -e '…'`.
import { valueAfter } from "./arguments.ts";

/** A quoted path, or a variable that may hold one. */
const PATH = String.raw`(?:["']([^"'\n]{1,200})["']|\b(\w+))`;
const WRITING_CALLS = [
  String.raw`\bopen\(\s*${PATH}\s*,\s*(?:mode=)?["'](?:[wa]|r\+)`,
  String.raw`\b(?:(?:write|append)File(?:Sync)?|(?:File|Bun)\.write)\(\s*${PATH}\s*,`,
  String.raw`${PATH}\)?\.write_(?:text|bytes)\(`,
].map((source) => new RegExp(source, "g"));

export function isInterpreter(program: string): boolean {
  return /^(?:python[\d.]*|node|bun)$/.test(program);
}

/** Only a path that the script spells out is known. */
export function writtenByScript(args: string[], input: string): string[] {
  const script = valueAfter(args, "-c", "-e", "--eval") ?? input;
  const assignedTo = (variable: string): string | undefined =>
    new RegExp(String.raw`\b${variable}\s*=\s*(?:[\w.]*Path\()?["']([^"'\n]+)["']`).exec(script)?.[1];
  const calls = WRITING_CALLS.flatMap((call) => [...script.matchAll(call)]);
  return calls.flatMap(([, quoted, variable = ""]) => quoted ?? assignedTo(variable) ?? []);
}
