/** What a person has typed into an approval. It is kept apart from the card, which may be redrawn or answered by another. */

import { type Signal, signal } from "@preact/signals";
import { stash, stashed } from "../hosts/stash";
import type { Chat } from "./chat";

/** A field is present while it is open. */
export interface Typed {
  code?: string;
  reason?: string;
}

const answers = new Map<string, Signal<Typed | null>>();

export function typedIn(approval: string): Signal<Typed | null> {
  const typed = answers.get(approval) ?? signal(stashed<Typed>(`answer:${approval}`));
  answers.set(approval, typed);
  return typed;
}

export function keepTyped(chat: Chat, approval: string, typed: Typed): void {
  const kept = (typed.code ?? typed.reason) === undefined ? null : typed;
  typedIn(approval).value = kept;
  if (chat.state.draft_key.peek()) stash(`answer:${approval}`, kept);
}

export function beingAnswered(): string[] {
  return [...answers.keys()].filter((approval) => typedIn(approval).peek());
}
