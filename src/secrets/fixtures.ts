// Tests and examples are full of made-up passwords, but real ones get pasted there too. This tells the two apart.
import { looksChosen, looksGenerated, looksLikePassword } from "./credentials/values.ts";
import type { Match } from "./match.ts";
import { hasCredentialsName, isExample, isFixture } from "./paths.ts";

/** A host in a URL, a connection string or a command: `@db.acme.com`, `Server=db.acme.com`, `-h db.acme.com`. */
const HOST = /(?:@|:\/\/|\b(?:tcp[(:]|host=|server=)| -h ?)([\w-]+(?:\.[\w-]+)+)(?![\w.-]|[^\s/"']*@)/gi;
/** Names and addresses that are set aside for examples, or that lead to this machine. */
const NO_REAL_HOST = /(?:^|\.)(?:example(?:\.\w+)?|test|invalid|localhost)$|^(?:127|0)\./i;
const MAX_DISTANCE = 200;

function namesRealHost(text: string, { start, end }: Match): boolean {
  const before = text.slice(Math.max(0, start - MAX_DISTANCE), start).replace(/.*\n/s, "");
  const after = text.slice(end, end + MAX_DISTANCE).replace(/\n.*/s, "");
  const hosts = [...`${before}password${after}`.matchAll(HOST)].map(([, host = ""]) => host);
  return hosts.some((host) => !NO_REAL_HOST.test(host));
}

/** Whether a password looks as if it opens something, by itself or by the host that it stands beside. */
function isRealLogin(text: string, match: Match): boolean {
  // Tests of URL parsers escape odd characters, as in `pass%20word`.
  const value = unescape(text.slice(match.start, match.end));
  const isStrong = looksLikePassword(value) && /\d/.test(value);
  if (namesRealHost(text, match)) return isStrong || (looksChosen(value) && !/pass|oauth/i.test(value));
  return isStrong && /^@(?!localhost|127\.)/.test(text.slice(match.end, match.end + MAX_DISTANCE));
}

/** Whether a match in the file at `path` is the usual stuff of a test or an example, and so no finding. */
export function isMadeUp(text: string, match: Match, path: string): boolean {
  if (!match.commonInFixtures || !isFixture(path)) return false;
  // A test server needs a key that works, so its looks say nothing.
  if (match.rule.endsWith("private key")) return true;
  // `tests/.env` is where the logins of integration tests are kept.
  if (hasCredentialsName(path)) return false;
  // A test may generate a value. An example has no need to, and was often run before it was committed.
  if (isExample(path) && looksGenerated(text.slice(match.start, match.end))) return false;
  return !isRealLogin(text, match);
}
