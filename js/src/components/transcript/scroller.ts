/** Keeps the newest text in view while the reader is at the bottom, and otherwise leaves them where they are. */

import { effect, signal } from "@preact/signals";
import { isSelecting, watchSelection } from "../../markdown/selection";

const AT_BOTTOM_PX = 6;
const SETTLING_MS = 1000;
const SETTLING_FRAMES = 4;

export class Scroller {
  readonly following = signal(true);
  log!: HTMLElement;
  /** Stands where the view is, so that content which shrinks for a moment cannot pull it up as the reader would. */
  private readonly prop = Object.assign(document.createElement("div"), { className: "prop" });
  private content!: Element;
  private lastTop = 0;
  private unfolding = false;
  private insisting = false;
  private place?: { element: Element; top: number };
  /** What was at the top of the view before the chat was moved. */
  private held?: { element: Element; offset: number };

  /** `live` says whether the bottom of the list is the end of the conversation. */
  constructor(private readonly live: () => boolean) {}

  attach(log: HTMLElement): () => void {
    this.log = log;
    this.content = log.firstElementChild as Element;
    log.append(this.prop);
    const detaching = new AbortController();
    const options = { signal: detaching.signal, passive: true };
    watchSelection(log, detaching.signal);
    log.addEventListener("scroll", () => this.scrolled(), options);
    log.addEventListener("click", ({ target }) => this.clicked(target as Element), options);
    // It runs between layout and paint, so following costs no layout of its own and never flickers.
    const observer = new ResizeObserver(() => this.resized(isSelecting(log)));
    observer.observe(log);
    observer.observe(this.content);
    const stopAnchoring = effect(() => {
      log.style.overflowAnchor = this.following.value ? "none" : "auto";
    });
    return () => {
      detaching.abort();
      observer.disconnect();
      stopAnchoring();
    };
  }

  follow(): void {
    this.following.value = true;
    this.insisting = true;
    this.held = undefined;
    requestAnimationFrame(() => {
      if (this.following.peek()) this.toBottom();
      requestAnimationFrame(() => {
        this.insisting = false;
      });
    });
  }

  /** Brings a box to the middle, without moving the notebook around the chat. */
  centre({ top, height }: DOMRect): void {
    const view = this.log.getBoundingClientRect();
    this.following.value = false;
    this.log.scrollTop += top - view.top - Math.max(40, (view.height - height) / 2);
  }

  /** Before messages are put in above. Browsers do not hold the place at the very top. */
  markPlace(): void {
    const element = this.content.querySelector(".turn + .turn"); // the first may join a row that is yet to come
    this.place = element ? { element, top: element.getBoundingClientRect().top } : undefined;
  }

  returnToPlace(): void {
    const { place } = this;
    this.place = undefined;
    if (!place?.element.isConnected || this.following.peek()) return;
    this.log.scrollTop += place.element.getBoundingClientRect().top - place.top;
    // The new rows' heights are guesses until they are laid out, so the browser must not anchor to them yet.
    const rows = [...this.content.querySelectorAll(".turn")];
    const fresh = rows.slice(0, rows.indexOf(place.element));
    for (const row of fresh) row.classList.add("fresh");
    setTimeout(() => {
      for (const row of fresh) row.classList.remove("fresh");
    }, SETTLING_MS);
  }

  /** Before the chat is moved in the page, which forgets how far it was scrolled, and wraps its lines anew. */
  beforeMove(): void {
    if (this.following.peek()) {
      this.follow();
    } else if (this.log.clientHeight) {
      const { top } = this.log.getBoundingClientRect();
      const element = firstBelow(this.content, top);
      this.held = { element, offset: element.getBoundingClientRect().top - top };
      requestAnimationFrame(() => this.afterMove(SETTLING_FRAMES));
    }
  }

  /** Rows that come near the view get their true heights only over the next frames. */
  private afterMove(frames: number): void {
    const { held, log } = this;
    if (!held || !log.clientHeight) return; // `resized` goes on once its cell is drawn
    log.scrollTop += held.element.getBoundingClientRect().top - log.getBoundingClientRect().top - held.offset;
    if (frames && held.element.isConnected) requestAnimationFrame(() => this.afterMove(frames - 1));
    else this.held = undefined;
  }

  private atBottom(): boolean {
    const { scrollHeight, scrollTop, clientHeight } = this.log;
    return this.live() && scrollHeight - scrollTop - clientHeight < AT_BOTTOM_PX;
  }

  private toBottom(): void {
    const bottom = Math.max(0, this.content.clientHeight - this.log.clientHeight);
    this.log.scrollTop = bottom;
    this.lastTop = this.log.scrollTop;
    this.prop.style.transform = `translateY(${bottom}px)`;
  }

  private scrolled(): void {
    const top = this.log.scrollTop;
    if (top === this.lastTop || !this.log.clientHeight || this.held) return;
    if (this.atBottom()) this.following.value = true;
    else if (top < this.lastTop && !this.insisting) this.following.value = false;
    this.lastTop = top;
  }

  /** What the reader unfolds stays under their pointer. */
  private clicked(target: Element): void {
    if (!target.closest("[data-unfolds]")) return;
    this.unfolding = true;
    requestAnimationFrame(() =>
      setTimeout(() => {
        this.unfolding = false;
      }),
    );
  }

  private resized(selecting: boolean): void {
    if (!this.log.clientHeight) return; // the notebook has hidden this cell
    if (this.held) {
      this.afterMove(SETTLING_FRAMES);
    } else if (this.following.peek() && (this.insisting || !(selecting || this.unfolding))) {
      this.toBottom();
    } else {
      this.prop.style.transform = "translateY(0)";
      this.following.value = this.atBottom();
    }
  }
}

/** The smallest element that begins at the line `top`, or runs across it. */
function firstBelow(parent: Element, top: number): Element {
  const child = [...parent.children].find((each) => each.getBoundingClientRect().bottom > top);
  if (!child) return parent;
  return child.getBoundingClientRect().top < top ? firstBelow(child, top) : child;
}
