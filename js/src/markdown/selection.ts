/** What the reader has selected. Asking the browser forces a layout, so it is noted when it changes. */

const selected = new WeakSet<Node>();

function selectionOf(root: Node): Selection | null {
  // Chromium shows a selection within a shadow root only to that root.
  return (root as Partial<Document>).getSelection?.() ?? document.getSelection();
}

export function isSelecting(within: Element): boolean {
  return selected.has(within.getRootNode());
}

/** Follows the selection within `area` until `signal` aborts. */
export function watchSelection(area: Element, signal: AbortSignal): void {
  const root = area.getRootNode();
  const note = () => {
    const now = selectionOf(root);
    if (now?.type === "Range" && area.contains(now.anchorNode)) selected.add(root);
    else selected.delete(root);
  };
  document.addEventListener("selectionchange", note, { signal });
}

/** Rewriting a text node drops a selection within it. Call this before, and what it returns afterwards. */
export function keepSelection(area: Element | null): (() => void) | undefined {
  const root = area?.getRootNode();
  const now = root && selected.has(root) ? selectionOf(root) : null;
  if (!now?.anchorNode || !now.focusNode) return undefined;
  const { anchorNode, anchorOffset, focusNode, focusOffset } = now;
  const holds = (node: Node, offset: number) => node.isConnected && offset <= (node.nodeValue?.length ?? offset);
  return () => {
    const moved = now.anchorOffset !== anchorOffset || now.focusOffset !== focusOffset;
    if (moved && holds(anchorNode, anchorOffset) && holds(focusNode, focusOffset)) {
      now.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    }
  };
}
