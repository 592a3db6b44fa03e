const CREDENTIAL_NAME =
  /(?:^|\/)(?:\.env(?:rc|[.-][^/]*)?|[^/]*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?)|id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*|[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg)|\.?(?:credentials?|secrets?|tokens?|passwords?|auth|kubeconfig|api[-_]?keys?|service[-_]?account[^/.]*|client[-_]secret[^/]*)(?:\.local)?(?:\.(?:json|ya?ml|toml|ini|txt|csv|properties))?|\.(?:ssh|aws|kube|gnupg|docker)\/.*)$/i;
const TEMPLATE_NAME = /\.(?:example|sample|template|dist)$/i;

const CREDENTIAL_TEXT =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY|\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_\w{36}|github_pat_\w{40}|glpat-[\w-]{20}|sk-(?:ant|proj)-[\w-]{20}|sk-\w{40}|[sr]k_live_\w{20}|xox[abprs]-[\w-]{20}|AIza[\w-]{35}|npm_[A-Za-z0-9]{36})/;

export function hasCredentialName(path: string): boolean {
  return CREDENTIAL_NAME.test(path) && !TEMPLATE_NAME.test(path);
}

export function holdsCredential(content: string): boolean {
  return CREDENTIAL_TEXT.test(content);
}
