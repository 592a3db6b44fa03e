// Credentials that are known by what they are assigned to, in source code, settings and commands.
import type { Match } from "../match.ts";
import { hasCredentialsName, isDocumentation, isSourceCode } from "../paths.ts";
import { looksChosen, looksGenerated, looksLikePassword } from "./values.ts";

const KEYWORD =
  /pass|pwd?\b|secret|token|key|auth|cred|salt|pepper|psk|login|connect|mysqli|sign|hmac|fernet|jwt|securestring/gi;
const NAME_CHARACTER = /[\w.-]/;
const MAX_NAME = 80;

/** What may stand between a name and its value. In a diff, a line starts with + or -. */
const SEPARATORS = [
  // name = v, "name": v, name := v, 'name' => v, name[] = v, ${NAME:-v}
  /\\?["'`]?\]?(?:\[\d*\])?[ \t]*(?::=|=>|<-|\?=|\|\|=|=(?!=)|:-?)[ \t]*/,
  // name: string = v, name string = v, name As String = v
  /(?:\??: ?[&\w][\w<>[\]?.' |]{0,30}?| (?:As )?(?:[sS]tring|\[\]byte))[ \t]*:?=[ \t]*/,
  // define("NAME", "v"), env.NAME || "v", getenv("NAME") or "v", setName("v"), #define NAME "v"
  /(?:["'], ?|["']?[)\]]? (?:\|\||\?\?|\?:|or) |\(|[ \t]+)(?=@?["'])/,
  // <name>v</name>, <add key="name" value="v">, <key>name</key><string>v</string>
  /["']?>|["'] +(?:\w+:)?value=|<\/key>[\s+-]{0,40}<string>/,
  // "name: NAME", and then "value: v", as in Kubernetes
  /["']?,?[\s+-]{0,40}"?value"?: */,
  // Terraform: variable "name" { default = v }
  /" \{[^{}]{0,200}?default +=[ \t]*/,
  // A value on the next line, after a formatter or YAML has folded it
  /["']? ?[:=] ?(?:[>|]-?)?\r?\n[+-]?[ \t]+/,
  // ENV NAME v, --name v
  /(?<spaces>[ \t]+)/,
];
const VALUE =
  /(?:(?:\[\]byte|[\w:.]{3,30})\((?=["`])|[bruLN@])?(?<quote>\\?["'`])(?<quoted>[^\s"'`]{6,2000}?)\k<quote>|(?<bare>[^\s"'`,;<>(){}\\]{6,2000})(?![^\s"'`,;<)}\\])/;
const ASSIGNMENTS = SEPARATORS.map(({ source }) => new RegExp(`(?:${source})(?:${VALUE.source})`, "yd"));

/** These are tried on a name in lower snake case, once any ending such as `_prod` or `_2` is taken off. */
const PASSWORD_NAME =
  /(?:passw(?:or)?d|pass_?phrase|(?:^|_|db|require|store|key|ssh)pass|(?:^|_|bind|root)(?:pwd?|psk))$/;
const SECRET_NAME =
  /(?:secret|token|credentials?|creds|_salt|pepper|(?:^|_)auth|authorization|(?:api|access|secret|private|auth|signing|encryption|master|license|app|application|client|account|subscription|service|admin|role|session|jwt|hmac|aes|deploy|shared|write|consumer)_?key)s?$/;
const HARMLESS_NAME =
  /(?:^|_)(?:hashed|encrypted|example|sample|fake|dummy|mock|test)_|(?:^|_)(?:(?:public|publishable|anon)_(?:\w+_)?|(?:pub|site|cache|page|next|continuation|sync|csrf|xsrf|idempotency|gpg|pgp|host|object)_)(?:key|token)s?$/;
const NAME_ENDING =
  /(?:_(?:\d+|v\d|value|val|str|string|base|base64|b64|hex|data|prod|production|live|staging|dev|old|new|default))+$/;

/** Functions that take a credential among their arguments, as `smtp.login(user, "…")` does. */
const CALL_NAME =
  /(?:^|_)(?:login|auth(?:enticat(?:e|ion))?|connect(?:ion)?|mysqli|sign|hmac|fernet|jwt_[a-z]+|secure_string|key_spec|security_key)$/;
const QUOTED = /(["'])([^\s"'`]{12,500})\1/g;
const MAX_DISTANCE = 200;

function snakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[._-]+/g, "_")
    .toLowerCase();
}

type Judge = (value: string) => boolean;

/** How a value of this name is judged. Undefined if the name is not a credential's, as `token_url` is not. */
function judgeFor(words: string, path: string): Judge | undefined {
  if (PASSWORD_NAME.test(words) && isDocumentation(path)) return looksGenerated;
  if (PASSWORD_NAME.test(words)) return hasCredentialsName(path) ? looksChosen : looksLikePassword;
  if (/secret(?:_?key)?$/.test(words)) return looksLikePassword;
  if (SECRET_NAME.test(words))
    return hasCredentialsName(path) ? looksLikePassword : (value) => looksGenerated(value, 12);
  // STRIPE_KEY is a credential, but `key` alone is mostly a key of a map.
  return /._key$/.test(words) ? (value) => looksGenerated(value, 24) : undefined;
}

function assignedAt(text: string, nameEnd: number, judge: Judge, path: string): Match | undefined {
  for (const assignment of ASSIGNMENTS) {
    assignment.lastIndex = nameEnd;
    const found = assignment.exec(text);
    const [start, end] = found?.indices?.groups?.quoted ?? found?.indices?.groups?.bare ?? [];
    if (!found?.groups || start === undefined || end === undefined) continue;
    const { bare, spaces } = found.groups;
    // Without quotes, a value in code is mostly a name, and one after a space is mostly the next word.
    const mustBeGenerated = bare !== undefined && (spaces !== undefined || isSourceCode(path));
    const value = text.slice(start, end);
    if (bare !== undefined && isSourceCode(path) && /^[a-z_]\w*\.[a-z_]/i.test(bare)) continue;
    if (judge(value) && (!mustBeGenerated || looksGenerated(value, 12)))
      return { rule: "assigned secret", start, end, commonInFixtures: true };
  }
  return undefined;
}

/** In a syntax that no separator covers, a generated string later on the same line is taken for the name's value. */
function laterOnLine(text: string, nameEnd: number): Match | undefined {
  const [rest = ""] = text.slice(nameEnd, nameEnd + MAX_DISTANCE).split("\n", 1);
  for (const { 2: value = "", index } of rest.matchAll(QUOTED)) {
    // A value that has a name of its own is judged by that. Hex digits alone are mostly an id or a hash.
    if (/[\w"'] ?[:=] ?$/.test(rest.slice(0, index)) || !/[g-z]/i.test(value) || !looksGenerated(value, 12)) continue;
    const start = nameEnd + index + 1;
    return { rule: "secret in a call", start, end: start + value.length, commonInFixtures: true };
  }
  return undefined;
}

export function findAssignments(text: string, path: string): Match[] {
  const matches: Match[] = [];
  let end = 0;
  for (const { index } of text.matchAll(KEYWORD)) {
    if (index < end) continue;
    let start = index;
    while (start > index - MAX_NAME && NAME_CHARACTER.test(text.charAt(start - 1))) start--;
    for (end = index; NAME_CHARACTER.test(text.charAt(end)); ) end++;
    if (end - start >= MAX_NAME) continue;
    const words = snakeCase(text.slice(start, end))
      .replace(/\d+$|_$/, "")
      .replace(NAME_ENDING, "");
    if (HARMLESS_NAME.test(words)) continue;
    const judge = judgeFor(words, path);
    const takesSecret = CALL_NAME.test(words) || PASSWORD_NAME.test(words) || SECRET_NAME.test(words);
    const match = (judge && assignedAt(text, end, judge, path)) || (takesSecret && laterOnLine(text, end));
    if (match) matches.push(match);
  }
  return matches;
}
