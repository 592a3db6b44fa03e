import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { project, run, slice, states } from "../run/support.ts";

const hasPython = spawnSync("python3", ["-c", "import venv"], { env: { PATH: "/usr/bin:/bin" } }).status === 0;

/** A project in the `src` layout, with a virtual environment as `pip install -e .` leaves it, and a `runner` command. */
function editableProject(venv) {
  const repo = project({ "src/pkg/__init__.py": "X = 1\n", ".gitignore": ".venv\n__pycache__\n" });
  repo.run("python3", ["-m", "venv", "--without-pip", venv]);
  const site = repo
    .run(`${repo.join(venv)}/bin/python`, ["-c", "import site; print(site.getsitepackages()[0])"])
    .stdout.trim();
  repo.at(site).write({
    "pkg.pth": `${repo.path}/src\n`,
    "runner.py": "def main():\n    import pkg\n",
    "runner-1.dist-info/METADATA": "Name: runner\nVersion: 1\n",
    "runner-1.dist-info/entry_points.txt": "[console_scripts]\nrunner = runner:main\n",
  });
  return repo;
}

test.skipIf(!hasPython).each([
  ["active, in the project", ".venv", true, "runner"],
  ["active, elsewhere", "../env", true, "python -c 'import pkg'"],
  ["not active", ".venv", false, ".venv/bin/runner"],
])(
  "with a virtual environment that is %s, a check imports the result and the user's packages",
  (_, venv, isActive, check_command) => {
    const repo = editableProject(venv);
    if (isActive)
      Object.assign(repo.env, { VIRTUAL_ENV: repo.join(venv), PATH: `${repo.join(venv)}/bin:${repo.env.PATH}` });
    const before = repo.at(venv).tree();
    const result = run(repo, {
      check_command,
      // As an install does.
      setup_command: `python -c 'import site; open(site.getsitepackages()[0] + "/installed.py", "w")'`,
      worker:
        "if [ $DOMESTIQUE_TASK = bad ]; then echo 'syntax error(' >src/pkg/__init__.py; else echo 'Y = 2' >src/pkg/y.py; fi",
      slices: ["good", "bad"].map((id) => slice(id, { files_in_scope: ["src"], no_retry: true })),
    });
    expect(states(result), result.stderr).toEqual({ good: "integrated", bad: "rejected" });
    const withoutBytecode = (tree) => Object.keys(tree).filter((path) => !path.includes("__pycache__"));
    expect(withoutBytecode(repo.at(venv).tree())).toEqual(withoutBytecode(before));
  },
);

test.skipIf(!hasPython)("a change to a manifest lands on the user's packages where pip cannot install", () => {
  const repo = editableProject(".venv").write({ "pyproject.toml": "[project]\n" }).commit();
  const slices = [slice("a", { files_in_scope: ["pyproject.toml"] })];
  const result = run(repo, { check_command: "runner", worker: `echo 'version = "2"' >>pyproject.toml`, slices });
  expect(result.json, result.stderr).toMatchObject({ outcome: "finished", calls: 1 });
});
