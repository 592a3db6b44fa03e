// The one rule for where code goes. An agent reaches the endpoint, with the login, that its client would use in the
// user's folder. A project may be a stranger's, so a file that it commits changes neither until the user accepts it.
import { dirname, relative } from "node:path";
import { findRepository } from "../git/repository.ts";
import { git } from "../git/run.ts";
import { Exit, UserError } from "../platform/errors.ts";
import { printable } from "../platform/output.ts";
import { isCredential } from "../sandbox/credentials.ts";

/** What decides a client's endpoint and login, besides the user's own settings. */
export interface EndpointScope {
  /** Where the user would start the client. */
  folder: string;
  /** The `accept_endpoints` of the user's own config. */
  accepted: string[];
  /** The path of that config. */
  acceptIn: string;
}

/** The settings of one source that bear on the endpoint or the login. */
export interface SettingsLayer {
  settings: object;
  /** The file that has them, if it came with the project. */
  committedFile?: string;
}

/** One value that a committed file would change, such as the keys `env`, `BASE_URL` and an address. */
export interface CommittedSetting {
  file: string;
  keys: string[];
  value: unknown;
}

/**
 * A project's file is the user's own only if git lists it as untracked. That leaves out a file that a commit supplies
 * under another name, through a link, a submodule or another letter case.
 */
export function isCommitted(file: string): boolean {
  const top = findRepository(dirname(file))?.top;
  return top !== undefined && !git(top, ["ls-files", "--others", "--", `:(literal)${relative(top, file)}`]);
}

export function projectLayer(file: string, settings: object): SettingsLayer {
  const isEmpty = Object.keys(settings).length === 0;
  return { settings, committedFile: !isEmpty && isCommitted(file) ? file : undefined };
}

function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Merges tables key by key, the later layer winning, and collects the values that only a committed file has. */
function merge(layers: SettingsLayer[], committed: CommittedSetting[], keys: string[] = []): unknown {
  const values = layers
    .map((layer) => ({
      file: layer.committedFile,
      value: keys.reduce<unknown>((table, key) => (isTable(table) ? table[key] : undefined), layer.settings),
    }))
    .filter(({ value }) => value !== undefined);
  const { file, value } = values.at(-1) ?? {};
  if (isTable(value)) {
    const names = new Set(values.flatMap((one) => (isTable(one.value) ? Object.keys(one.value) : [])));
    return Object.fromEntries([...names].map((name) => [name, merge(layers, committed, [...keys, name])]));
  }
  const own = values.findLast((one) => !one.file)?.value;
  if (file && JSON.stringify(own) !== JSON.stringify(value)) committed.push({ file, keys, value });
  return value;
}

/** How the user's config names a setting: by its address, or as `NAME=value`. A secret's value is left out. */
function entryFor({ keys, value }: CommittedSetting): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const name = keys.at(-1) ?? "";
  if (/^https?:\/\/\S+$/.test(text)) return text.replace(/(?<=:\/\/)[^/]*@/, "");
  // A reference such as `{env:NAME}` is no secret, and says which one would be sent.
  const isSecret = isCredential(name, "") && !/\{\w+:/.test(text);
  return isSecret ? name : `${name}=${text}`;
}

/** The layers merged. Throws if a committed file decides a setting that `matters`, and the user has not accepted it. */
export function acceptedSettings<Settings>(
  layers: SettingsLayer[],
  { accepted, acceptIn }: EndpointScope,
  matters: (setting: CommittedSetting) => boolean,
): Partial<Settings> {
  const committed: CommittedSetting[] = [];
  const merged = merge([{ settings: {} }, ...layers], committed) as Partial<Settings>;
  const refused = committed.filter((setting) => matters(setting) && !accepted.includes(entryFor(setting)));
  if (refused.length === 0) return merged;
  const files = [...new Set(refused.map(({ file }) => file))].join(" and ");
  const entries = [...new Set([...accepted, ...refused.map(entryFor)])];
  const line = `accept_endpoints: [${entries.map((entry) => JSON.stringify(entry)).join(", ")}]`;
  throw new UserError(
    printable(
      `${files} came with the project, and would change where your code is sent or with which login. If you trust that, put this line in ${acceptIn}: ${line}`,
    ),
    Exit.usage,
  );
}
