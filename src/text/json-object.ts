import { errorMessage, UserError } from "../platform/errors.ts";
import { parseJson } from "./json.ts";
import { isObject } from "./json-edit/record.ts";

/** Where the text stops being JSON. The parser that can tell loads only for a file that has an error. */
function syntaxProblem(text: string): string {
  try {
    (require("./json-edit/syntax.ts") as typeof import("./json-edit/syntax.ts")).strictTree(text);
    return "it has to be an object";
  } catch (error) {
    return errorMessage(error);
  }
}

/** A JSON file that people edit by hand. One that is missing or blank is an empty object. */
export function parseObject(text: string | undefined, file: string): Record<string, unknown> {
  const value = parseJson(text?.trim() || "{}");
  if (isObject(value)) return value;
  const problem = syntaxProblem(text?.replace(/^\ufeff/, "") ?? "");
  throw new UserError(`${file} is not valid (${problem}). Correct it, as UTF-8 JSON, or delete it.`);
}
