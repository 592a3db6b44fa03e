// The questions that the planner asks git. Each starts git only when it is first asked.
import { dirname, join, relative } from "node:path";
import { git, nulSeparated } from "../git/run.ts";
import { indexScreen, mayBeIgnored } from "../git/screen.ts";
import type { FileInfo, IgnoreRule, View } from "../state/view.ts";
import type { Target } from "./target.ts";

type GitView = Omit<View, "stat" | "digest" | "list">;

/** What git tracks, with the tag that `ls-files -t` gives it. A folder that holds tracked files ends in a slash. */
function trackedPaths(root: string, usualPlaces: string[]): (path: string) => string | undefined {
  const tags = new Map<string, string>();
  const asked = new Set<string>();
  return (path) => {
    const place = path.startsWith("../") ? path : (path.split("/")[0] ?? path);
    if (!asked.has(place)) {
      const places = [place, ...(asked.size === 0 ? usualPlaces : [])];
      for (const line of nulSeparated(git(root, ["--literal-pathspecs", "ls-files", "-zt", "--", ...places]))) {
        const file = line.slice(2);
        tags.set(file, line.charAt(0));
        for (let folder = dirname(file); folder !== "."; folder = dirname(folder)) tags.set(`${folder}/`, "H");
      }
      for (const done of places) asked.add(done);
    }
    // A tracked entry above the path is a submodule.
    for (let entry = path; entry !== "."; entry = dirname(entry)) if (tags.has(entry)) return tags.get(entry);
    return tags.get(`${path}/`);
  };
}

/** `usualPlaces` are asked about all at once, so that one git call answers for a whole install. */
export function gitView(target: Target, stat: (path: string) => FileInfo, usualPlaces: string[]): GitView {
  const { root, repository } = target;
  const isInWorkTree = (absolute: string): boolean =>
    repository !== undefined &&
    absolute.startsWith(`${repository.top}/`) &&
    !absolute.startsWith(`${repository.commonDir}/`);
  const tagAt = trackedPaths(root, usualPlaces);
  let mayBeTracked: ((absolute: string) => boolean) | undefined;
  const tagOf = (absolute: string): string | undefined => {
    if (!repository || !isInWorkTree(absolute)) return undefined;
    mayBeTracked ??= indexScreen(repository);
    return mayBeTracked(absolute) ? tagAt(relative(root, absolute)) : undefined;
  };
  const fromTop = (path: string): string => relative(repository?.top ?? root, stat(path).real);

  function indexed(path: string): string | undefined {
    if (tagOf(stat(path).real) === undefined) return undefined;
    // It fails for a folder, a path in a submodule, and a file in the middle of a merge.
    const shown = git(root, ["cat-file", "--batch=%(objecttype)"], {
      input: `:${fromTop(path)}\n`,
      encoding: "latin1",
    });
    return shown.startsWith("blob\n") ? shown.slice("blob\n".length, -1) : undefined;
  }

  function ignoreRules(paths: string[]): Map<string, IgnoreRule> {
    const asked = new Map(
      paths
        .filter((path) => isInWorkTree(stat(path).real))
        .map((path) => [`./${fromTop(path)}${path.endsWith("/") ? "/" : ""}`, path]),
    );
    const rules = new Map<string, IgnoreRule>();
    if (
      !repository ||
      asked.size === 0 ||
      !mayBeIgnored(
        repository,
        [...asked.values()].map((path) => stat(path).real),
      )
    )
      return rules;
    const input = [...asked.keys()].map((path) => `${path}\0`).join("");
    const query = ["check-ignore", "--no-index", "-v", "-z", "--stdin"];
    const fields = nulSeparated(git(repository.top, query, { input, allow: [1] }));
    for (let at = 0; at < fields.length; at += 4) {
      const [source = "", line = "", pattern = "", path = ""] = fields.slice(at, at + 4);
      rules.set(asked.get(path) ?? path, { source, line, pattern });
    }
    return rules;
  }

  return {
    isTracked: (path) =>
      tagOf(stat(path).real) !== undefined || (stat(path).isLink && tagOf(target.absolute(path)) !== undefined),
    isSparse: (path) => tagOf(stat(path).real) === "S",
    indexed,
    isOursInIndex: (path) => /domestique/i.test(indexed(path) ?? ""),
    ignoreRules,
    untrackedMatches(patterns) {
      if (!repository || patterns.length === 0) return [];
      const found = git(repository.top, ["ls-files", "-zoi", ...patterns.map((pattern) => `--exclude=${pattern}`)]);
      return nulSeparated(found).map((path) => relative(root, join(repository.top, path)));
    },
  };
}
