/** Where the focus goes when what held it goes away, as an answered approval does. */

import { useLayoutEffect, useRef } from "preact/hooks";
import { composing, keepFocus, offerFocus } from "../hosts/keys";
import { GLANCE_MS } from "../state/view";

/** They wait for the person. The focus lands on one as a whole, so that no key meant for the last can answer it. */
const CARDS = ".asking, .setup";
/** From the nearest of these that is left, Tab goes on where the person was. */
const PLACES = ".change, .changes, .step, .said, .queue > li, .queue";

/** The focus was put here unasked, and the person has done nothing since. */
let parked: { element: HTMLElement; awaitsCard: boolean } | null = null;

function holdsFocus(element: Element): boolean {
  return (element.getRootNode() as ShadowRoot).activeElement === element;
}

export function land(element: HTMLElement): void {
  if (!element.hasAttribute("tabindex")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** Gives the focus to a field in which Enter sends. */
export function park(element: HTMLElement, awaitsCard = false): void {
  parked = { element, awaitsCard };
  offerFocus(element);
}

function showCard(card: HTMLElement): void {
  land(card);
  card.scrollIntoView({ block: "nearest" });
}

/** Returns whether there was one. */
export function goToCard(root: ParentNode): boolean {
  const card = root.querySelector<HTMLElement>(CARDS);
  if (card) showCard(card);
  return Boolean(card);
}

/** For a card's element. Agents ask one thing after another, so whoever answered the last is taken to the next. */
export function useCard<T extends HTMLElement>() {
  const card = useRef<T>(null);
  useLayoutEffect(() => {
    const element = card.current as T;
    const { awaitsCard, element: place } = parked ?? {};
    if (awaitsCard && place?.getRootNode() === element.getRootNode() && holdsFocus(place)) showCard(element);
  }, []);
  return card;
}

/** `home` has the focus when nothing else should. Returns how to stop. */
export function guideFocus(root: HTMLElement, home: () => HTMLElement): () => void {
  let trail: HTMLElement[] = [];
  let lastEnter = -Infinity;

  function refocus() {
    const was = (selector: string) => trail.some((element) => element.matches(selector));
    const awaitsCard = was(`${CARDS}, .jump.waiting`);
    const place =
      root.querySelector<HTMLElement>(".sheet") ??
      (was(".more") ? root.querySelector<HTMLElement>(".log") : null) ??
      (awaitsCard ? null : trail.find((element) => element.isConnected && element.matches(PLACES)));
    if (place) return land(place);
    if (awaitsCard && goToCard(root)) return;
    park(home(), awaitsCard);
  }

  function acted(event: Event) {
    const { key, repeat, timeStamp } = event as KeyboardEvent;
    // An Enter that is held, or pressed twice, was meant for what had the focus before.
    if (key === "Enter" && (repeat || (parked?.element === event.target && timeStamp - lastEnter < GLANCE_MS))) {
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    parked = null;
    lastEnter = key === "Enter" ? timeStamp : -Infinity;
  }

  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  const remember = (event: Event) => (trail = event.composedPath().filter((node) => node instanceof HTMLElement));
  root.addEventListener("focusin", remember, options);
  for (const type of ["keydown", "pointerdown", "input"]) root.addEventListener(type, acted, options);
  const stop = keepFocus(root, refocus);
  return () => {
    stop();
    listening.abort();
    if (root.contains(parked?.element ?? null)) parked = null;
  };
}

/** An Esc that may stop the turn. One in a card's field is meant for that field. */
export function isStopKey(event: KeyboardEvent): boolean {
  const inField = (event.target as Element).matches("input, select, textarea:not(.composer-input)");
  return event.key === "Escape" && !(event.repeat || event.defaultPrevented || composing(event) || inField);
}
