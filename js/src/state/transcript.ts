/** The messages that this browser has loaded. Each heading and each part is a signal, so a chunk redraws only its own. */

import { batch, type Signal, signal } from "@preact/signals";
import type { Batch, Heading, Message, Page } from "../wire";

export type Part = Message["parts"][number];
export type TranscriptChange = Exclude<Batch["changes"][number], { op: "state" | "list" }>;

const MOST_ENTRIES = 70;
const KEPT_ENTRIES = 50;

export interface Entry {
  id: string;
  heading: Signal<Heading>;
  parts: Signal<Signal<Part>[]>;
  /** When this browser saw it added, by its own clock, which the kernel's may be far from. */
  arrived?: number;
}

/** Consecutive messages, with `older` more before them. */
export interface Stretch {
  entries: Entry[];
  older: number;
}

/** Null if there is a gap between the two. Where they overlap, `kept` wins. */
function join(kept: Stretch, other: Stretch): Stretch | null {
  const lead = kept.older - other.older;
  if (lead > other.entries.length || -lead > kept.entries.length) return null;
  const before = other.entries.slice(0, Math.max(0, lead));
  const after = other.entries.slice(lead + kept.entries.length);
  return { entries: [...before, ...kept.entries, ...after], older: kept.older - before.length };
}

export function entryOf({ parts, ...heading }: Message): Entry {
  return { id: heading.id, heading: signal(heading), parts: signal(parts.map((part) => signal(part))) };
}

/** As `Message.text` has it: without an answer that was sent back and then replaced. */
export function textOf({ parts }: Entry): string {
  const attempts: string[][] = [[]];
  for (const { value } of parts.value) {
    if (value.type === "text") attempts[0]?.push(value.text);
    else if (value.type === "notice" && value.sent_back) attempts.unshift([]);
  }
  return attempts.find((texts) => texts.length)?.join("\n\n") ?? "";
}

export class Transcript {
  readonly entries = signal<Entry[]>([]);
  /** How many messages come before the first entry. */
  readonly older = signal(0);
  /** Earlier messages that are on show in place of the newest, around a search hit. */
  readonly excerpt = signal<Stretch | null>(null);
  /** The views that have left the bottom. While there is none, old entries are let go, so a long day stays quick. */
  readonly readingBack = new Set<object>();
  private resets = 0;
  private byId = new Map<string, Entry>();

  reset(messages: Message[], older: number): void {
    this.resets++;
    this.show({ entries: messages.map(entryOf), older });
  }

  /** Joins a page to what is on show, or else shows it as an excerpt. */
  async load(request: Promise<Page>): Promise<void> {
    const resets = this.resets;
    const { messages, older } = await request;
    if (resets !== this.resets) return;
    const page = { entries: messages.map(entryOf), older };
    const excerpt = this.excerpt.peek();
    const stretch = (excerpt && join(excerpt, page)) ?? page;
    const whole = join({ entries: this.entries.peek(), older: this.older.peek() }, stretch);
    if (whole) this.show(whole);
    else this.excerpt.value = stretch;
  }

  shown(): Entry[] {
    return this.excerpt.peek()?.entries ?? this.entries.peek();
  }

  find(id: string): Entry | undefined {
    return this.byId.get(id) ?? this.shown().find((entry) => entry.id === id);
  }

  private dropOldest(): void {
    const entries = this.entries.peek();
    const kept = entries.findIndex(
      ({ heading }, index) => heading.peek().streaming || index >= entries.length - KEPT_ENTRIES,
    );
    this.show({ entries: entries.slice(kept), older: this.older.peek() + kept });
  }

  private show({ entries, older }: Stretch): void {
    this.byId = new Map(entries.map((entry) => [entry.id, entry]));
    batch(() => {
      this.entries.value = entries;
      this.older.value = older;
      this.excerpt.value = null;
    });
  }

  apply(change: TranscriptChange): void {
    if (change.op === "reset") {
      this.reset(change.messages, change.older);
    } else if (change.op === "add") {
      const entry = { ...entryOf(change.message), arrived: Date.now() };
      this.byId.set(entry.id, entry);
      this.entries.value = [...this.entries.peek(), entry];
      if (!this.readingBack.size && this.byId.size > MOST_ENTRIES) this.dropOldest();
    } else if (change.op === "revise") {
      const entry = this.find(change.heading.id);
      if (entry) entry.heading.value = change.heading;
    } else {
      const parts = this.byId.get(change.message)?.parts;
      const part = parts?.peek()[change.index];
      if (change.op === "append") {
        const before = part?.peek();
        if (part && before && "text" in before) part.value = { ...before, text: before.text + change.text };
      } else if (change.op === "print") {
        const call = part?.peek();
        const last = call?.type === "tool" ? call.output.at(-1) : undefined;
        if (part && call?.type === "tool" && last?.type === "text") {
          const text = last.text.slice(0, change.kept) + change.text;
          part.value = { ...call, output: call.output.with(-1, { ...last, text }) };
        }
      } else if (part) {
        part.value = change.part;
      } else if (parts) {
        parts.value = [...parts.peek(), signal(change.part)];
      }
    }
  }
}
