/** What a person has typed into an approval or a form, which may be answered by another meanwhile. */

import type { Signal } from "@preact/signals";
import type { Question } from "../wire";
import type { Chat } from "./chat";
import { keep, kept, keyIn } from "./kept";

/** A field of an approval is present while it is open. */
export interface Typed {
  code?: string;
  reason?: string;
  /** Those of a form's fields that were touched. */
  answers?: Question["answers"];
}

const seen = new Set<string>();

export function typedIn(chat: Chat, request: string): Signal<Typed | null> {
  seen.add(request);
  return kept(keyIn(chat, request));
}

export function keepTyped(chat: Chat, request: string, typed: Typed): void {
  keep(chat, keyIn(chat, request), (typed.code ?? typed.reason ?? typed.answers) === undefined ? null : typed);
}

export function beingAnswered(chat: Chat): string[] {
  return [...seen].filter((request) => typedIn(chat, request).peek());
}
