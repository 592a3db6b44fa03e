// The variables of a program in a checkout. The user's own lead into their checkout, where a test would pass on
// their files and an install would change them.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { isWithin, realFolder } from "../../platform/files.ts";
import type { ProjectCommands } from "../../project/stacks/commands.ts";
import type { Environment } from "../../sandbox/credentials.ts";

/** Lists of folders that code is loaded from, and single paths that select a project. */
const SOURCE_PATHS =
  /^(?:(?:PYTHON|MYPY|NODE_|CLASS|LD_LIBRARY_)PATH|PERL5LIB|RUBYLIB|GOWORK|BUNDLE_GEMFILE|UV_PROJECT|PROJECT_CWD)$/;
/** Set by `npm run`, or pointing an installer at a place outside the checkout. */
const OUTER_PROJECT =
  /^(?:npm_(?:package_.*|lifecycle_.*|config_local_prefix)|INIT_CWD|VIRTUAL_ENV|UV_PROJECT_ENVIRONMENT|POETRY_ACTIVE|PIP_(?:USER|TARGET|PREFIX)|CARGO_(?:BUILD_)?TARGET_DIR)$/;

const TOOL_SETTINGS = {
  // A hard link to the tool's cache would carry an edit of a dependency into the user's own copy.
  UV_LINK_MODE: "copy",
  // Yarn would load packages from its cache, which is not the same inside the sandbox and outside.
  YARN_ENABLE_GLOBAL_CACHE: "false",
  UV_COMPILE_BYTECODE: "1",
  POETRY_VIRTUALENVS_IN_PROJECT: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
  COREPACK_ENABLE_DOWNLOAD_PROMPT: "0",
};

/** Changes to our own environment, for the checkout at `path`. It is a copy of the user's, at `top`. */
export function checkoutEnvironment(
  top: string,
  path: string,
  { python, compilerCaches }: ProjectCommands,
): Environment {
  const inCheckout = (entry: string): string => {
    const real = entry.startsWith("/") ? (realFolder(entry) ?? entry) : entry;
    const inRepo = [entry, real].find((it) => isWithin(it, top));
    return inRepo ? path + inRepo.slice(top.length) : entry;
  };
  const changes: Environment = { ...TOOL_SETTINGS, DOMESTIQUE_MAIN_CHECKOUT: top };
  // The same as UV_LINK_MODE, for pnpm. npm would warn of it.
  if (existsSync(join(path, "pnpm-lock.yaml"))) changes.npm_config_package_import_method = "clone-or-copy";
  for (const [name, value = ""] of Object.entries(process.env)) {
    if (OUTER_PROJECT.test(name)) changes[name] = undefined;
    else if (SOURCE_PATHS.test(name)) changes[name] = value.split(delimiter).map(inCheckout).join(delimiter);
  }

  const usersBin = python?.usersOwn && realFolder(join(python.usersOwn, "bin"));
  const folders = (process.env.PATH ?? "")
    .split(delimiter)
    // Its `pytest` would import the project from the user's checkout.
    .filter((folder) => !usersBin || realFolder(folder) !== usersBin)
    // A folder that only the user's checkout has, such as .direnv/bin, holds tools and none of the project's code.
    .map((folder) => (existsSync(inCheckout(folder)) ? inCheckout(folder) : folder));
  const venv = python && join(path, python.path);
  changes.PATH = [...(venv ? [join(venv, "bin")] : []), ...folders].join(delimiter);
  if (python?.inherits) changes.VIRTUAL_ENV = venv;
  // Poetry installs into an active conda environment.
  else if (python) changes.CONDA_PREFIX = undefined;

  // Cargo's own settings may name one folder for all projects, where parallel checks would overwrite each other.
  if (compilerCaches.length === 1) changes.CARGO_TARGET_DIR = join(path, compilerCaches[0] as string);
  return changes;
}
