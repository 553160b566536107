/** Picks out of the transcript what is worth interrupting a person for: a finished reply, or a request. */

import { effect, untracked } from "@preact/signals";
import type { Entry, Part, Transcript } from "./transcript";

export interface News {
  waiting: boolean;
  headline: string;
  detail: string;
  /** The message that it answers. */
  question?: string | null;
}

const DETAIL_CHARS = 600;
const RECENT = 50;

/** Returns how to stop. Text parts are never subscribed to, so streaming does not wake this. */
export function watchNews(transcript: Transcript, tell: (news: News) => void): () => void {
  const seenStreaming = new Set<string>();
  const told = new Set<string>();

  return effect(() => {
    for (const entry of transcript.entries.value.slice(-RECENT)) {
      const { role, author, streaming, reply_to: question } = entry.heading.value;
      const tellOnce = (id: string, news: () => News) => {
        if (!told.has(id)) untracked(() => tell({ ...news(), question }));
        told.add(id);
      };
      if (role !== "persona") continue;
      if (!streaming) {
        // A quick reply can arrive already finished; one from a saved chat is no news.
        if (entry.arrived || seenStreaming.has(entry.id)) tellOnce(entry.id, () => ending(entry));
        continue;
      }
      seenStreaming.add(entry.id);
      for (const part of entry.parts.value) {
        const request = ["tool", "question"].includes(part.peek().type) ? pendingRequest(part.value) : null;
        if (request)
          tellOnce(request.id, () => ({ waiting: true, headline: `${author} needs you`, detail: request.text }));
      }
    }
  });
}

function pendingRequest(part: Part): { id: string; text: string } | null {
  if (part.type === "question" && part.state === "pending") return { id: part.id, text: part.message };
  if (part.type !== "tool" || part.approval?.state !== "pending") return null;
  return { id: part.approval.id, text: `${part.approval.question} ${part.title} ${part.caution}`.trim() };
}

function ending(entry: Entry): News {
  const { author, failure, stop_reason } = entry.heading.peek();
  const parts = entry.parts.peek().map((part) => part.peek());
  const text = failure?.message ?? parts.findLast((part) => part.type === "text")?.text ?? "";
  const verb = failure ? "failed" : stop_reason === "cancelled" || stop_reason === "budget" ? "stopped" : "replied";
  const detail = text.length > DETAIL_CHARS ? `${text.slice(0, DETAIL_CHARS)}…` : text;
  return { waiting: false, headline: `${author} ${verb}`, detail };
}
