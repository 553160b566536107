/** The messages whose editors are open. An edit outlasts a reload, and goes to the input if its message does not last. */

import { effect, type Signal, signal, untracked } from "@preact/signals";
import { stash, stashed } from "../hosts/stash";
import type { Chat } from "./chat";
import type { Draft } from "./draft";

/** A queued message keeps its id when it is sent, and then an edit of it would mean something else. */
export type Target = `${"queued" | "sent"}:${string}`;

interface Edit {
  /** Absent while it is as it was. */
  text?: string;
  /** The positions of attachments. */
  removed?: number[];
  /** Its message may go at any moment, as the person meant it to. */
  saving?: boolean;
  /** Of the view that it was last changed in. */
  nearest?: Draft;
}

type All = Partial<Record<Target, Edit>>;

/** The views of a chat share them, or each would hand the same edit back. */
const byChat = new WeakMap<Chat, Signal<All>>();

export class Edits {
  readonly all: Signal<All>;
  /** Only an editor that the person has just opened takes the focus. */
  justOpened: Target | null = null;
  private stashKey: string | null = null;

  constructor(
    private readonly chat: Chat,
    private readonly draft: Draft,
  ) {
    this.all = byChat.get(chat) ?? signal({});
    byChat.set(chat, this.all);
  }

  /** Returns how to stop. */
  start(): () => void {
    const { state, usable } = this.chat;
    return effect(() => {
      const key = state.draft_key.value && `edits:${state.draft_key.value}`;
      if (key !== this.stashKey) untracked(() => this.moveTo(key));
      for (const [target, { text, saving, nearest }] of this.entries()) {
        if (saving || !usable.value || this.stands(target)) continue;
        untracked(() => {
          if (text) (nearest?.input?.isConnected ? nearest : this.draft).putBack({ text, attachments: [] });
          this.close(target);
        });
      }
    });
  }

  open(target: Target): void {
    this.justOpened = target;
    this.change(target, {});
  }

  change(target: Target, change: Edit): void {
    const all = this.all.peek();
    this.set({ ...all, [target]: { ...all[target], ...change, nearest: this.draft } });
  }

  close(target: Target): void {
    const { [target]: _, ...others } = this.all.peek();
    this.set(others);
  }

  private entries(): [Target, Edit][] {
    return Object.entries(this.all.value) as [Target, Edit][];
  }

  private stands(target: Target): boolean {
    const { state, transcript } = this.chat;
    const loaded = [...transcript.entries.value, ...(transcript.excerpt.value?.entries ?? [])];
    return (
      state.queue.value.some(({ id, steer }) => target === `queued:${id}` && steer !== "underway") ||
      loaded.some(({ id, heading }) => target === `sent:${id}` && !heading.value.replaced)
    );
  }

  /** The key changes with the notebook's name. */
  private moveTo(key: string | null): void {
    if (this.stashKey) stash(this.stashKey, null);
    const earlier = key && !this.stashKey ? stashed<object>(key) : null;
    this.stashKey = key;
    this.set({ ...earlier, ...this.all.peek() });
  }

  private set(all: All): void {
    this.all.value = all;
    const changed = untracked(() => this.entries()).flatMap(([target, { text, removed }]) =>
      text === undefined && !removed ? [] : [[target, { text, removed }]],
    );
    if (this.stashKey) stash(this.stashKey, changed.length ? Object.fromEntries(changed) : null);
  }
}
