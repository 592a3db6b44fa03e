// Faults in a file that keep any client from using it.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import { errorMessage } from "../../platform/errors.ts";
import { strictTree } from "../../text/json-edit/syntax.ts";
import { type ParseAgent, readAgentWith } from "../agent-file.ts";
import { isFile, type NamedFile, sharingNames, textOf } from "./files.ts";
import { fileFinding, type HealthFinding, setAsideCommand } from "./probe.ts";

/** A parser's error, without the excerpt that follows its first line. */
export function parseFinding(path: string, effect: string, error: unknown): HealthFinding {
  return fileFinding("error", path, `${effect}: ${errorMessage(error).replace(/:?\n.*/s, "")}`);
}

export function bomFinding(path: string, effect: string): HealthFinding | undefined {
  if (!textOf(path).startsWith("\ufeff")) return undefined;
  const fix = `perl -0777 -pi -e 's/\\A\\xEF\\xBB\\xBF//' ${quote([path])}`;
  return fileFinding("error", path, `it starts with a byte order mark, so ${effect}`, fix);
}

export function letterCaseFinding(path: string, name: string, effect: string): HealthFinding | undefined {
  const expected = join(dirname(path), name);
  if (isFile(expected)) return undefined;
  return fileFinding("warning", path, `it is not spelled ${name}, so ${effect}`, quote(["mv", path, expected]));
}

/** Where and why a file is not strict JSON. */
export function jsonProblem(path: string): string | undefined {
  try {
    strictTree(
      textOf(path)
        .replace(/^\ufeff/, "")
        .trimEnd() || "{}",
    );
    return undefined;
  } catch (error) {
    return errorMessage(error);
  }
}

/** An instruction file that is spelled in another letter case, or saved as UTF-16. */
export function instructionFindings(folder: string, name: string, title: string): HealthFinding[] {
  const spellings = existsSync(folder)
    ? readdirSync(folder).filter((other) => other.toLowerCase() === name.toLowerCase())
    : [];
  return spellings.flatMap((spelling) => {
    const path = join(folder, spelling);
    if (spelling !== name) return letterCaseFinding(path, name, `${title} skips it`) ?? [];
    if (!textOf(path).includes("\0")) return [];
    const [file, copy] = [quote([path]), quote([`${path}.utf8`])];
    const fix = `iconv -f UTF-16 -t UTF-8 ${file} > ${copy} && mv ${copy} ${file}`;
    return fileFinding("error", path, `it is not UTF-8, so ${title} garbles it`, fix);
  });
}

/** The agents in one folder: those that the client skips, and names that it finds twice. */
export function examineAgents(
  parse: ParseAgent,
  title: string,
  paths: string[],
): Record<"skipped" | "doubled", HealthFinding[]> {
  const skipped: HealthFinding[] = [];
  const named: NamedFile[] = [];
  for (const path of paths) {
    const agent = readAgentWith(parse, path);
    if (agent && "error" in agent)
      skipped.push(fileFinding("error", path, `${title} skips this agent: ${agent.error}`));
    else if (agent) named.push({ name: agent.name, path });
  }
  const doubled = sharingNames(named).flatMap((group) => {
    const [kept, ...others] = group.sort((a, b) => a.path.length - b.path.length);
    return others.map(({ name, path }) =>
      fileFinding("error", path, `${kept.path} is also the agent ${name}, and only one loads`, setAsideCommand(path)),
    );
  });
  return { skipped, doubled };
}
