/** One key takes the focus from the notebook to its foremost chat, and from any chat back to where it was. */

import { switches } from "../../hosts/keys";
import type { CellWidget, Panel } from "../../hosts/panel";
import { cellAround, scrollTo } from "../../hosts/revealing";
import type { View } from "../../state/view";

interface Spot {
  element: HTMLElement;
  cell?: CellWidget;
  /** Of the cell in the window, if the key was about to scroll it away. */
  top?: number;
}

/** Returns how to stop. */
export function switchFocus(view: View, panel: Panel): () => void {
  const { content } = panel;
  let inNotebook: Spot | undefined;
  let inChat: HTMLElement | null = null;
  const inSomeChat = ({ target }: Event) => (target as Element).closest(".notebook-chat") !== null;

  async function toChat(element: HTMLElement) {
    const cell = cellAround(panel, element);
    inNotebook = { element, cell, top: view.dock.docked.peek() ? undefined : cell?.node.getBoundingClientRect().top };
    view.focus(inChat); // at once if it can be, so that no key goes astray
    await view.show(() => view.focus(inChat));
  }

  async function toNotebook() {
    const { element, cell, top } = inNotebook ?? {};
    const index = cell ? content.widgets.indexOf(cell) : -1;
    const focus = () => element?.focus({ preventScroll: true });
    if (inNotebook) inNotebook.top = undefined;
    view.expanded.value = false;
    if (index >= 0) content.activeCellIndex = index;
    focus();
    if (cell && index >= 0 && (top !== undefined || !isInSight(cell, panel))) {
      const missed = document.activeElement !== element; // a windowed notebook has yet to draw it
      if ((await scrollTo(panel, cell, cell.node, top)) && missed) focus();
    }
    if (document.activeElement === view.host) content.activate?.();
  }

  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  panel.node.addEventListener(
    "keydown",
    (event) => {
      const leaves = event.target === view.host;
      const isGoal = view.dock.docked.peek() || view.foremost.peek(); // the column outlasts its kernel
      if (!switches(event) || !(leaves || (isGoal && !inSomeChat(event)))) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (!event.repeat) void (leaves ? toNotebook() : toChat(event.target as HTMLElement));
    },
    options,
  );
  panel.node.addEventListener(
    "focusout",
    (event) => {
      const element = event.target as HTMLElement;
      if (element === view.host) {
        // Not a button: the next Enter would press it.
        const focused = event.composedPath()[0] as HTMLElement;
        inChat = focused.matches("input, textarea") ? focused : null;
      } else if (!inSomeChat(event) && content.node.contains(element) && element !== inNotebook?.element) {
        inNotebook = { element, cell: cellAround(panel, element) };
      }
    },
    options,
  );
  return () => listening.abort();
}

function isInSight({ node }: CellWidget, { content }: Panel): boolean {
  const [box, view] = [node.getBoundingClientRect(), content.node.getBoundingClientRect()];
  return box.bottom > view.top && box.top < view.bottom;
}
