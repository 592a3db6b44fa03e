// Whether a harmless task lands and a breaking one does not, in public repositories, with nothing but detection.
// It runs their installs and tests, so it waits for DOMESTIQUE_CLONES to name a source, such as https://github.com.
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { extname, join } from "node:path";
import { parseJson } from "../../src/text/json.ts";
import { BINARY, cloneOf, isPicked, NO_CLONES, type Row, runOnce } from "./measure.ts";

interface PublicRepo {
  repo: string;
  commit: string;
  /** A wrong edit that still builds: the first match is replaced. */
  bug: [file: string, from: string, to: string];
  /** What is added to a file of tests to give the repository one that fails. */
  failing: [file: string, text: string];
}

const FAILS_IN_GO = '\nfunc TestOld(t *testing.T) {\n\tt.Fatal("old")\n}\n';
const FAILS_IN_PYTEST = "\n\ndef test_old():\n    assert 1 == 2\n";
const FAILS_IN_JS = "\nit('old', function () {\n  throw new Error('old');\n});\n";

const REPOS: PublicRepo[] = [
  {
    repo: "visionmedia/bytes.js",
    commit: "9ddc13b",
    bug: ["index.js", "Math.floor", "Math.ceil"],
    failing: ["test/bytes.js", FAILS_IN_JS],
  },
  {
    repo: "vercel/arg",
    commit: "6df3141",
    bug: ["index.js", "=== '--'", "!== '--'"],
    failing: ["test.js", FAILS_IN_JS],
  },
  {
    repo: "fastify/fastify-error",
    commit: "9470f99",
    bug: ["index.js", "toUpperCase", "toLowerCase"],
    failing: ["test/index.test.js", "\ntest('old', () => {\n  throw new Error('old')\n})\n"],
  },
  {
    repo: "minimistjs/minimist",
    commit: "30b5621",
    bug: ["index.js", "? Number(val)", "? String(val)"],
    failing: ["test/num.js", "\ntest('old', function (t) {\n\tt.fail();\n\tt.end();\n});\n"],
  },
  {
    repo: "sindresorhus/camelcase",
    commit: "8596a65",
    bug: ["index.js", "pascalCase: false", "pascalCase: true"],
    failing: ["test.js", "\ntest('old', t => {\n\tt.fail();\n});\n"],
  },
  {
    repo: "pillarjs/path-to-regexp",
    commit: "eaed1fc",
    bug: ["src/index.ts", 'DELIMITER = "/"', 'DELIMITER = "."'],
    failing: ["src/index.spec.ts", '\nit("old", () => {\n  expect(1).toBe(2);\n});\n'],
  },
  {
    repo: "tkem/cachetools",
    commit: "28d4506",
    bug: ["src/cachetools/__init__.py", "if size > maxsize", "if size >= maxsize"],
    failing: ["tests/test_keys.py", "\n    def test_old(self):\n        self.fail()\n"],
  },
  {
    repo: "jpvanhal/inflection",
    commit: "88eefaa",
    bug: ["inflection/__init__.py", "return word.lower()", "return word.upper()"],
    failing: ["test_inflection.py", FAILS_IN_PYTEST],
  },
  {
    repo: "Masterminds/semver",
    commit: "71f2b39",
    bug: ["version.go", "Compare(o) < 0", "Compare(o) > 0"],
    failing: ["version_test.go", FAILS_IN_GO],
  },
  {
    repo: "hashicorp/go-version",
    commit: "8f84cf4",
    bug: ["version.go", "Compare(o) < 0", "Compare(o) > 0"],
    failing: ["version_test.go", FAILS_IN_GO],
  },
  {
    repo: "rapidfuzz/strsim-rs",
    commit: "43d4443",
    bug: ["src/lib.rs", "count += 1", "count += 2"],
    failing: ["tests/lib.rs", '\n#[test]\nfn old() {\n    panic!("old");\n}\n'],
  },
  {
    repo: "DaveGamble/cJSON",
    commit: "a29814f",
    bug: ["cJSON.c", "0xff) == cJSON_True", "0xff) != cJSON_True"],
    failing: ["CMakeLists.txt", "\nadd_test(NAME old COMMAND false)\n"],
  },
];

const COMMENTS: Record<string, string> = { ".py": "# A remark.", ".c": "/* A remark. */" };

interface TaskRecord {
  state: string;
  reason: string | null;
  evidence?: { findings: { kind: string }[]; checks: { tests?: { runner: string } }[] };
}

/** Runs a plan of one task, whose worker gives `file` this text. */
function runTask(cwd: string, name: string, file: string, text: string): TaskRecord {
  const plan = join(cwd, `../${name}.md`);
  writeFileSync(plan, "- [ ] Edit\n");
  const flags = ["--worker-command", `printenv TEXT > ${file}`, "--reviewer", "none", "--max-attempts", "1", "--json"];
  const { stdout, stderr } = runOnce({
    command: ["sh", "-c", '"$@" || true', "sh", BINARY, "run", plan, ...flags],
    cwd,
    env: { TEXT: text.trimEnd(), XDG_CACHE_HOME: join(cwd, "../cache"), RUSTUP_HOME: join(homedir(), ".rustup") },
  });
  console.error(stderr);
  return (parseJson(stdout) as { slices?: TaskRecord[] } | undefined)?.slices?.[0] ?? { state: "", reason: stderr };
}

function tryRepo({ repo, commit, bug: [file, from, to], failing }: PublicRepo): Row[] {
  const cwd = cloneOf(repo);
  runOnce({ command: ["git", "checkout", "-qB", "main", commit], cwd });
  const text = readFileSync(join(cwd, file), "utf8");
  return ["green", "red"].map((start) => {
    if (start === "red") {
      appendFileSync(join(cwd, failing[0]), failing[1]);
      runOnce({ command: ["git", "commit", "-qam", "Add a test that fails"], cwd });
    }
    const harmless = runTask(cwd, `${start}-harmless`, file, `${text}\n${COMMENTS[extname(file)] ?? "// A remark."}`);
    const breaking = runTask(cwd, `${start}-breaking`, file, text.replace(from, to));
    const runners = harmless.evidence?.checks.flatMap(({ tests }) => tests?.runner ?? []) ?? [];
    const isRefused = breaking.state !== "integrated" && /^check failed/.test(breaking.reason ?? "");
    const kinds = harmless.evidence?.findings.map(({ kind }) => kind) ?? [];
    return {
      job: `${repo}, ${start}, by ${runners.join(", ") || "exit code"}`,
      ours: `harmless: ${[harmless.state, ...kinds].join(" ")}; breaking: ${breaking.reason?.slice(0, 100) ?? breaking.state}`,
      met: harmless.state === "integrated" && kinds.length === 0 && isRefused,
    };
  });
}

export function suite(): Row[] {
  return process.env.DOMESTIQUE_CLONES ? REPOS.filter(isPicked).flatMap(tryRepo) : [NO_CLONES];
}
