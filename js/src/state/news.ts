/** Picks out of the transcript what is worth interrupting a person for: a finished reply, or a request. */

import { effect } from "@preact/signals";
import type { Entry, Part, Transcript } from "./transcript";

export interface News {
  waiting: boolean;
  headline: string;
  detail: string;
}

const DETAIL_CHARS = 600;
const RECENT = 50;

/** Returns how to stop. Text parts are never subscribed to, so streaming does not wake this. */
export function watchNews(transcript: Transcript, tell: (news: News) => void): () => void {
  const open = new Set<string>();
  const asked = new Set<string>();
  let last: string | undefined;

  return effect(() => {
    const entries = transcript.entries.value.slice(-RECENT);
    // A quick reply can arrive already finished. After a switch of conversation, nothing is new.
    const lastKnown = entries.findIndex(({ id }) => id === last);
    last = entries.at(-1)?.id;
    for (const [index, entry] of entries.entries()) {
      const { role, streaming } = entry.heading.peek();
      if (role !== "persona") continue;
      if (streaming || (lastKnown >= 0 && index > lastKnown)) open.add(entry.id);
      if (!open.has(entry.id)) continue;
      if (!entry.heading.value.streaming) {
        open.delete(entry.id);
        tell(ending(entry));
        continue;
      }
      for (const part of entry.parts.value) {
        const request = ["tool", "question"].includes(part.peek().type) ? pendingRequest(part.value) : null;
        if (!request || asked.has(request.id)) continue;
        asked.add(request.id);
        tell({ waiting: true, headline: `${entry.heading.peek().author} needs you`, detail: request.text });
      }
    }
  });
}

function pendingRequest(part: Part): { id: string; text: string } | null {
  if (part.type === "question" && part.state === "pending") return { id: part.id, text: part.message };
  if (part.type !== "tool" || part.approval?.state !== "pending") return null;
  return { id: part.approval.id, text: `${part.approval.question} ${part.title}` };
}

function ending(entry: Entry): News {
  const { author, failure, stop_reason } = entry.heading.peek();
  const parts = entry.parts.peek().map((part) => part.peek());
  const text = failure?.message ?? parts.findLast((part) => part.type === "text")?.text ?? "";
  const verb = failure ? "failed" : stop_reason === "cancelled" || stop_reason === "budget" ? "stopped" : "replied";
  const detail = text.length > DETAIL_CHARS ? `${text.slice(0, DETAIL_CHARS)}…` : text;
  return { waiting: false, headline: `${author} ${verb}`, detail };
}
