const CREDENTIAL_NAMES = [
  /^\.env(?:rc|[.-].*)?$/i,
  /\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?)$/i,
  /^id_(?:rsa|dsa|ecdsa|ed25519)[^.]*$/i,
  /^[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|token)$/i,
  /^\.?(?:credentials?|secrets?|passwords?|kubeconfig|api[-_]?keys?)(?:(?:\.\w+)?\.(?:json|ya?ml|toml|ini|txt|csv|properties))?$/i,
  /^(?:auth|token|service[-_]?account.*|client[-_]secret.*)\.(?:json|txt)$/i,
];
const CREDENTIAL_FOLDER = /(?:^|\/)\.(?:ssh|aws|kube|gnupg)\//i;
const TEMPLATE_NAME = /\.(?:example|sample|template|dist)(?:\.\w+)?$/i;

const DATA_FILE = /(?:^|\/)\.?[^./]+$|\.(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|log|asc|bak|local)$/i;

export const MASK = "[withheld]";

const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\w\s+/=\\"',:.#*-]{0,16000}/g;
const KEY_MATERIAL = /[A-Za-z0-9/][A-Za-z0-9+/=]{19,}/g;
const TOKEN = new RegExp(
  [
    /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})/,
    /\b(?:gh[pousr]_\w{36,}|github_pat_\w{40,}|glpat-[\w-]{20,}|npm_[A-Za-z0-9]{36,})/,
    /\b(?:sk-(?:ant|proj|svcacct)-[\w-]{20,}|sk-\w{32,}|[sr]k_live_\w{20,}|xox[abeprs]-[\w-]{20,})/,
    /\b(?:pypi-AgE[\w-]{50,}|hf_[A-Za-z]{34}|hooks\.slack\.com\/services\/T\w+\/B\w+\/\w+)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const SECRET_NAME = "(?:passw(?:or)?d|secret|token|(?:api|access|secret|private)[-_]?key)";
/** Each finds a value after the text in its first group. One with `$`, `<` or `{` is a placeholder. */
const PASSWORDS = [
  /(:\/\/[^\s:/@]{0,100}:)([^\s/@$<{]{3,200})(?=@)/g,
  new RegExp(`(${SECRET_NAME}["']?[ \\t]{0,20}[:=][ \\t]{0,20}["'])([^\\s"'$<{]{8,500})(?=["'])`, "gi"),
  // Without quotes, only as a settings file writes it: in code, that is a name.
  new RegExp(`(${SECRET_NAME}(?:=|: ))([^\\s"'$<{()[,;.]{8,500})$`, "gim"),
];

export function hasCredentialName(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (TEMPLATE_NAME.test(name)) return false;
  return CREDENTIAL_FOLDER.test(path) || CREDENTIAL_NAMES.some((pattern) => pattern.test(name));
}

/** Code never counts: it has to be reviewed, so a credential in it is masked instead. */
export function isCredentialStore(path: string, content: string): boolean {
  return DATA_FILE.test(path) && [PRIVATE_KEY, TOKEN].some((pattern) => content.search(pattern) >= 0);
}

/** The text with keys, tokens and passwords masked. Every line stays where it is. */
export function masked(text: string): string {
  const maskValue = (found: string, lead: string, value: string): string =>
    lead.startsWith("://") || (/\d/.test(value) && /[a-z]/i.test(value)) ? lead + MASK : found;
  return PASSWORDS.reduce(
    (rest, pattern) => rest.replace(pattern, maskValue),
    text.replace(PRIVATE_KEY, (key) => key.replace(KEY_MATERIAL, MASK)).replace(TOKEN, MASK),
  );
}
