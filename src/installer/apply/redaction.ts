// A settings file may hold an API key, which must not live on in the history once the user deletes it from the file.
// So a finished run's record leaves out each JSON string that the run did not change, and undo takes it from the file.
import type { Bytes } from "../../text/bytes.ts";
import { digest } from "../../text/digest.ts";
import type { Write } from "../plan/plan.ts";

const STRING = /"(?:[^"\\\n]|\\.)*"/g;
/** JSON cannot hold a NUL, so this cannot be mistaken for content. */
const REFERENCE = /\0(\d+)\0/g;
const DIGEST_MARK = "\0";

export function canRedact({ path, before, after, state }: Write): boolean {
  return path.endsWith(".json") && !state && before !== undefined && after !== undefined && !before.includes("\0");
}

/** `after` becomes its digest, and each string in `before` that `after` has too becomes its position there. */
export function redacted(write: Write): Write {
  if (!canRedact(write)) return write;
  const { before = "", after = "" } = write;
  const positions = new Map(after.match(STRING)?.map((text, index) => [text, index]));
  const referenced = before.replace(STRING, (text) => (positions.has(text) ? `\0${positions.get(text)}\0` : text));
  return { ...write, before: referenced, after: DIGEST_MARK + digest(after) };
}

/** The whole write again, if the file is still as the run left it. */
export function unredacted(write: Write, current: Bytes | undefined | null): Write {
  if (!current || write.after !== DIGEST_MARK + digest(current)) return write;
  const strings = current.match(STRING) ?? [];
  return {
    ...write,
    before: write.before?.replace(REFERENCE, (_, index) => strings[Number(index)] ?? ""),
    after: current,
  };
}
