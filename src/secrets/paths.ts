// What a file's path says about its content.

const CREDENTIAL_NAMES = [
  /^\.env(?:rc|[.-].*)?$/i,
  /\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?)$/i,
  /^id_(?:rsa|dsa|ecdsa|ed25519)[^.]*$/i,
  /^[._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|token)$/i,
  /^\.?(?:credentials?|secrets?|passwords?|kubeconfig|api[-_]?keys?)(?:(?:\.\w+)?\.(?:json|ya?ml|toml|ini|txt|csv|properties))?$/i,
  /^(?:auth|token|service[-_]?account.*|client[-_]secret.*)\.(?:json|txt)$/i,
];
const CREDENTIAL_FOLDER = /(?:^|\/)\.(?:ssh|aws|kube|gnupg)\//i;
const TEMPLATE = /[.-](?:example|sample|template|tmpl|dist)(?:\.\w+)?$/i;
const TRANSLATIONS = /(?:^|\/)(?:locales?|i18n|l10n|lang|translations?)\/|\.pot?$/i;
const FIXTURE_FOLDER =
  /(?:^|\/)(?:[\w.-]*[_.-])?_*(?:tests?|testing|test_?data|specs?|e2e|fixtures?|mocks?|snapshots?|examples?|samples?|demos?|benchmarks?)_*(?:[_-][\w-]*)?\//i;
const EXAMPLE_FOLDER = /(?:^|\/)_*(?:examples?|samples?|demos?)\//i;
const VENDORED = /(?:^|\/)(?:node_modules|vendor|third[_-]party|site-packages)\//;
/** Such as `httptest/`. `latest/` is none. */
const TEST_PACKAGE = /(?<!la|con|at|pro|grea|fas)tests?\//;
const FIXTURE_NAME = /(?:^|[/_.-])(?:tests?|spec|conftest|fixtures?|mocks?|examples?|snap)(?:[_.-][^/]*)?$/i;
const TEST_CLASS = /[a-z](?:Tests?|Spec)\.\w+$/;
const SOURCE_CODE =
  /\.(?:[cm]?[jt]sx?|py[iw]?|rb|go|rs|java|kts?|scala|swift|cs|fs|vb|c|h|cc|[ch]pp|m|mm|php|pl|pm|lua|dart|exs?|erl|hs|clj|r|jl|zig|vue|svelte|groovy)$/i;
const DATA_FILE = /(?:^|\/)\.?[^./]+$|\.(?:json|ya?ml|toml|ini|cfg|conf|properties|xml|txt|csv|log|asc|bak|local)$/i;

/** Whether files of this name usually exist to hold credentials, as `.env` and `id_rsa` do. */
export function hasCredentialsName(path: string): boolean {
  if (TEMPLATE.test(path) || TRANSLATIONS.test(path)) return false;
  const name = path.slice(path.lastIndexOf("/") + 1);
  return CREDENTIAL_FOLDER.test(path) || CREDENTIAL_NAMES.some((pattern) => pattern.test(name));
}

/** Tests, their data, examples and templates, and copies of other people's published code. */
export function isFixture(path: string): boolean {
  return [FIXTURE_FOLDER, FIXTURE_NAME, TEST_PACKAGE, TEST_CLASS, TEMPLATE, VENDORED].some((pattern) =>
    pattern.test(path),
  );
}

/** The fixtures that show people what to do, such as `examples/app.py` and `.env.example`. */
export function isExample(path: string): boolean {
  return (EXAMPLE_FOLDER.test(path) || TEMPLATE.test(path)) && !VENDORED.test(path);
}

/** In source code, a value without quotes is the name of something. */
export function isSourceCode(path: string): boolean {
  return SOURCE_CODE.test(path);
}

export function isDocumentation(path: string): boolean {
  return /\.(?:mdx?|markdown|rst|adoc|rdoc)$/i.test(path);
}

export function isDataFile(path: string): boolean {
  return DATA_FILE.test(path);
}
