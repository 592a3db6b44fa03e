import { isObject, type JsonObject, pointer } from "./record.ts";

export type JsonPath = (string | number)[];

/** Sets the member at `path`, as the last of its container if it is new. Without a value, removes it. */
export interface JsonEdit {
  path: JsonPath;
  value?: unknown;
}

/** A parsed file that keeps a list of the edits made to it, to be repeated on its text. */
export class JsonDraft {
  readonly edits: JsonEdit[] = [];

  /** `kept` has the pointers of the containers that stay when their last member goes. */
  constructor(
    readonly root: JsonObject,
    private readonly kept: Record<string, string>,
  ) {}

  get(path: JsonPath): unknown {
    const member = (parent: unknown, key: string | number): unknown =>
      typeof parent === "object" && parent && Object.hasOwn(parent, key) ? (parent as JsonObject)[key] : undefined;
    return path.reduce(member, this.root);
  }

  list(path: JsonPath): unknown[] {
    const value = this.get(path);
    return Array.isArray(value) ? value : [];
  }

  set(path: JsonPath, value: unknown): void {
    const parentPath = path.slice(0, -1);
    const key = path.at(-1) as string | number;
    const parent = this.get(parentPath);
    if (parent === undefined) {
      this.set(parentPath, typeof key === "number" ? [value] : { [key]: value });
      return;
    }
    this.edits.push({ path, value });
    if (value !== undefined) (parent as JsonObject)[key] = JSON.parse(JSON.stringify(value));
    else if (isObject(parent)) delete parent[key];
    else (parent as unknown[]).splice(Number(key), 1);
  }

  append(path: JsonPath, value: unknown): void {
    this.set([...path, this.list(path).length], value);
  }

  /** Removes a member, and with it each container that held nothing else. */
  remove(path: JsonPath): void {
    const parentPath = path.slice(0, -1);
    const parent = this.get(parentPath) as object;
    const alone = (Array.isArray(parent) ? parent : Object.keys(parent)).length === 1;
    if (alone && parentPath.length > 0 && !(pointer(parentPath) in this.kept)) this.remove(parentPath);
    else this.set(path, undefined);
  }
}
