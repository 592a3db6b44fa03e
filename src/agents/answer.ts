// Reading a structured answer from a reply, which a model may have wrapped in prose or a code fence.
import * as z from "zod";
import { parseJson } from "../text/json.ts";

export type AnswerReading<Answer> = { answer: Answer; problem?: undefined } | { answer?: undefined; problem: string };

export interface AnswerFormat<Answer> {
  /** For a client that can hold a model to one. */
  schema: z.ZodType;
  read(reply: string): AnswerReading<Answer>;
}

/** Where an object starts: `{"` or `{}`, and not a brace in prose or code. */
const OBJECT_START = /\{\s*["}]/g;
/** Each start that never closes is read to the end, so their number is limited. */
const MAX_BROKEN_OBJECTS = 100;

function endOfObject(text: string, start: number): number {
  let [depth, inString] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "{") depth++;
    else if (character === "}" && --depth === 0) return at + 1;
  }
  return start;
}

/** The outermost JSON objects in a text, in order. */
export function jsonObjectsIn(text: string): Record<string, unknown>[] {
  const objects: Record<string, unknown>[] = [];
  let [done, broken] = [0, 0];
  for (const { index } of text.matchAll(OBJECT_START)) {
    // After `"key":` it is part of an object that is broken or cut off.
    if (index < done || /":\s*\[?\s*$/.test(text.slice(Math.max(index - 40, 0), index))) continue;
    const end = endOfObject(text, index);
    const value = parseJson(text.slice(index, end));
    if (value) [done] = [end, objects.push(value as Record<string, unknown>)];
    else if (++broken > MAX_BROKEN_OBJECTS) break;
  }
  return objects;
}

/** The last object in the reply that fits `schema`. */
export function jsonAnswer<Answer>(schema: z.ZodType<Answer>): AnswerFormat<Answer> {
  return {
    schema,
    read(reply) {
      const results = jsonObjectsIn(reply).map((value) => schema.safeParse(value));
      const result = results.findLast(({ success }) => success) ?? results.at(-1);
      if (result?.success) return { answer: result.data };
      const cause = result ? z.prettifyError(result.error).replace(/\s*\n\s*/g, " ") : "it is not JSON";
      return { problem: `the answer is not in the required form: ${cause}` };
    },
  };
}

/** Draft 7, since Claude Code refuses later ones. A key with a default is optional. */
export function jsonSchemaOf({ schema }: AnswerFormat<unknown>): object {
  const override = ({ jsonSchema }: { jsonSchema: { default?: unknown } }): void => void delete jsonSchema.default;
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { target: "draft-7", io: "input", override });
  return rest;
}
