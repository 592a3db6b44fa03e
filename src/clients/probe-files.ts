// Reading the files that a client would load.
import { readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { quote } from "shell-quote";
import { strictTree } from "../merge/json-syntax.ts";
import { errorMessage } from "../system/errors.ts";
import { ancestors } from "../system/repository.ts";
import { readAgentFile } from "./agent-file.ts";
import type { ClientId } from "./client.ts";
import { type Finding, fileFinding, type Scope } from "./probe-client.ts";

const MAX_DEPTH = 6;

/** A file and the name that a client knows it by. */
export interface Named {
  name: string;
  path: string;
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export function isFile(path: string): boolean {
  return statsOf(path)?.isFile() === true;
}

/** The file's text, with its BOM if it has one. Empty if there is no such file. */
export function textOf(path: string): string {
  return isFile(path) ? readFileSync(path, "utf8") : "";
}

export function isSameFile(a: string, b: string): boolean {
  return isFile(a) && isFile(b) && realpathSync.native(a) === realpathSync.native(b);
}

export function filesBelow(folder: string, name: RegExp, above: string[] = []): string[] {
  if (above.length > MAX_DEPTH || !statsOf(folder)?.isDirectory()) return [];
  const real = realpathSync.native(folder);
  if (above.includes(real) || basename(folder) === "node_modules") return [];
  return readdirSync(folder)
    .sort()
    .flatMap((entry) => {
      const path = join(folder, entry);
      if (isFile(path)) return name.test(entry) ? [path] : [];
      return filesBelow(path, name, [...above, real]);
    });
}

/** The project's folders that a session reads, from where it starts up to the git root. */
export function projectFolders({ start, root, repository }: Scope): string[] {
  return root ? ancestors(start, repository?.top ?? root) : [];
}

/** The groups of two or more different files that share a name. */
export function sharingNames<File extends Named>(files: File[]): [File, File, ...File[]][] {
  const groups = new Map<string, File[]>();
  for (const file of files) {
    const group = groups.get(file.name) ?? [];
    if (!group.some(({ path }) => isSameFile(path, file.path))) groups.set(file.name, [...group, file]);
  }
  return [...groups.values()].filter((group): group is [File, File] => group.length > 1);
}

export function setAsideCommand(path: string): string {
  return quote(["mv", path, `${path}.off`]);
}

export function bomFinding(path: string, effect: string): Finding | undefined {
  if (!textOf(path).startsWith("\ufeff")) return undefined;
  const fix = `perl -0777 -pi -e 's/\\A\\xEF\\xBB\\xBF//' ${quote([path])}`;
  return fileFinding("error", path, `it starts with a byte order mark, so ${effect}`, fix);
}

export function letterCaseFinding(path: string, name: string, effect: string): Finding | undefined {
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
export function instructionFindings(folder: string, name: string, title: string): Finding[] {
  const spellings = statsOf(folder)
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
  client: ClientId,
  title: string,
  paths: string[],
): Record<"skipped" | "doubled", Finding[]> {
  const skipped: Finding[] = [];
  const named: Named[] = [];
  for (const path of paths) {
    const agent = readAgentFile(client, path);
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
