/** Tells a person what they cannot see: through a screen reader, the tab's title, or a note in the window's corner. */

import { effect, untracked } from "@preact/signals";
import { X } from "lucide-preact";
import { render } from "preact";
import { dotted } from "../../format";
import { hostTheme } from "../../hosts/theme";
import type { Chat } from "../../state/chat";
import { type News, watchNews } from "../../state/news";
import { isSeenUnderCell } from "../../state/under-cell";
import type { View } from "../../state/view";
import { shadowIn } from "../../styles";
import { goToCard } from "../focus";
import { IconButton } from "../IconButton";

const MARK = "● ";
const CORNER = "notebook-chat-corner";
const TOAST_MS = 10_000;
const KEPT_ANNOUNCEMENTS = 4;

/** One for each chat, however often the chat is shown. */
export class Attention {
  private readonly views = new Map<Element, { announcer: HTMLElement; view: View; visible: boolean }>();
  private readonly observer = new IntersectionObserver((changes) => this.seen(changes), { threshold: 0.15 });
  private readonly stops: (() => void)[];
  private toast?: { root: ShadowRoot; waiting: boolean; timer?: ReturnType<typeof setTimeout> };

  constructor(private readonly chat: Chat) {
    const toldLinks = new Set<string>();
    this.stops = [
      watchNews(chat.transcript, (news) => isSeenUnderCell(news) || this.tell(news)),
      effect(() => {
        for (const { id, persona, message, opened } of chat.state.link_requests.value) {
          if (opened || toldLinks.has(id)) continue;
          toldLinks.add(id);
          untracked(() =>
            this.tell({ waiting: Boolean(chat.waiting.peek()), headline: `${persona} needs you`, detail: message }),
          );
        }
      }),
      effect(() => {
        if (!chat.waiting.value && this.toast?.waiting) this.dismiss();
      }),
    ];
  }

  /** Returns how to take the view away again. */
  add(element: HTMLElement, announcer: HTMLElement, view: View): () => void {
    this.views.set(element, { announcer, view, visible: true });
    this.observer.observe(element);
    return () => {
      this.views.delete(element);
      this.observer.unobserve(element);
      if (!this.views.size) this.dismiss();
    };
  }

  close(): void {
    for (const stop of this.stops) stop();
    this.observer.disconnect();
    this.dismiss();
  }

  private seen(changes: IntersectionObserverEntry[]): void {
    for (const { target, isIntersecting } of changes) {
      const view = this.views.get(target);
      if (view) view.visible = isIntersecting;
      if (isIntersecting) this.dismiss();
    }
  }

  private tell(news: News): void {
    const all = [...this.views.values()];
    const best = all.find(({ visible }) => visible) ?? all.find(({ view }) => view.dock.docked.peek()) ?? all[0];
    if (!best) return;
    const { announcer, view, visible } = best;
    announcer.appendChild(document.createElement("p")).textContent = `${news.headline}. ${news.detail}`;
    if (announcer.childElementCount > KEPT_ANNOUNCEMENTS) announcer.firstChild?.remove();
    if (document.hidden) markTitle();
    if (!visible && (news.waiting || !this.toast?.waiting)) this.show(news, view);
  }

  private show({ headline, waiting }: News, view: View): void {
    this.dismiss();
    const root = shadowIn(corner().appendChild(document.createElement("div")));
    const timer = waiting || document.hidden ? undefined : setTimeout(() => this.dismiss(), TOAST_MS);
    this.toast = { root, waiting, timer };
    const { title, notebook } = this.chat.state;
    render(
      <div class="chat toast" data-theme={hostTheme()} data-waiting={waiting} role="status">
        <div class="grow">
          <b>{headline}</b>
          <div class="dim clip">{dotted(title.peek(), notebook.peek())}</div>
        </div>
        {(view.panel.peek() || view.host.checkVisibility()) && (
          <button
            type="button"
            class="button"
            onClick={() => view.show(() => goToCard(view.host.shadowRoot as ShadowRoot) || view.focus())}
          >
            Show
          </button>
        )}
        <IconButton icon={X} label="Dismiss" onClick={() => this.dismiss()} />
      </div>,
      root,
    );
  }

  private dismiss(): void {
    if (!this.toast) return;
    clearTimeout(this.toast.timer);
    render(null, this.toast.root);
    this.toast.root.host.remove();
    this.toast = undefined;
  }
}

/** Shared by every chat in the page, so that their notes stack. */
function corner(): HTMLElement {
  const found = document.getElementById(CORNER);
  if (found) return found;
  const made = Object.assign(document.createElement("div"), { id: CORNER });
  made.style.cssText = "position: fixed; right: 16px; bottom: 36px; z-index: 1000; display: grid; gap: 8px";
  return document.body.appendChild(made);
}

function markTitle(): void {
  if (document.title.startsWith(MARK)) return;
  document.title = MARK + document.title;
  const unmark = () => {
    if (document.title.startsWith(MARK)) document.title = document.title.slice(MARK.length);
  };
  document.addEventListener("visibilitychange", unmark, { once: true });
}
