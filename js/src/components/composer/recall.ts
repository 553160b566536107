/** Up and Down walk through what this person has sent, as in a shell. They never replace anything typed. */

import type { Chat } from "../../state/chat";
import type { Draft } from "../../state/draft";

export class Recall {
  private sent: string[] = [];
  private index = 0;

  constructor(
    private readonly chat: Chat,
    private readonly draft: Draft,
  ) {}

  /** Returns whether the key recalled something. */
  press({ key, shiftKey, altKey, ctrlKey, metaKey }: KeyboardEvent, input: HTMLTextAreaElement): boolean {
    const up = key === "ArrowUp";
    if (!(up || key === "ArrowDown") || shiftKey || altKey || ctrlKey || metaKey) return false;
    const { value, selectionStart } = input;
    if (!value) {
      this.sent = this.ownTexts();
      this.index = this.sent.length;
    } else if (value !== this.sent[this.index]) {
      return false;
    }
    const linesToCross = (up ? value.slice(0, selectionStart) : value.slice(selectionStart)).includes("\n");
    if (linesToCross || this.index === (up ? 0 : this.sent.length)) return false;
    this.index += up ? -1 : 1;
    this.draft.write(this.sent[this.index] ?? "");
    return true;
  }

  private ownTexts(): string[] {
    const { transcript, state, connection } = this.chat;
    const texts = transcript.entries.peek().flatMap(({ heading, parts }) => {
      const { role, author_id } = heading.peek();
      const own = role === "person" && (!state.mention_only.peek() || author_id === connection.me.peek()?.id);
      const first = parts.peek()[0]?.peek();
      return own && first?.type === "text" ? [first.text] : [];
    });
    return texts.filter((text, index) => text !== texts[index + 1]);
  }
}
