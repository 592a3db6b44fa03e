// A pull request's title and body, which we share with the people who edit them.
import { digest } from "../../text/digest.ts";
import type { NewPullRequest } from "../forge.ts";
import { postableTitle, postableWithin } from "../text.ts";

export interface Description {
  title: string;
  body: string;
}

/** GitHub takes 65,536 characters in a body or a comment. The rest is room for our markers. */
export const MAX_POSTED_LENGTH = 65_000;

/** Checksums of the title and of our text, as we wrote them, show a person's edits. The second also pairs the markers. */
const OUR_PART = /^<!-- domestique report (\w+) (\w+) -->((?:(?!\2).)*)^<!-- end of domestique report \2 -->/ms;

/** gh turns the plain text `\u001b` into `\^[`, and likewise for other control characters. It cannot be turned back. */
const REWRITTEN_BY_GH = /\\\^[@-_]/;

/** Neither that, nor the line ends that GitHub's editor saves, is an edit. */
function checksum(text: string): string {
  return digest(text.replace(/\s|\\u00[0189][\da-f]|\\?\^./gi, ""));
}

/** The description that `wanted` asks for. It keeps whatever a person has written in the `current` one. */
export function described(wanted: NewPullRequest, current?: Description): Description {
  const { title = "", body = "" } = current ?? {};
  const found = OUR_PART.exec(body);
  const [part = "", titleSum, textSum, text = ""] = found ?? [];
  let [before, after] = found ? [body.slice(0, found.index), body.slice(found.index + part.length)] : [body, ""];
  // Text of ours that a person has edited is theirs from then on, and the new text follows it.
  if (found && checksum(text) !== textSum) [before, after] = [before + text.trim() + after, ""];
  if (before.trim() && !/\n\r?\n$/.test(before)) before += "\n\n";

  const closing = wanted.closes.map((number) => `Closes #${number}\n\n`).join("");
  const room = MAX_POSTED_LENGTH - before.length - after.length - closing.length;
  const ourTitle = postableTitle(wanted.title);
  const ours = closing + postableWithin(wanted.body.trimEnd(), room);
  const marked = [
    `<!-- domestique report ${checksum(ourTitle)} ${checksum(ours)} -->`,
    ours,
    `<!-- end of domestique report ${checksum(ours)} -->`,
  ].join("\n\n");
  const isTitleOurs = !current || checksum(title) === titleSum;
  const wouldHarmTheirs = room < 0 || REWRITTEN_BY_GH.test(before + after);
  return { title: isTitleOurs ? ourTitle : title, body: wouldHarmTheirs ? body : before + marked + after };
}
