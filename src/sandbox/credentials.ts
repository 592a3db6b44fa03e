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
/** git fails to start if one of a numbered set is missing, so these are emptied and not removed. */
const GIT_SETTING = /^GIT_CONFIG_(?:KEY|VALUE)_\d+$/;

function holdsSecret(text: string): boolean {
  return URL_WITH_LOGIN.test(text) || /authorization:/i.test(text) || findCredentials(text, "").length > 0;
}

export function isCredential(name: string, value: string): boolean {
  return CREDENTIAL_WORD.test(name) || CREDENTIAL_NAME.test(name) || holdsSecret(value);
}

/** The changes to `environment` that take its credentials out. `passed` names those that stay, such as `NPM_*`. */
export function withoutCredentials(environment: Environment, passed: string[] = []): Environment {
  const isPassed = (name: string): boolean =>
    passed.some((pattern) => (pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  const changes: Environment = {};
  for (const [name, value] of Object.entries(environment)) {
    if (!value || isPassed(name)) continue;
    if (GIT_SETTING.test(name)) {
      if (holdsSecret(value)) changes[name] = name.includes("KEY") ? "withheld.key" : "";
    } else if (isCredential(name, value)) {
      changes[name] = undefined;
    }
  }
  return changes;
}

/** A tool's configuration without its logins. A registry's address stays: `https://me:pw@host` becomes `https://host`. */
export function configWithoutCredentials(text: string): string {
  const isLogin = (line: string): boolean =>
    CREDENTIAL_WORD.test(/^[^=<#;[]*(?==|:\s)|<\w+>/.exec(line)?.[0] ?? "") || holdsSecret(line);
  return text
    .split("\n")
    .map((line) => (URL_WITH_LOGIN.test(line) ? line.replace(/(?<=:\/\/)[^\s/@]+@/g, "") : line))
    .filter((line) => !isLogin(line))
    .join("\n");
}
