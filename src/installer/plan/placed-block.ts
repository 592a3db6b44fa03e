import { type BlockEntry, TWINS } from "../../clients/entry.ts";
import { BOM, type Bytes, lineEnding } from "../../text/bytes.ts";
import type { HostTrait } from "../../text/host-file.ts";
import { appendBlock, prependBlock, removeBlock } from "../../text/host-file.ts";
import {
  BLOCK_NAMES,
  type Block,
  endsInFence,
  hasOwnText,
  lacksFinalNewline,
  type Markers,
  markersOf,
  renderBlock,
  type Scan,
  scan,
  withBody,
} from "../../text/markers.ts";
import type { MergeTarget } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import type { Item } from "./item.ts";

/** One block's place in its instruction file: the edits to the draft that put it in, move it and take it out. */
export class PlacedBlock {
  readonly path: string;
  readonly markers: Markers;

  constructor(
    readonly draft: Draft,
    readonly item: Item<BlockEntry>,
    /** The file's traits, which this updates. */
    private readonly traits: Set<HostTrait>,
  ) {
    this.path = item.address.path;
    this.markers = markersOf(item.address.name);
  }

  get host(): Bytes {
    return this.draft.read(this.path) ?? "";
  }

  scan(): Scan {
    return scan(this.host, this.markers);
  }

  mergeTarget(block: Block): MergeTarget {
    const { host } = this;
    return { item: this.item, live: block.body, fileWith: (body) => withBody(host, block, body, this.markers) };
  }

  rewrite(block: Block, body: Bytes): void {
    if (body !== block.body) this.change(withBody(this.host, block, body, this.markers));
  }

  /** Adds the block, making the file if there is none. */
  add(body: Bytes, entry: BlockEntry): void {
    if (this.draft.read(this.path) === undefined) {
      const copy = entry.copiesTwin ? this.twinsOwnText() : "";
      this.traits.add(copy === "" ? "created" : "copied");
      this.draft.write(this.path, copy);
    }
    this.change(this.hostWith(body, entry));
  }

  /** The host's text may have grown and pushed the block past what the client reads. Tells whether it moved. */
  moveWithinBudget(budget = Number.POSITIVE_INFINITY): boolean {
    const block = this.host.length > budget ? this.scan().block : undefined;
    if (!block || block.end <= budget) return false;
    const movedUp = prependBlock(removeBlock(this.host, block, this.traits), block.body, this.markers);
    if ((scan(movedUp, this.markers).block?.start ?? 0) >= block.start) return false;
    this.traits.delete("unterminated");
    this.traits.delete("tight");
    this.change(movedUp);
    return true;
  }

  /** Takes the markers away and leaves the text. */
  unwrap(block: Block): void {
    const { host } = this;
    const inner = host.slice(block.inner.start, block.inner.end).replace(/^\r?\n|(?<=\n)\r?\n$/g, "");
    this.change(host.slice(0, block.start) + inner + host.slice(block.end));
  }

  /** Takes the block out, and the file too if it has nothing left that the user would miss. */
  remove(block: Block): void {
    const rest = removeBlock(this.host, block, this.traits);
    const words = (text: Bytes): Bytes => text.replace(BOM, "").replace(/[ \t\r\n]+/g, "");
    const isOurs = (this.traits.has("created") || this.traits.has("copied")) && !this.draft.view.stat(this.path).isLink;
    const isLeftOver = isOurs && words(rest) === (this.traits.has("copied") ? words(this.twinsOwnText()) : "");
    this.change(isLeftOver ? undefined : rest);
  }

  private change(content: Bytes | undefined): void {
    this.draft.write(this.path, content, { userText: hasOwnText(content) });
  }

  /** The block goes at the end, or at the top where the end would be cut off or quoted. */
  private hostWith(body: Bytes, { name, budget = Number.POSITIVE_INFINITY }: BlockEntry): Bytes {
    const { host, markers } = this;
    // Our blocks keep one order, whenever each was added.
    const later = BLOCK_NAMES.slice(BLOCK_NAMES.indexOf(name) + 1);
    const next = later.map((other) => scan(host, markersOf(other)).block).find(Boolean);
    if (next) {
      const eol = lineEnding(host);
      const gap = this.traits.has("tight") ? "" : eol;
      return host.slice(0, next.start) + renderBlock(body, markers, eol) + gap + host.slice(next.start);
    }
    const appended = appendBlock(host, body, markers);
    if (appended.length > budget || endsInFence(host)) return prependBlock(host, body, markers);
    if (lacksFinalNewline(host)) this.traits.add("unterminated");
    return appended;
  }

  private twinsOwnText(): Bytes {
    const twin = this.draft.view.stat(TWINS.find((name) => name !== this.path) ?? this.path).bytes ?? "";
    return BLOCK_NAMES.toReversed().reduce((text, name) => {
      const { block } = scan(text, markersOf(name));
      return block ? removeBlock(text, block, new Set()) : text;
    }, twin);
  }
}
