// A virtual environment for a checkout, on top of the user's Python packages. It sees all of theirs and can change
// none, and a package that they installed from their own checkout is imported from this one.
import { existsSync, lstatSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../../../platform/errors.ts";
import { exec, failureText } from "../../../platform/exec.ts";
import { isWithin } from "../../../platform/files.ts";
import { findProgram } from "../../../platform/programs.ts";
import { parseJson } from "../../../text/json.ts";

export interface UsersPython {
  executable: string;
  /** The interpreter's installation, and the environment on top of it. */
  prefixes: string[];
  /** Such as `python3.12`. */
  name: string;
  /** Each site-packages folder, with the time of its last change. */
  sites: Record<string, number>;
  /** Each command of the installed packages, such as `pytest`, with the `module:function` that it calls. */
  scripts: Record<string, string>;
  /** Each folder that a package was copied from, by `pip install .`, as a URL. */
  copiedFrom: string[];
}

const DESCRIBE = `
import sys
sys.path[:] = [path for path in sys.path if path]
import json, os
from importlib.metadata import distributions
sites = [path for path in sys.path if path.endswith("-packages") and os.path.isdir(path)]
packages = list(distributions(path=sites))[::-1]
origins = [json.loads(package.read_text("direct_url.json") or "{}") for package in packages]
print(json.dumps({
  "executable": sys.executable,
  "prefixes": [sys.base_prefix, sys.prefix],
  "name": ("pypy" if hasattr(sys, "pypy_version_info") else "python") + "%d.%d" % sys.version_info[:2] + "t" * ("t" in sys.abiflags),
  "sites": {path: os.path.getmtime(path) for path in sites},
  "scripts": {it.name: it.value for package in packages for it in package.entry_points if it.group == "console_scripts"},
  "copiedFrom": [it["url"] for it in origins if "dir_info" in it and not it["dir_info"].get("editable")],
}))`;

/** Undefined if there is no Python that answers. `venv` is the user's virtual environment, if they have one. */
export async function findUsersPython(top: string, venv: string | undefined): Promise<UsersPython | undefined> {
  const program = venv ? join(venv, "bin/python") : (findProgram("python3") ?? findProgram("python"));
  if (!program) return undefined;
  const env = { PYTHONDONTWRITEBYTECODE: "1", PYTHONPATH: undefined };
  const { stdout } = await exec(program, ["-c", DESCRIBE], { cwd: top, env, timeoutMs: 60_000 });
  return parseJson(stdout.trim().split("\n").at(-1) ?? "") as UsersPython | undefined;
}

function launcher(python: string, target: string): string | undefined {
  const [, module, attribute = ""] = /^\s*([\w.]+)\s*:\s*([\w.]+)/.exec(target) ?? [];
  // A line for sh that Python reads as a string, since a shebang cannot hold a long path or a space.
  const start = `#!/bin/sh\n"exec" "\${0%/*}/${python}" "$0" "$@"\n`;
  return (
    module &&
    `${start}import sys\nfrom ${module} import ${attribute.split(".")[0]}\nif __name__ == "__main__":\n    sys.exit(${attribute}())\n`
  );
}

/** Makes the environment at `venv`, for the checkout at `checkoutPath`, which is a copy of the user's at `top`. */
export async function inheritPython(
  users: UsersPython,
  top: string,
  checkoutPath: string,
  venv: string,
): Promise<void> {
  const made = await exec(users.executable, ["-I", "-m", "venv", "--without-pip", venv], { cwd: "/" });
  if (made.exitCode !== 0)
    throw new UserError(`${users.executable} cannot make a virtual environment: ${failureText(made)}`);
  writeFileSync(join(venv, ".gitignore"), "*\n");
  const [base = "", prefix = ""] = users.prefixes;
  const site = join(venv, "lib", users.name, "site-packages");
  const sites = Object.keys(users.sites);

  // The checkout's source goes before a stale copy of it among the user's packages.
  const copied = users.copiedFrom.map((url) => fileURLToPath(url)).filter((folder) => isWithin(folder, top));
  // A release of the project itself may be among them too, as `packaging` is wherever pytest is.
  const project = [dirname(venv)].filter((folder) =>
    ["pyproject.toml", "setup.py"].some((name) => existsSync(join(folder, name))),
  );
  const sources = [...new Set([...project, ...copied.map((folder) => checkoutPath + folder.slice(top.length))])].map(
    (it) => (existsSync(join(it, "src")) ? join(it, "src") : it),
  );
  writeFileSync(join(site, "00-inherited.pth"), [...sources, ...sites, ""].join("\n"));
  // Python reads these files only in its own site folder, so the user's editable installs are off until they are copied.
  const inCheckout = (text: string): string =>
    text
      .split(top)
      .reduce(
        (done, rest) =>
          done +
          (/^(?:[/'"\r\n]|$)/.test(rest) && !`${top}${rest}`.startsWith(`${prefix}/`) ? checkoutPath : top) +
          rest,
      );
  for (const folder of sites.toReversed()) {
    for (const name of readdirSync(folder).filter((it) => /\.pth$|^_+editable.*\.py$/.test(it)))
      writeFileSync(join(site, name), inCheckout(readFileSync(join(folder, name), "utf8")));
  }

  const isFree = (name: string): boolean =>
    /^[\w.+-]+$/.test(name) && !lstatSync(join(venv, "bin", name), { throwIfNoEntry: false });
  for (const [name, target] of Object.entries(users.scripts).filter(([it]) => isFree(it))) {
    const text = launcher("python", target);
    if (text) writeFileSync(join(venv, "bin", name), text, { mode: 0o755 });
  }
  // Native programs, such as ruff. A script that is left would start the user's own interpreter, so it gets ours.
  for (const name of prefix === base ? [] : readdirSync(join(prefix, "bin")).filter(isFree)) {
    const program = join(prefix, "bin", name);
    const isScript =
      lstatSync(program).isFile() &&
      lstatSync(program).size < 2 ** 20 &&
      readFileSync(program, "latin1").startsWith("#!");
    if (isScript)
      writeFileSync(
        join(venv, "bin", name),
        readFileSync(program, "utf8").replaceAll(`${prefix}/bin/`, () => `${venv}/bin/`),
        { mode: 0o755 },
      );
    else symlinkSync(program, join(venv, "bin", name));
  }
}
