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

const CREDENTIAL_TEXTS = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/,
  /\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})/,
  /\b(?:gh[pousr]_\w{36}|github_pat_\w{40}|glpat-[\w-]{20}|npm_[A-Za-z0-9]{36})/,
  /\b(?:sk-(?:ant|proj)-[\w-]{20}|sk-\w{40}|[sr]k_live_\w{20}|xox[abprs]-[\w-]{20})/,
];

export function hasCredentialName(path: string): boolean {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (TEMPLATE_NAME.test(name)) return false;
  return CREDENTIAL_FOLDER.test(path) || CREDENTIAL_NAMES.some((pattern) => pattern.test(name));
}

export function holdsCredential(content: string): boolean {
  return CREDENTIAL_TEXTS.some((pattern) => pattern.test(content));
}
