// Which environment variables and lines of configuration hold a credential.
import { findCredentials } from "../secrets/credentials/index.ts";

export type Environment = Record<string, string | undefined>;

/** Whole words of a name: `API_KEY` and `PGPASSWORD` match, `KEYCLOAK_URL` and `TOKENIZERS_PARALLELISM` do not. */
const CREDENTIAL_WORD =
  /(?:TOKENS?|SECRETS?|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|(?:API|ACCESS|SECRET|PRIVATE)KEY|_PWD|ASKPASS|AUTHIDENT)(?![A-Z])|(?<![A-Z])(?:KEYS?|PASS|PAT|AUTH|AUTHORIZATION|CREDS|COOKIE|DSN|JWT|BEARER|WEBHOOK)(?![A-Z])/i;
/** These open a database or an agent that holds keys, with or without a password in them. */
const CREDENTIAL_NAME =
  /(?:DATABASE|DB|POSTGRES(?:QL)?|MYSQL|REDIS|MONGO(?:DB)?|AMQP)_(?:URL|URI)$|CONNECTION_?STRING|_HEADERS$|^(?:KUBECONFIG|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|BW_SESSION|OP_SESSION_.*)$/i;
const URL_WITH_LOGIN = /:\/\/[^\s/@]*:[^\s/@]+@|https?:\/\/[^\s/@]{16,}@/;
const GIT_SETTING = /^GIT_CONFIG_(?:(?:KEY|VALUE)_\d+|PARAMETERS)$/;

function holdsSecret(text: string): boolean {
  return URL_WITH_LOGIN.test(text) || /authorization:/i.test(text) || findCredentials(text, "").length > 0;
}

export function isCredential(name: string, value: string): boolean {
  return CREDENTIAL_WORD.test(name) || CREDENTIAL_NAME.test(name) || holdsSecret(value);
}

/** Whether one of `patterns`, such as `NPM_*`, names the variable. */
export function isNamedIn(patterns: string[], name: string): boolean {
  return patterns.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
}

/** The changes that take the logins out of the git settings that `environment` holds, and leave the other settings. */
export function gitSettingsWithoutCredentials(environment: Environment): Environment {
  const changes: Environment = {};
  for (const [name, value = ""] of Object.entries(environment)) {
    if (!GIT_SETTING.test(name) || !holdsSecret(value)) continue;
    if (name === "GIT_CONFIG_PARAMETERS")
      changes[name] = (value.match(/(?:'[^']*'|\\.|=)+/g) ?? []).filter((setting) => !holdsSecret(setting)).join(" ");
    // git fails to start if one of a numbered set is missing, so these are emptied and not removed.
    else changes[name] = name.includes("KEY") ? "withheld.key" : "";
  }
  return changes;
}

/** The changes to `environment` that take its credentials out. `passed` names those that stay. */
export function withoutCredentials(environment: Environment, passed: string[] = []): Environment {
  const others = Object.entries(environment).filter(([name]) => !isNamedIn(passed, name));
  const withheld = others.filter(([name, value]) => value && !GIT_SETTING.test(name) && isCredential(name, value));
  return {
    ...Object.fromEntries(withheld.map(([name]) => [name, undefined])),
    ...gitSettingsWithoutCredentials(Object.fromEntries(others)),
  };
}

/** `https://me:pw@host` becomes `https://host`. An ssh address keeps its user, which is no secret. */
export function withoutUrlLogins(text: string): string {
  return text.replace(/(?<=https?:\/\/)[^\s/]+@|(?<=:\/\/)[^\s/@:]*:[^\s/]+@/gi, "");
}

/** A tool's configuration without its logins. A registry's address stays. */
export function configWithoutCredentials(text: string): string {
  const isLogin = (line: string): boolean =>
    CREDENTIAL_WORD.test(/^[^=<#;[]*(?==|:\s)|<\w+>/.exec(line)?.[0] ?? "") || holdsSecret(line);
  return text
    .split("\n")
    .map((line) => (URL_WITH_LOGIN.test(line) ? withoutUrlLogins(line) : line))
    .filter((line) => !isLogin(line))
    .join("\n");
}
