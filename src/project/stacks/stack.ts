/** Stacks that share manifests, as npm and pnpm do. `runner` is make or just. */
export type Ecosystem = "node" | "python" | "cargo" | "go" | "runner";

/**
 * How one stack of a folder is built and tested. The commands can end up in a permission allowlist, so each is put
 * together from our own words, never the repo's.
 */
export interface StackFacts {
  stack: string;
  ecosystem: Ecosystem;
  /** `folder` is absolute: a workspace's package is installed from the workspace's root. */
  install?: { command: string; folder: string };
  build?: string;
  test?: string;
  lint?: string;
  typecheck?: string;
  /** Its test command starts with its lint. */
  testRunsLint?: boolean;
  /** Its folder of build output, which is worth keeping between checks. */
  cache?: string;
  /** Its test command also tests the packages below it. */
  coversBelow?: boolean;
}

/** The script and target names that stand for each command, likeliest first. */
const SCRIPT_NAMES = {
  build: ["build"],
  test: ["test", "tests", "test:unit"],
  lint: ["lint"],
  typecheck: ["typecheck", "type-check", "check-types", "check:types"],
};

/** The commands of a stack whose scripts the project names itself, as in package.json or a Makefile. */
export function scriptCommands(
  exists: (name: string) => boolean,
  command: (name: string) => string,
): Pick<StackFacts, keyof typeof SCRIPT_NAMES> {
  const found = Object.entries(SCRIPT_NAMES).flatMap(([kind, names]) => {
    const name = names.find(exists);
    return name ? [[kind, command(name)]] : [];
  });
  return Object.fromEntries(found);
}
