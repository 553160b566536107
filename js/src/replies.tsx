/**
 * Replies under a `%%chat` cell. While it runs they are a widget with a connection of its own, since Colab gives each
 * output its own frame. Then the cell keeps static HTML, over which a chat that is open in the same page draws them.
 */

import { computed, effect, untracked } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Finished, Running } from "./components/replies/Replies";
import type { Model } from "./hosts/model";
import { replaceWidget } from "./hosts/stranded";
import { mount } from "./mount";
import { Chat, openChats } from "./state/chat";
import { UnderCell } from "./state/under-cell";
import { View } from "./state/view";

const ELEMENT = "notebook-chat-replies";
const CUT_OFF = "The kernel stopped before the reply was complete.";
/** By then the kernel's copy has replaced the widget if it can, also by way of another person's browser. */
const STRANDED_MS = 2000;

/** Returns how to take it away. */
function show(el: HTMLElement, chat: Chat, cell: string | null, content: ComponentChildren): () => void {
  const host = document.createElement("div");
  host.className = ELEMENT;
  return mount(host, chat, new View(chat, el), <UnderCell.Provider value={{ cell }}>{content}</UnderCell.Provider>);
}

export function repliesWidget() {
  let model: Model;
  return {
    initialize(context: { model: Model }) {
      model = context.model;
      return () => {};
    },
    render({ el }: { el: HTMLElement }) {
      const question = model.get("_question") as string;
      const chat = new Chat(model);
      const leave = () => replaceWidget(model, question, model.get("_last_words") ?? CUT_OFF);
      const endIfOver = () => model.get("_last_words") != null && chat.close();
      model.on("change:_last_words", endIfOver);
      endIfOver();
      const stops = [
        effect(() => {
          const timer = chat.connection.lost.value ? setTimeout(leave, STRANDED_MS) : undefined;
          return () => clearTimeout(timer);
        }),
        show(el, chat, model.get("_cell") ?? null, <Running question={question} />),
      ];
      return () => {
        for (const stop of stops) stop();
        model.off("change:_last_words", endIfOver);
        chat.close();
      };
    },
  };
}

class SavedReplies extends HTMLElement {
  private stop?: () => void;

  connectedCallback(): void {
    const ids = this.dataset.replies?.split(" ") ?? [];
    const holdsThem = ({ usable, transcript }: Chat) =>
      usable.value && ids.every((id) => transcript.entries.value.some((entry) => entry.id === id));
    const holder = computed(() => openChats.value.find(holdsThem));
    this.stop = effect(() => {
      const [chat, copy] = [holder.value, this.firstElementChild as HTMLElement | null];
      if (!chat || !copy) return;
      copy.hidden = true;
      const unmount = untracked(() => show(this, chat, this.dataset.cell || null, <Finished ids={ids} />));
      return () => {
        unmount();
        copy.hidden = false;
      };
    });
  }

  disconnectedCallback(): void {
    this.stop?.();
  }
}

// After an upgrade the page keeps the older definition, and the copies stay static until it is reloaded.
if (!customElements.get(ELEMENT)) customElements.define(ELEMENT, SavedReplies);
