/** Keeps what is typed in the chat away from the notebook's shortcuts. */

import { inNotebookPanel } from "./lacks";
import { type Model, openDocument } from "./model";
import { keyPressed } from "./typing";
import { fitVsCode, isEditorKey } from "./vs-code";

const KEY_S = 83; // unlike `key`, the same in a Cyrillic or Greek layout

/** No letter, so that it is the same in every layout, and AltGr cannot type it. */
export const SWITCH_KEY = "Ctrl+Shift+Space";

export function switches({ code, ctrlKey, shiftKey, altKey, metaKey }: KeyboardEvent): boolean {
  return code === "Space" && ctrlKey && shiftKey && !altKey && !metaKey;
}

export function keepKeys(host: HTMLElement, model: Model): void {
  // JupyterLab takes keys before they reach us, so it has to be asked not to. That silences its Ctrl+S too.
  host.dataset.lmSuppressShortcuts = "true";
  host.dataset.jpSuppressContextMenu = "true";
  fitVsCode(host);
  host.addEventListener("keydown", (event) => {
    keyPressed();
    const saves = (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && event.keyCode === KEY_S;
    if (saves) save(host, model, event);
    else if (!isEditorKey(event)) event.stopPropagation();
  });
  for (const type of ["keypress", "keyup", "paste"]) host.addEventListener(type, (event) => event.stopPropagation());
}

/** Other hosts take the key as it is. */
function save(host: HTMLElement, model: Model, event: KeyboardEvent): void {
  const notebook = openDocument(model);
  if (!notebook && !inNotebookPanel(host)) return;
  event.stopPropagation();
  event.preventDefault();
  // JupyterLab shows its own dialog for a failure. It heeds the key if that comes from outside the chat.
  if (notebook) notebook.save().catch(() => {});
  else host.parentElement?.dispatchEvent(new KeyboardEvent("keydown", event));
}

/** When the focused control goes away, as an answered approval does, the next key would go to the notebook. */
export function keepFocus(root: HTMLElement, refocus: () => void): () => void {
  let focused: Element | null = null;
  const observer = new MutationObserver(() => {
    if (focused?.isConnected) return;
    observer.disconnect();
    if (document.activeElement === document.body) refocus();
  });
  root.addEventListener("focusin", ({ target }) => {
    focused = target as Element;
    if (focused.matches(".composer-input")) observer.disconnect();
    else observer.observe(root, { childList: true, subtree: true });
  });
  root.addEventListener("focusout", ({ target }) => {
    // Removal may report itself as a loss of focus, just before it happens.
    setTimeout(() => target === focused && !focused?.matches(":focus") && observer.disconnect());
  });
  return () => observer.disconnect();
}

/** For a focus that moves after a wait. By then the person may be at work in a cell, and it stays there. */
export function offerFocus(element: HTMLElement | null | undefined): void {
  const { activeElement, body } = document;
  const isFree = activeElement === body && (window.top === window || document.hasFocus()); // or it is outside our frame
  if (element && (isFree || (element.getRootNode() as ShadowRoot).activeElement))
    element.focus({ preventScroll: true });
}

/** The key belongs to an input method. Safari ends the composition first, and leaves only the key code. */
export function composing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === 229;
}

/** A character that the focused element has no use for, as after a click on an approval. Space presses and scrolls. */
export function typesNowhere({ key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  return /^\S$/u.test(key) && !ctrlKey && !metaKey && !(target as Element).closest("input, textarea, select, .popup");
}
