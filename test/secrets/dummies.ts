// Dummy secrets. They are put together at run time, so that this repository passes its own release gate.

const ALPHABETS = {
  a: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
  u: "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
  l: "abcdefghijklmnopqrstuvwxyz0123456789",
  h: "0123456789abcdef",
  d: "0123456789",
  b: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/",
  p: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!*^_-",
};

/** Fills in each `«a32»`: 32 characters of the alphabet `a`. `«=text»` stands for itself. One seed gives one result. */
export function filled(template, seed = 1) {
  let state = seed;
  const pick = (alphabet) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return alphabet[Math.floor((state / 2 ** 32) * alphabet.length)];
  };
  return template.replace(/«(?:=(.*?)|(\w)(\d+))»/g, (_, text, alphabet, length) =>
    text === undefined ? Array.from({ length: Number(length) }, () => pick(ALPHABETS[alphabet])).join("") : text,
  );
}

export const AWS_KEY = filled("AKIA«u16»");
export const GITHUB_TOKEN = filled("ghp_«a36»");
const pem = (kind, newline = "\n") =>
  [`-----BEGIN ${kind}-----`, "MIIE«b60»", "«b64»", "«b30»==", `-----END ${kind}-----`].join(newline);

/** Tokens that are known by their format alone. */
export const TOKENS = `
  AKIA«u16» ASIA«u16» ghp_«a36» gho_«a36» ghs_«a36» github_pat_«a22»_«a59» glpat-«a20» glrt-«a20» npm_«a36»
  pypi-AgEIcHlwaS5vcmc«a70» rubygems_«h48» oy2«l43» dckr_pat_«a27» sk-«a48» sk-proj-«a90» sk-ant-api03-«a93»AA
  sk-or-v1-«h64» xai-«a80» pplx-«a48» gsk_«a52» hf_«a34» r8_«a37» xoxb-«d12»-«d13»-«a24» xapp-1-«u11»-«d13»-«h64»
  https://hooks.slack.com/services/T«u8»/B«u10»/«a24» sk_live_«a24» rk_live_«a24» whsec_«a32» AIza«a35» GOCSPX-«a28»
  ya29.«a100» SG.«a22».«a43» SK«h32» key-«h32» «h32»-us14 xkeysib-«h64»-«a16» shpat_«h32» sq0atp-«a22» dop_v1_«h64»
  «d10»:AA«a33» M«a23».«a6».«a27» https://discord.com/api/webhooks/«d18»/«a68» lin_api_«a40» ntn_«d11»«a35» figd_«a40»
  ATATT3«a186» PMAK-«h24»-«h34» dapi«h32» hvs.«a90» dp.pt.«a43» glsa_«a32»_«h8» NRAK-«u27» sntrys_«a80» pul-«h40»
  «a14».atlasv1.«a67» sbp_«h40» pscale_tkn_«a43» nfp_«a36» tskey-auth-«a12»-«a32» AGE-SECRET-KEY-1«u58» LTAI«a20»
  «a3»8Q~«a34» pat«a14».«h64» AKCp«a69» EAA«a120» eyJ«a33».eyJ«a60».«a43» sk.eyJ«a60».«a22» squ_«h40» vcp_«a40»
  acme_live_«a40» acme_«a36» CFPAT-«a43» https://mainnet.infura.io/v3/«h32»
`
  .trim()
  .split(/\s+/);

/** A path, and content that holds a credential. */
export const ASSIGNED = [
  [".env.production", "DB_PASS=«a31»"],
  [".env.production", "ADMIN_PASSWORD=«=correct-horse-battery»"],
  [".envrc", "export SESSION_SECRET=«b43»="],
  [".npmrc", "//r.example.com/:_authToken=«a31»"],
  [".npmrc", "_auth=«b30»=="],
  [".netrc", "machine h.example.com login bob password «a12»"],
  [".pgpass", "db.example.com:5432:app:app:«a14»"],
  [".pypirc", "[pypi]\npassword = «a20»"],
  [".git-credentials", "https://bob:«a20»@git.example.com"],
  [".aws/credentials", "aws_secret_access_key = «b40»"],
  [".docker/config.json", '{"auths":{"r.example.com":{"auth":"«b38»=="}}}'],
  ["prod.tfvars", 'db_password = "«p18»"'],
  ["main.tf", '  client_secret = "«a34»"'],
  ["db.yml", "  password: «a31»"],
  ["db.yml", "  password: «=Winter2031!» # rotate"],
  ["db.yml", "  api_key: >-\n    «a40»"],
  ["compose.yml", "      - POSTGRES_PASSWORD=«a16»"],
  ["secret.yaml", "kind: Secret\ndata:\n  password: «b22»=="],
  ["deploy.yaml", '- name: API_TOKEN\n  value: "«a32»"'],
  ["kubeconfig", "    client-key-data: LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQ«b200»"],
  ["app.properties", "spring.datasource.password=«p14»"],
  ["app.ini", "secret = «h32»"],
  ["app.toml", 'api-key = "«h8»-«h4»-«h4»-«h4»-«h12»"'],
  ["app.json", '{"clientSecret": "«a32»"}'],
  ["appsettings.json", '"Default": "Server=db;User Id=sa;Password=«p14»;"'],
  ["appsettings.json", '"Blob": "AccountName=a;AccountKey=«b86»==;EndpointSuffix=core.windows.net"'],
  ["settings.xml", "<password>«a16»</password>"],
  ["web.config", '<add key="ApiKey" value="«h32»" />'],
  ["Info.plist", "<key>API_KEY</key>\n<string>«a32»</string>"],
  ["strings.xml", '<string name="api_secret">«a32»</string>'],
  ["Dockerfile", "ENV API_TOKEN «a32»"],
  ["Dockerfile", "ARG DB_PASSWORD=«a16»"],
  ["Makefile", "API_KEY ?= «a32»"],
  ["redis.conf", "requirepass «a20»"],
  ["wg0.conf", "PrivateKey = «b43»="],
  ["a.ts", 'const apiKey: string = "«a31»"'],
  ["a.js", 'const token = process.env.TOKEN || "«a32»";'],
  ["a.js", "const secret = `«a32»`;"],
  ["a.js", 'const accessToken =\n  "«a64»";'],
  ["a.js", 'fetch(url, { headers: { "x-api-key": "«a32»" } })'],
  ["a.js", 'headers.set("Authorization", "Bearer «a40»")'],
  ["a.js", 'connect("redis://:«a31»@h.example.com")'],
  ["a.js", 'get("https://api.example.com/v1?api_key=«h32»&q=1")'],
  ["a.py", "SECRET_KEY = 'django-insecure-«l20»(#«l10»)=$«l14»'"],
  ["a.py", 'password = os.getenv("DB_PASSWORD", "«a16»")'],
  ["a.py", 'app.config["JWT_SECRET"] = b"«h64»"'],
  ["a.py", 'connect(user="app", passwd="«=Tr0ub4dor&3»")'],
  ["a.py", 'URL = "postgresql://app:«p14»@db.example.com/app"'],
  ["a.py", 'URL = "mongodb+srv://app:«=swordfish»@c0.example.net"'],
  ["a.go", 'apiKey := "«a32»"'],
  ["a.go", 'var jwtKey = []byte("«a32»")'],
  ["a.go", 'const token string = "«a32»"'],
  ["a.go", 'sql.Open("mysql", "app:«a14»@tcp(db:3306)/app")'],
  ["a.rs", 'const API_KEY: &\'static str = "«a32»";'],
  ["a.rs", 'let secret = String::from("«a32»");'],
  ["A.java", 'private static final String PASSWORD = "«p14»";'],
  ["A.java", 'source.setPassword("«a16»");'],
  ["A.kt", 'val authToken: String? = "«a32»"'],
  ["A.cs", 'var clientSecret = @"«a32»";'],
  ["A.swift", 'static let apiSecret = "«a32»"'],
  ["a.c", '#define API_KEY "«a32»"'],
  ["a.c", 'static const char password[] = "«a16»";'],
  ["a.php", "define('DB_PASSWORD', '«p16»');"],
  ["a.php", "'secret' => '«a32»',"],
  ["a.rb", "config.secret_key_base = '«h128»'"],
  ["a.exs", 'secret_key_base: "«b64»",'],
  ["a.R", 'api_key <- "«a32»"'],
  ["a.ps1", '$Password = "«p14»"'],
  ["a.sql", "CREATE USER app WITH PASSWORD '«a16»';"],
  ["a.sql", "CREATE USER app IDENTIFIED BY '«a16»';"],
  ["a.sh", "export STRIPE_KEY=«a32»"],
  ["a.sh", "curl -u admin:«a16» https://h.example.com"],
  ["a.sh", 'curl -H "Authorization: Basic «b30»==" https://h.example.com'],
  ["a.sh", "mysql -u root -p«a14» app"],
  ["a.sh", "deploy --token «a32»"],
  ["a.sh", "git clone https://«h40»@git.example.com/a.git"],
  ["a.ipynb", '"api_key = \\"«a32»\\"\\n",'],
  ["build.gradle", 'storePassword "«a14»"'],
  ["config/master.key", "«h32»"],
  ["a.py", 'server.login("bot@example.com", "«a16»")'],
  ["a.js", 'jwt.sign(payload, "«a32»")'],
  ["wp-config.php", "define( 'AUTH_SALT', '«p60»' );"],
  ["env.json", '{"key":"token","value":"«a40»"}'],
  ["a.http", "Cookie: session=«a40»"],
  ["a.py", 'get(url, auth=("svc", "«a24»"))'],
  ["a.erl", '{password, "«a16»"}'],
  ["main.tf", 'variable "db_password" {\n  default = "«a16»"\n}'],
  ["jwk.json", '{"kty":"oct","k":"«a43»"}'],
  ["settings.py", 'EMAIL_HOST_PASSWORD = "«a16»"'],
  ["a.sh", "GPG_PASSPHRASE=«a16»"],
  ["notes.md", "The token: «a40»"],
  ["tests/.env", "DB_PASSWORD=«p14»"],
  ["e2e/.env.staging", "ADMIN_PASSWORD=«=correct-horse-battery»"],
  ["test/fixtures/.npmrc", "//r.example.com/:_authToken=«a31»"],
  ["tests/db.py", 'URL = "postgresql://app:«=swordfish»@db.acme.io/app"'],
  ["tests/db.py", 'URL = "postgresql://app:«=Winter2031!»@db.prod.example.com/app"'],
  ["tests/DbTest.cs", '"Server=sql.acme.io;User Id=sa;Password=«p14»;"'],
  ["examples/dump.sh", "mysql -h db.acme.io -u root -p«=Winter2031x» app"],
  ["examples/chat.py", 'api_key = "«a32»"'],
  [".env.example", "SESSION_SECRET=«a32»"],
  ["id", pem("RSA PRIVATE KEY")],
  ["id", pem("OPENSSH PRIVATE KEY", "\r\n")],
  ["id.asc", pem("PGP PRIVATE KEY BLOCK")],
  ["account.json", `"private_key": "${pem("PRIVATE KEY", "\\n")}"`],
];

/** A path, and content that holds none. */
export const HARMLESS = [
  ["LICENSE", "Copyright Ada Example <ada@gmail.com>"],
  ["a.js", "token: oauth2AccessToken,"],
  ["a.js", "token = base64_token"],
  ["a.js", "  token: sha256(body),"],
  ["a.js", 'const passwordField = "user_password_1"; const tokenType = "Bearer";'],
  ["a.js", 'const cacheKey = "«h32»", publicKey = "«b43»=";'],
  ["a.js", 'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) parse(pem);'],
  ["a.go", "var privateKey x25519lib.Key"],
  ["a.py", 'password_hash = "$2b$12$«a53»"'],
  ["a.md", "Sign with `X-Agent-Sig-Ts`, and set apiKey: this.env.TELNYX_API_KEY"],
  ["en.json", '"password": "Password"'],
  ["a.yml", "url: postgres://app:$PASSWORD@db"],
  ["a.yml", "url: postgres://postgres:postgres@localhost/app"],
  ["a.yml", "password: $«={{» secrets.DB_PASSWORD_2 }}"],
  ["a.yml", "token: /run/secrets/token2"],
  ["a.md", "http://localhost:3000/@me"],
  ["a.md", "API_KEY=your-key-goes-here-123\nTOKEN=<token>\nghp_«=xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx»"],
  ["a.md", "AKIA«=IOSFODNN7»EXAMPLE"],
  ["package-lock.json", '"integrity": "sha512-«b86»=="'],
  ["go.sum", "golang.org/x/oauth2 v0.1.0 h1:«b43»="],
  [".env.example", "DB_PASSWORD=changeme123"],
  ["test/login.test.js", 'login({ password: "«a16»" }, "10.0.0.1")'],
  ["tests/.env", "DB_PASSWORD=test1234\nAPI_KEY=fake"],
  ["tests/url.py", '"http://user:«=pass%20pass»@url.com"\n"https://bob:«=swordfish»@example.com"'],
  ["tests/db.py", '"postgres://app:«a16»@localhost/app"'],
  ["tests/certs/server.key", pem("PRIVATE KEY")],
];
