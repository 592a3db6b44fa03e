// The variables that a client's agent gets. What it prints goes to a model, and no rule could tell that DEPLOY_HOOK is a
// secret. So it gets only those that are known to set up the system or a toolchain.
import { existsSync } from "node:fs";
import { delimiter, isAbsolute } from "node:path";
import { type Environment, isNamedIn } from "./credentials.ts";

/** Written as in `pass_env`. A credential among them, such as `CARGO_REGISTRY_TOKEN`, is still withheld. */
const ALLOWED = `
  PATH HOME PWD USER LOGNAME SHELL SHLVL TMPDIR TMP TEMP TZ LANG LANGUAGE LC_* XDG_* MANPATH WSL_DISTRO_NAME DISPLAY
  TERM COLORTERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR CI SOURCE_DATE_EPOCH DOMESTIQUE_*
  HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
  GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_* GIT_SSL_* GIT_LFS_* GIT_TERMINAL_PROMPT
  NODE_ENV NODE_OPTIONS NODE_PATH NODE_NO_WARNINGS NODE_USE_* npm_config_* NPM_CONFIG_* pnpm_config_* PNPM_* YARN_*
  COREPACK_* NVM_* FNM_* VOLTA_* NODENV_* BUN_CONFIG_* BUN_INSTALL* DENO_NO_* JSR_URL PLAYWRIGHT_BROWSERS_PATH
  PLAYWRIGHT_DOWNLOAD_HOST PLAYWRIGHT_SKIP_* PUPPETEER_SKIP_* CYPRESS_INSTALL_BINARY ELECTRON_MIRROR HUSKY
  PYTHON* PYTEST_* PYENV_* PIP_* UV_* POETRY_* PDM_* CONDA_* VIRTUAL_ENV DJANGO_SETTINGS_MODULE OMP_NUM_THREADS
  CARGO_* RUSTUP_* RUSTC_* RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE RUST_MIN_STACK RUST_TEST_THREADS
  GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOENV GOFLAGS GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOOS
  GOARCH GOTOOLCHAIN GOWORK GO111MODULE GOEXPERIMENT GOMAXPROCS CGO_*
  JAVA_OPTS JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS CLASSPATH MAVEN_OPTS MAVEN_ARGS MVNW_REPOURL GRADLE_OPTS
  DOTNET_CLI_* DOTNET_NOLOGO DOTNET_ROLL_FORWARD DOTNET_SYSTEM_* RUBYOPT RUBYLIB RBENV_* GEM_HOME GEM_PATH BUNDLE_PATH
  BUNDLE_WITHOUT RAILS_ENV RACK_ENV MIX_ENV HEX_MIRROR PERL5LIB ASDF_* MISE_* NIX_*
  CC CXX AR LD CFLAGS CXXFLAGS CPPFLAGS LDFLAGS MAKEFLAGS CMAKE_* CCACHE_* PKG_CONFIG* CPATH LIBRARY_PATH
  LD_LIBRARY_PATH DYLD_* MACOSX_DEPLOYMENT_TARGET
`
  .trim()
  .split(/\s+/);

/** Such as JAVA_HOME or SSL_CERT_FILE. The sandbox decides whether what it names can be read. */
function namesFiles(value: string): boolean {
  return value.split(delimiter).every((path) => isAbsolute(path) && existsSync(path));
}

/** The changes that leave only the allowed variables of `environment`, and those that `passed` names. */
export function onlyAllowed(environment: Environment, passed: string[]): Environment {
  const others = Object.entries(environment).filter(
    ([name, value]) => value && !isNamedIn(ALLOWED, name) && !isNamedIn(passed, name) && !namesFiles(value),
  );
  return Object.fromEntries(others.map(([name]) => [name, undefined]));
}
