import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { ancestors, findRepository } from "../../git/repository.ts";
import { Exit, UserError } from "../../platform/errors.ts";
import { readIfExists } from "../../platform/files.ts";
import { print } from "../../platform/output.ts";
import { privateListPath, RULE_LIST } from "../../secrets/rule-list.ts";
import { lineEnding } from "../../text/bytes.ts";

/** Adds an `allow-id:` line for each finding to the nearest list, or to the private one if the project has none. */
export function allowFindings(ids: string[]): void {
  const wrong = ids.find((id) => !/^[\da-f]{12}$/i.test(id));
  if (wrong) throw new UserError(`${wrong} is not a finding's id, which has 12 hex digits.`, Exit.usage);
  const here = process.cwd();
  const repository = findRepository(here);
  const lists = ancestors(here, repository?.top ?? here).map((folder) => join(folder, RULE_LIST));
  const path = lists.find(existsSync) ?? (repository ? privateListPath(repository) : join(here, RULE_LIST));

  const text = readIfExists(path) ?? "";
  const newline = lineEnding(text);
  const lines = ids.map((id) => `allow-id: ${id.toLowerCase()}`).filter((line) => !text.includes(line));
  mkdirSync(dirname(path), { recursive: true });
  if (lines.length > 0) appendFileSync(path, (/[^\r\n]$/.test(text) ? newline : "") + lines.join(newline) + newline);
  print(`Allowed in ${relative(here, path)}.`);
}
