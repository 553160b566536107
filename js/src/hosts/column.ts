/** A column beside the notebook. Its panel lays out the toolbar and the cells inside its padding, which makes the room. */

import type { Panel } from "./panel";

const LAYOUT_FRAMES = 10;
const BORDERS = 2;

export class Column {
  private readonly rules = document.createElement("style");

  /** Takes `host` out of `home`. It has no width yet. */
  constructor(
    private readonly panel: Panel,
    private readonly host: HTMLElement,
    private readonly home: HTMLElement,
  ) {
    host.toggleAttribute("data-docked", true);
    move(host, panel.node);
    document.head.append(this.rules);
  }

  resize(pixels: number): void {
    this.reserve(`${pixels}px`);
    // JupyterLab's own search box would lie over the chat's header.
    this.rules.textContent = `#${CSS.escape(this.panel.node.id)} > .jp-DocumentSearch-overlay { right: ${pixels}px }`;
  }

  /** Resolves to whether the cells still lie under the column, once the panel has had time to lay them out. */
  async coversCells(): Promise<boolean> {
    for (let frame = 0; frame < LAYOUT_FRAMES; frame++) await new Promise(requestAnimationFrame);
    const { node, content } = this.panel;
    const isOpen = this.host.parentNode === node && this.host.offsetWidth > 0;
    return isOpen && Math.abs(node.clientWidth - content.node.offsetWidth) <= BORDERS;
  }

  close(): void {
    move(this.host, this.home);
    this.host.toggleAttribute("data-docked", false);
    this.rules.remove();
    this.reserve("");
  }

  private reserve(width: string): void {
    this.host.style.width = this.panel.node.style.paddingRight = width;
    if (!this.panel.isDisposed) this.panel.fit?.();
  }
}

/** Where the browser can, the charts' frames inside are not loaded again. */
function move(node: HTMLElement, parent: HTMLElement): void {
  if (parent.moveBefore && parent.isConnected && node.isConnected) parent.moveBefore(node, null);
  else parent.append(node);
}
