/** The messages that this browser has loaded. Each heading and each part is a signal, so a chunk redraws only its own. */

import { type Signal, signal } from "@preact/signals";
import type { Batch, Heading, Message } from "../wire";

export type Part = Message["parts"][number];
export type TranscriptChange = Exclude<Batch["changes"][number], { op: "state" }>;

export interface Entry {
  id: string;
  heading: Signal<Heading>;
  parts: Signal<Signal<Part>[]>;
}

export function entryOf({ parts, ...heading }: Message): Entry {
  return { id: heading.id, heading: signal(heading), parts: signal(parts.map((part) => signal(part))) };
}

export class Transcript {
  readonly entries = signal<Entry[]>([]);
  /** How many messages come before the first entry. */
  readonly older = signal(0);
  private byId = new Map<string, Entry>();

  reset(messages: Message[], older: number): void {
    this.entries.value = messages.map(entryOf);
    this.byId = new Map(this.entries.peek().map((entry) => [entry.id, entry]));
    this.older.value = older;
  }

  apply(change: TranscriptChange): void {
    if (change.op === "reset") {
      this.reset(change.messages, change.older);
    } else if (change.op === "add") {
      const entry = entryOf(change.message);
      this.byId.set(entry.id, entry);
      this.entries.value = [...this.entries.peek(), entry];
    } else if (change.op === "revise") {
      const entry = this.byId.get(change.heading.id);
      if (entry) entry.heading.value = change.heading;
    } else {
      const parts = this.byId.get(change.message)?.parts;
      const part = parts?.peek()[change.index];
      if (change.op === "append") {
        const before = part?.peek();
        if (part && before && "text" in before) part.value = { ...before, text: before.text + change.text };
      } else if (part) {
        part.value = change.part;
      } else if (parts) {
        parts.value = [...parts.peek(), signal(change.part)];
      }
    }
  }
}
