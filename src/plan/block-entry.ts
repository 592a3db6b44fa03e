import { BOM, type Bytes, encode, lineEnding } from "../system/bytes.ts";
import { clearProposal, type Site } from "./conflict.ts";
import type { Draft } from "./draft.ts";
import { BLOCK_NAMES, type BlockEntry, TWINS } from "./entry.ts";
import { appendBlock, type HostTrait, prependBlock, removeBlock } from "./host-file.ts";
import { type Item, type Outcome, refused } from "./item.ts";
import {
  type Block,
  endsInFence,
  hasOwnText,
  lacksFinalNewline,
  markersOf,
  renderBlock,
  scan,
  withBody,
} from "./markers.ts";
import { reconcile } from "./reconcile.ts";
import type { Snapshot } from "./state.ts";

/** The user fills these in, so what they wrote stays in the file when the block goes. */
const FILLED_IN_BY_USER = ["contract", "facts", "workspace"];

/** The policy as it stood in the file that it is moving out of. */
export interface MovedBlock {
  body: Bytes;
  snapshot?: Snapshot;
}

/** One block in one instruction file. */
export class BlockPlanner {
  private readonly path: string;
  private readonly label: string;

  constructor(
    private readonly draft: Draft,
    private readonly item: Item<BlockEntry>,
    /** The file's traits, which this updates. */
    private readonly traits: Set<HostTrait>,
  ) {
    this.path = item.address.path;
    this.label = item.address.name === "policy" ? "managed block" : `${item.address.name} block`;
  }

  private get host(): Bytes {
    return this.draft.read(this.path) ?? "";
  }

  private scan(host = this.host): ReturnType<typeof scan> {
    return scan(host, markersOf(this.item.address.name));
  }

  private site(host: Bytes, block: Block): Site {
    const fileWith = (content: Bytes): Bytes => withBody(host, block, content, markersOf(this.item.address.name));
    return { item: this.item, live: block.body, fileWith };
  }

  /** A guest's lossless changes get no backup, which would have to be hidden and would outlast the install. */
  private change(content: Bytes): void {
    const untouched = this.draft.read(this.path) === this.draft.view.look(this.path).bytes;
    if (untouched && !this.item.guest && hasOwnText(this.host)) this.draft.backUp(this.path);
    this.draft.write(this.path, content);
  }

  /** Adds the block at the end, or at the top where the end would be cut off or quoted. */
  private placed(host: Bytes, body: Bytes, { budget = Number.POSITIVE_INFINITY }: BlockEntry): Bytes {
    const markers = markersOf(this.item.address.name);
    // Our blocks keep one order, whenever each was added.
    const later = BLOCK_NAMES.slice(BLOCK_NAMES.indexOf(this.item.address.name) + 1);
    const next = later.map((name) => scan(host, markersOf(name)).block).find(Boolean);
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

  private create(entry: BlockEntry): void {
    const copy = entry.copiesTwin ? this.twinsOwnText() : "";
    this.traits.add(copy === "" ? "created" : "copied");
    this.draft.write(this.path, copy);
  }

  private twinsOwnText(): Bytes {
    const twin = this.draft.view.look(TWINS.find((name) => name !== this.path) ?? this.path).bytes ?? "";
    return BLOCK_NAMES.toReversed().reduce((text, name) => {
      const { block } = scan(text, markersOf(name));
      return block ? removeBlock(text, block, new Set()) : text;
    }, twin);
  }

  /** Whether the file, once it holds only `rest`, has nothing that the user would miss. */
  private isLeftOver(rest: Bytes): boolean {
    const words = (text: Bytes): Bytes => text.replace(BOM, "").replace(/[ \t\r\n]+/g, "");
    if (this.draft.view.look(this.path).isLink) return false;
    if (this.traits.has("copied")) return words(rest) === words(this.twinsOwnText());
    return this.traits.has("created") && words(rest) === "";
  }

  async install(entry: BlockEntry, moved?: MovedBlock): Promise<Outcome> {
    const { draft, path } = this;
    const wanted = encode(entry.text);
    if (/^(?:\xff\xfe|\xfe\xff)/.test(this.host))
      return refused(this.item, "UTF-16, which the clients garble; save it as UTF-8");
    let { block, problem } = this.scan();
    if (problem) return this.refuseMarkers(problem);

    let snapshot = this.item.snapshot;
    const isNew = !block;
    if (!block) {
      if (draft.read(path) === undefined) this.create(entry);
      this.change(this.placed(this.host, moved?.body ?? wanted, entry));
      block = this.scan().block;
      if (!moved || !block) {
        if (block && snapshot?.conflict) await clearProposal(draft, this.site(this.host, block), snapshot);
        const action = draft.view.look(path).bytes === undefined ? "created" : "updated";
        return { action, standing: "missing", note: this.label, snapshot: { base: wanted } };
      }
      snapshot = moved.snapshot && { base: moved.snapshot.base };
    }
    if (!isNew && moved && moved.body !== moved.snapshot?.base && moved.body !== block.body) {
      // Two policies have become one, which takes the edits if it has none of its own.
      if (block.body === snapshot?.base) {
        this.change(this.site(this.host, block).fileWith(moved.body));
        const outcome = await new BlockPlanner(draft, { ...this.item, snapshot: moved.snapshot }, this.traits).install(
          entry,
        );
        return outcome.action === "conflicted" ? outcome : { ...outcome, action: "merged" };
      }
      draft.warnings.push(`${path} now holds the one policy. The edits that you made to the other are in its backup.`);
    }
    if (!snapshot && block.body !== wanted && !this.item.force) {
      const note = `${this.label} left as it is: later upstream changes merge in, earlier ones need --force`;
      return { action: "adopted", standing: "edited", note, snapshot: { base: wanted } };
    }

    const site = this.site(this.host, block);
    const { content, ...outcome } = await reconcile(draft, site, wanted, snapshot ?? { base: wanted });
    if (outcome.action === "conflicted") return outcome;
    if (content !== undefined && content !== block.body) this.change(site.fileWith(content));
    const raised = this.raiseIntoBudget(entry);
    const changed = isNew || raised || (outcome.action === "updated" && !outcome.note);
    const note = [this.label, outcome.note, raised && "moved to the top"].filter(Boolean).join(", ");
    return changed ? { ...outcome, action: "merged", standing: "outdated", note } : { ...outcome, note };
  }

  /** The host's text may have grown and pushed the block past what the client reads. */
  private raiseIntoBudget(entry: BlockEntry): boolean {
    if (entry.budget === undefined || this.host.length <= entry.budget) return false;
    const { block } = this.scan();
    if (!block || block.end <= entry.budget) return false;
    const rest = removeBlock(this.host, block, this.traits);
    const raised = prependBlock(rest, block.body, markersOf(entry.name));
    if ((this.scan(raised).block?.start ?? 0) >= block.start) return false;
    this.traits.delete("unterminated");
    this.traits.delete("tight");
    this.change(raised);
    return true;
  }

  /** Also returns the block's text, in case it goes on in another file. */
  async remove(): Promise<Outcome & { moved?: MovedBlock }> {
    const { draft, path, item, host } = this;
    const { block, problem } = this.scan();
    if (problem) return this.refuseMarkers(problem);
    if (!block) return {};
    if (item.snapshot?.conflict) await clearProposal(draft, this.site(host, block), item.snapshot);

    const edited = block.body !== item.snapshot?.base;
    if (edited && !item.force && FILLED_IN_BY_USER.includes(item.address.name)) {
      const inner = host.slice(block.inner.start, block.inner.end).replace(/^\r?\n|(?<=\n)\r?\n$/g, "");
      draft.write(path, host.slice(0, block.start) + inner + host.slice(block.end));
      return { action: "kept", standing: "outdated", note: `${this.label} has your edits, so only its markers went` };
    }
    if (edited) draft.backUp(path);
    const rest = removeBlock(host, block, this.traits);
    const gone = this.isLeftOver(rest);
    draft.write(path, gone ? undefined : rest);
    const moved = { body: block.body, snapshot: item.snapshot };
    return { action: "removed", standing: "outdated", note: gone ? undefined : this.label, moved };
  }

  private refuseMarkers(problem: string): Outcome {
    const { begin, end } = markersOf(this.item.address.name);
    return refused(this.item, `${problem}; leave one ${begin} line, then one ${end} line`);
  }
}

/** Reads a file's traits off its content, where no state records them. */
export function guessTraits(host: Bytes | undefined, legacy: boolean): Set<HostTrait> {
  const traits = new Set<HostTrait>();
  if (!host || !/BEGIN domestique/i.test(host)) return traits;
  if (!hasOwnText(host)) traits.add("created");
  // domestique.sh put no blank line before or inside its block.
  const { block } = scan(host, markersOf("policy"));
  if (block && (legacy || !/[\r\n]/.test(host.charAt(block.inner.start)))) traits.add("tight");
  return traits;
}
