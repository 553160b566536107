/** What a person has typed outside the input. It is kept apart from its field, which may close or be redrawn. */

import { type Signal, signal } from "@preact/signals";
import { dropStashed, stash, stashed } from "../hosts/stash";
import type { Chat } from "./chat";

const texts = new Map<string, Signal<unknown>>();

/** For a field of the conversation on show. What it holds is deleted with that. */
export function keyIn(chat: Chat, field: string): string {
  return `${chat.state.conversation.peek()}:${field}`;
}

export function forgetTypedIn(conversation: string): void {
  for (const key of texts.keys()) if (key.startsWith(`${conversation}:`)) texts.delete(key);
  dropStashed(`${conversation}:`);
}

export function kept<T>(key: string): Signal<T | null> {
  const typed = texts.get(key) ?? signal(stashed(key));
  texts.set(key, typed);
  return typed as Signal<T | null>;
}

/** Null forgets it. A chat that is not saved leaves nothing in the browser's storage. */
export function keep<T>(chat: Chat, key: string, typed: T | null): void {
  kept(key).value = typed;
  if (typed === null || chat.state.draft_key.peek()) stash(key, typed);
}
