import type { Match } from "../match.ts";
import { isPlaceholder } from "./values.ts";

/** The header, and then all that may be key: base64, headers such as `Proc-Type:`, and the quotes of source code. */
const PRIVATE_KEY =
  /(-----? ?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)? ?-----?|Private-Lines: \d+)((?:[\w\s+/=\\"'`,:.#*>]|-(?!---)){0,16000})/g;
/** A line of the key's body, which starts soon after the header. A header alone, as in a parser, is no key. */
const BODY = /^.{0,200}?[A-Za-z0-9+/]{40}/s;
/** `-----BEGIN … PRIVATE KEY` in base64, as Kubernetes keeps it. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[A-Za-z0-9+/]{60,}=*/g;

export function findPrivateKeys(text: string): Match[] {
  const matches: Match[] = [];
  const add = (start: number, end: number): unknown =>
    matches.push({ rule: "private key", start, end, commonInFixtures: true });
  for (const { 1: header = "", 2: body = "", index } of text.matchAll(PRIVATE_KEY)) {
    const first = BODY.exec(body)?.[0];
    const start = index + header.length;
    if (first && !isPlaceholder(first.slice(-40))) add(start + body.search(/[^\s+]/), start + body.trimEnd().length);
  }
  for (const { 0: encoded, index } of text.matchAll(ENCODED_PEM))
    if (atob(encoded.slice(0, 56)).includes("PRIVATE KEY")) add(index, index + encoded.length);
  return matches;
}
