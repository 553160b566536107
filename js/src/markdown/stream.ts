/**
 * Lexes a growing text in linear time. Blocks that nothing can change any more are settled and never read again;
 * the rest is read a window at a time, and a block that outgrows the window is cut where it can be resumed.
 */

import type { Links, Tokens } from "marked";
import { lex, type Piece } from "./lexer";

/** A long code block comes with its earlier `lines`, in pieces that never change. */
export type Block = Piece & { lines?: string[] };

/** Neighbouring blocks, which are laid out and skipped together. Replaced, never changed. */
export interface Section {
  blocks: Block[];
  size: number;
  /** A guess at its height. */
  lines: number;
}

/** How to go on with a block that was cut. */
interface Resume {
  head: string;
  lines?: string[];
  start?: number;
}

const WINDOW = 3000;
const SECTION = 500;
const AFRESH: Resume = { head: "" };

export class MarkdownStream {
  private text = "";
  private offset = 0;
  private resume = AFRESH;
  private settled: Section[] = [];
  private links: Links = Object.create(null);
  private finished = false;

  constructor(private readonly window = WINDOW) {}

  /** Reads about `budget` more characters at most, and says whether it has reached the end. */
  read(whole: string, finished: boolean, budget = Number.POSITIVE_INFINITY): { sections: Section[]; done: boolean } {
    const text = whole.includes("\r") ? whole.replace(/\r\n?/g, "\n") : whole;
    if (this.finished ? text !== this.text : text.slice(0, this.text.length) !== this.text) {
      Object.assign(this, new MarkdownStream(this.window));
    }
    this.text = text;
    const limit = this.offset + budget;
    for (let size = this.window; this.offset < text.length;) {
      if (this.offset > limit) return { sections: [...this.settled], done: false };
      const end = windowEnd(text, this.offset, size);
      const source = this.resume.head + text.slice(this.offset, end);
      const blocks = this.lex(source);
      if (end < text.length) {
        size = this.settle(source, blocks, true) || this.cut(source, blocks) ? this.window : size * 2;
      } else if (finished) {
        this.keep(blocks, source.length, AFRESH);
        this.finished = true;
      } else {
        this.settle(source, blocks, false);
        closeLastSpan(blocks);
        return { sections: place([...this.settled], blocks), done: true };
      }
    }
    return { sections: [...this.settled], done: true };
  }

  private lex(source: string): Block[] {
    const blocks: Block[] = lex(source, this.links);
    const [first] = blocks;
    if (first?.type === "code") first.lines = this.resume.lines;
    if (first?.type === "list") first.start = this.resume.start ?? first.start;
    return blocks;
  }

  /** Moves the leading blocks that are final out of `blocks`. */
  private settle(source: string, blocks: Block[], wholeLines: boolean): boolean {
    let rest = "";
    let later = 0;
    for (let index = blocks.length - 1; index > 0; index--) {
      const block = blocks[index] as Block;
      rest = block.raw + rest;
      if (block.type === "space") continue;
      const start = source.length - rest.length;
      if (!source.endsWith(rest) || start <= this.resume.head.length) return false;
      // The start of a line says little: "2" may yet become the next item of the list above.
      const begun = wholeLines || rest.length > 12 || rest.includes("\n");
      const apart = source.startsWith("\n\n", start - 2);
      const distant = (later >= 2 || (wholeLines && start < rest.length)) && blocks[index - 1]?.type !== "def";
      if (source[start - 1] === "\n" && ((apart && begun) || distant)) {
        this.keep(blocks.splice(0, index), start, AFRESH);
        return true;
      }
      later++;
    }
    return false;
  }

  private cut(source: string, blocks: Block[]): boolean {
    const [block, ...others] = blocks.filter(({ type }) => type !== "space");
    if (!block || others.length) return false;
    const [at, resume] = cutOf(block, source);
    if (at <= Math.max(resume.head.length, this.resume.head.length)) return false;
    const before = this.lex(source.slice(0, at));
    const [first] = before;
    if (first?.type === "code") {
      const lineEnd = source[at - 1] === "\n" && !first.text.endsWith("\n") ? "\n" : "";
      this.keep([], at, { ...resume, lines: [...(first.lines ?? []), first.text + lineEnd] });
    } else {
      this.keep(before, at, resume);
    }
    return true;
  }

  private keep(blocks: Block[], length: number, resume: Resume): void {
    this.offset += length - this.resume.head.length;
    this.resume = resume;
    place(this.settled, blocks);
    const defined = blocks.filter((block): block is Tokens.Def => block.type === "def" && !this.links[block.tag]);
    for (const definition of defined) this.links[definition.tag] ??= definition;
    if (defined.length) this.relink(defined.map(({ tag }) => `[${tag}]`.toLowerCase()));
  }

  /** A link may be defined long after it is used. */
  private relink(labels: string[]): void {
    const uses = ({ type, raw }: Block) =>
      type !== "code" &&
      type !== "def" &&
      raw.includes("]") &&
      labels.some((label) => raw.toLowerCase().includes(label));
    const again = (block: Block) => (uses(block) ? (lex(block.raw, this.links)[0] ?? block) : block);
    this.settled = this.settled.map((section) =>
      section.blocks.some(uses) ? { ...section, blocks: section.blocks.map(again) } : section,
    );
  }
}

/** At the end of a line if one is near, and never within a word, which may be an embedded image. */
function windowEnd(text: string, start: number, size: number): number {
  const line = text.slice(start + size, start + 3 * size).indexOf("\n");
  if (line >= 0) return start + size + line + 1;
  const gap = /[\s。]/g;
  gap.lastIndex = start + 3 * size;
  return gap.test(text) ? gap.lastIndex : text.length;
}

function cutOf(block: Block, source: string): [at: number, resume: Resume] {
  const lastLine = source.trimEnd().lastIndexOf("\n") + 1;
  const firstLines = (count: number) => `${source.split("\n", count).join("\n")}\n`;
  if (!source.startsWith(block.raw.trimEnd())) return [0, AFRESH];
  if (block.type === "code" && !block.codeBlockStyle) {
    if (/^ *(```|~~~)/.test(source.slice(lastLine))) return [0, AFRESH]; // it may end here anyway
    const head = firstLines(1);
    // Pieces are highlighted one by one, which goes best between top-level statements.
    const statement = [...source.matchAll(/\n\n(?=\S)/g)].at(-1)?.index ?? 0;
    return [statement > source.length / 2 ? statement + 2 : lastLine, { head }];
  }
  if (block.type === "table") return [lastLine, { head: firstLines(2) }];
  if (block.type === "list") {
    const item = source.lastIndexOf(`\n${block.items.at(-1)?.raw.trimEnd()}`) + 1;
    return [block.items.length > 1 ? item : 0, { head: "", start: Number(block.start) + block.items.length - 1 }];
  }
  if (block.type === "blockquote") {
    const inProse = block.tokens.findLast(({ type }) => type !== "space")?.type === "paragraph";
    return [inProse && source[lastLine] === ">" ? lastLine : 0, AFRESH];
  }
  if (block.type === "paragraph") {
    const sentence = source.lastIndexOf(". ") + 2;
    return [lastLine || (sentence > source.length / 2 ? sentence : source.length), AFRESH];
  }
  return [0, AFRESH];
}

function place(sections: Section[], blocks: Block[]): Section[] {
  for (const block of blocks) {
    if (block.type === "space" || block.type === "def") continue;
    const last = sections.at(-1);
    const size = block.raw.trimEnd().length + (block.lines?.length ?? 0) * WINDOW;
    const lines = block.raw.split("\n").length + size / (block.lines ? 40 : 150);
    if (!last || last.size >= SECTION) sections.push({ blocks: [block], size, lines });
    else sections.splice(-1, 1, { blocks: [...last.blocks, block], size: last.size + size, lines: last.lines + lines });
  }
  return sections;
}

/** Shows "**bol" as bold while the rest is on its way. */
function closeLastSpan(pieces: Piece[]): void {
  const last = pieces.at(-1);
  if (last?.type === "list") {
    closeLastSpan(last.items);
  } else if (last && "tokens" in last && last.tokens) {
    if (!last.raw.endsWith("\n")) closeLastSpan(last.tokens as Piece[]);
  } else if (last?.type === "text") {
    const match = /(?<=^|\s)(\*\*|`)([^\s*`][^*`]*)\*?$/.exec(last.text);
    if (!match) return;
    const [raw, mark, text = ""] = match;
    last.text = last.text.slice(0, match.index);
    const tokens = [{ type: "text", raw, text }];
    pieces.push(mark === "`" ? { type: "codespan", raw, text } : { type: "strong", raw, text, tokens });
  }
}
