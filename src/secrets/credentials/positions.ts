// Credentials that are known by where they stand: in a URL, a header, a command or a file of a fixed format.
import type { Match } from "../match.ts";
import { looksChosen, looksGenerated, looksLikePassword } from "./values.ts";

interface Position {
  rule: string;
  /** Its first group is the credential. */
  pattern: RegExp;
  isReal(value: string): boolean;
  /** The files that it holds for. Without this, all. */
  files?: RegExp;
}

const POSITIONS: Position[] = [
  {
    rule: "password in a URL",
    pattern: /:\/\/[^\s:/@"']{0,100}:([^\s/@"']{3,200})@(?!localhost|127\.0\.0\.1)/dg,
    isReal: looksChosen,
  },
  { rule: "password in a URL", pattern: /:\/\/[^\s:/@"']{0,100}:([^\s/"']{3,200})@/dg, isReal: looksLikePassword },
  { rule: "password in a URL", pattern: /:([^\s:/@"']{3,200})@tcp\(/dg, isReal: looksLikePassword },
  { rule: "token in a URL", pattern: /:\/\/([\w-]{20,200}):?@(?![\w.-]*sentry)/dg, isReal: looksGenerated },
  { rule: "token in a URL", pattern: /[?&]sig=([\w%+/=]{40,200})/dg, isReal: (value) => looksGenerated(value) },
  {
    rule: "authorization header",
    pattern: /(?:Bearer|bearer|Basic|Token|: token|ApiKey|SSWS) ([\w+/=.~-]{16,2000})/dg,
    isReal: looksGenerated,
  },
  {
    rule: "password in a command",
    pattern:
      /(?:curl [^\n]{0,200}?(?:-u|--user) ?["']?[\w.@-]{1,100}:|(?:mysql\w{0,5} [^\n]{0,200}?-p|(?:sshpass|login) [^\n]{0,100}?-p ?|redis-cli [^\n]{0,100}?-a |requirepass |--password )["']?)([^\s"']{6,200})/dg,
    isReal: looksLikePassword,
  },
  {
    rule: "password in SQL",
    pattern: /(?:IDENTIFIED|identified) (?:\w+ \w+ )?(?:BY|by) ["']([^\s"']{6,200})/dg,
    isReal: looksLikePassword,
  },
  { rule: "private key", pattern: /"kty": ?"\w+"[^{}]{0,2000}?"[dk]": ?"([\w-]{22,2000})"/dg, isReal: looksGenerated },
  // {"auths": in base64, which is how Kubernetes keeps Docker's logins.
  { rule: "stored password", pattern: /(eyJhdXRocyI6[\w+/=]{40,8000})/dg, isReal: looksGenerated },
  { rule: "secret in a call", pattern: /(?:login|Client|init)\(key=["']([^\s"']{20,200})/dg, isReal: looksGenerated },
  { rule: "password in a command", pattern: /:([^\s"':]{6,200})["']? ?\| ?chpasswd/dg, isReal: looksLikePassword },
  {
    rule: "session cookie",
    pattern: /Cookie["']?: [^\n]{0,200}?(?:sess|sid|SESS|SID)\w{0,12}=([\w.%+/=-]{20,2000})/dg,
    isReal: looksGenerated,
  },
  {
    rule: "passphrase",
    pattern: /(?:mnemonic|seed_?phrase)["']? ?[:=] ?["']?((?:[a-z]{3,8} ){11,23}[a-z]{3,8})/dgi,
    isReal: (words) => new Set(words.split(" ")).size > 8,
  },
  {
    rule: "stored secret",
    pattern: /^\ufeff?(\S{16,500})\s*$/dg,
    isReal: looksGenerated,
    files: /\.key$|(?:^|[/._-])(?:token|secret|password|apikey)(?:\.txt)?$/i,
  },
  { rule: "stored password", pattern: /\bpassword\s+(\S{6,200})/dg, isReal: looksChosen, files: /[._]netrc$/ },
  {
    rule: "stored password",
    pattern: /^(?:[^:\n#]+:){4}(\S{6,200})/dgm,
    isReal: looksChosen,
    files: /pgpass(?:\.conf)?$/,
  },
];

export function findByPosition(text: string, path: string): Match[] {
  const matches: Match[] = [];
  for (const { rule, pattern, isReal, files } of POSITIONS) {
    if (files && !files.test(path)) continue;
    for (const found of text.matchAll(pattern)) {
      const [start = 0, end = 0] = found.indices?.[1] ?? [];
      if (isReal(text.slice(start, end))) matches.push({ rule, start, end, commonInFixtures: true });
    }
  }
  return matches;
}
