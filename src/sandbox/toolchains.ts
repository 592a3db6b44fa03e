// What builds need from the home folder, which the sandbox otherwise hides. Paths are relative to it.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { ignoring } from "../platform/errors.ts";
import { homeFolder } from "../platform/folders.ts";
import { findProgram } from "../platform/programs.ts";
import type { Environment } from "./credentials.ts";

/** Version managers and user-level installs. `$NAME` is a folder that the variable moves. */
const TOOLCHAINS = [
  ...[".nvm", "$NVM_DIR", ".volta", ".fnm", ".local/share/fnm", ".nodenv", ".n", ".bun", ".deno", ".yarn"],
  ...[".local/share/pnpm", "Library/pnpm", "Library/Application Support/fnm", "$PNPM_HOME"],
  ...[".pyenv", "$PYENV_ROOT", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/pypoetry"],
  ...[".local/lib", ".local/pipx", ".local/share/pipx", "Library/Python", "Library/Application Support/pypoetry/venv"],
  ...[".rustup", "$RUSTUP_HOME", ".cargo/bin", "sdk", "$GOROOT", "$JAVA_HOME", ".sdkman", ".jdks", ".dotnet"],
  ...[".rbenv", ".rvm", ".rubies", ".gem/ruby", ".local/share/gem/ruby", ".ghcup", ".opam", ".mix", ".nix-profile"],
  ...[".asdf", ".local/share/mise", ".local/state/mise", ".proto", ".tool-versions", "$ANDROID_HOME"],
  ...[".config/git/ignore", ".config/git/attributes", "$NODE_PATH"],
  ...["$SSL_CERT_FILE", "$NODE_EXTRA_CA_CERTS", "$REQUESTS_CA_BUNDLE", "$CURL_CA_BUNDLE"],
];

const XDG_FOLDERS = {
  ".cache": "XDG_CACHE_HOME",
  ".config": "XDG_CONFIG_HOME",
  ".local/share": "XDG_DATA_HOME",
  ".local/state": "XDG_STATE_HOME",
};

/** Empty for an entry whose variable is not set. `%` is the system's cache folder. */
export function expand(entry: string, environment: Environment): string[] {
  const [, variable, rest = ""] = /^\$(\w+)(.*)/.exec(entry) ?? [];
  const start = variable && environment[variable]?.split(delimiter)[0];
  if (variable) return start && isAbsolute(start) ? [start + rest] : [];
  const path = entry.replace("%", process.platform === "darwin" ? "Library/Caches" : ".cache");
  const [usual, name] = Object.entries(XDG_FOLDERS).find(([folder]) => path.startsWith(`${folder}/`)) ?? [];
  const [moved] = usual ? expand(`$${name}${path.slice(usual.length)}`, environment) : [];
  return [moved ?? resolve(homeFolder(), path)];
}

export function pathFolders(environment: Environment): string[] {
  return (environment.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder) && existsSync(folder));
}

/** Files that show a folder to be one toolchain and nothing else: Go, conda, a virtualenv, a JDK. */
const TOOLCHAIN_MARKS = ["go.env", "conda-meta", "pyvenv.cfg", "jmods"];

/** What a program in `PREFIX/bin` loads. Most prefixes are not shown whole, since one such as ~/.docker has logins too. */
function installOf(bin: string): string[] {
  if (basename(bin) === ".bin") return [dirname(bin)];
  if (basename(bin) !== "bin") return [bin];
  if (TOOLCHAIN_MARKS.some((mark) => existsSync(join(bin, "..", mark)))) return [bin, dirname(bin)];
  const beside = ["lib", "lib64", "libexec", "include", "conf", "boot"];
  return [bin, ...beside.map((name) => join(dirname(bin), name))];
}

const knownInstalls = new Map<string, string[]>();

/** The installs behind the links to programs in a folder such as ~/.local/bin. A run asks before every command. */
function linkedInstalls(bin: string): string[] {
  const known = knownInstalls.get(bin);
  if (known) return known;
  const entries = ignoring(["EACCES", "ENOTDIR"], () => readdirSync(bin, { withFileTypes: true })) ?? [];
  const programs = entries.flatMap((entry) => (entry.isSymbolicLink() && findProgram(entry.name, [bin])) || []);
  const installs = programs.flatMap((path) => {
    const real = realpathSync.native(path);
    const nodePackage = /^.*?\/node_modules(?=\/)/.exec(real)?.[0];
    return nodePackage ?? (basename(dirname(real)) === "bin" ? installOf(dirname(real)) : real);
  });
  knownInstalls.set(bin, [...new Set(installs)]);
  return installs;
}

/** What a command must be able to read, of the paths that `isHidden`. */
export function toolchainPaths(environment: Environment, isHidden: (path: string) => boolean): string[] {
  const bins = pathFolders(environment).filter(isHidden);
  const known = TOOLCHAINS.flatMap((entry) => expand(entry, environment));
  return [...known, ...bins.flatMap(installOf), ...bins.flatMap(linkedInstalls)];
}
