/** Brings a cell into sight. The focus and the active cell stay as they are. */

import type { CellWidget, Panel } from "./panel";

const FLASH = { backgroundColor: ["#ffbe0073", "transparent"] };
const FLASH_MS = 1200;
const [STEADY_FRAMES, MOST_FRAMES] = [4, 60];

let latest: object | undefined;

export async function reveal(panel: Panel, cell: CellWidget): Promise<void> {
  if (await scrollTo(panel, cell)) cell.node.animate(FLASH, FLASH_MS);
}

/**
 * Puts `node`, which is in the cell, in the middle, or at `top` in the window. Resolves to false if another such
 * scroll has taken over.
 */
export async function scrollTo({ content }: Panel, cell: CellWidget, node = cell.node, top?: number): Promise<boolean> {
  const mine = {};
  latest = mine;
  const index = content.widgets.indexOf(cell);
  const scroller = content.outerNode ?? content.node;
  openHeadingsOver(content.widgets, index);
  if (cell.outputHidden && cell.outputArea?.node.contains(node)) cell.outputHidden = false;
  if (!node.offsetHeight) await content.scrollToItem?.(index, "center").catch(() => {}); // the person has scrolled
  // A windowed notebook only guesses the heights of cells that it has not drawn, so the cell drifts as they are.
  for (let frame = 0, steady = 0; steady < STEADY_FRAMES && frame < MOST_FRAMES && latest === mine; frame++) {
    const [box, view, before] = [node.getBoundingClientRect(), scroller.getBoundingClientRect(), scroller.scrollTop];
    if (box.height) scroller.scrollTop += box.top - (top ?? view.top + Math.max(0, view.height - box.height) / 2);
    steady = box.height && Math.abs(scroller.scrollTop - before) < 2 ? steady + 1 : 0;
    await new Promise(requestAnimationFrame);
  }
  return latest === mine;
}

/** If its tab is behind another. */
export function bringForward(panel: Panel): void {
  if (!panel.isVisible) panel.parent?.selectWidget?.(panel);
}

export function cellAround({ content }: Panel, node: Node): CellWidget | undefined {
  return content.widgets.find((cell) => cell.node.contains(node) || cell.outputArea?.node.contains(node));
}

function openHeadingsOver(cells: CellWidget[], index: number): void {
  const levelOf = (cell?: CellWidget) => (cell?.headingInfo && cell.headingInfo.level > 0 ? cell.headingInfo.level : 7);
  let level = levelOf(cells[index]);
  for (const cell of cells.slice(0, index).reverse()) {
    if (levelOf(cell) >= level) continue;
    level = levelOf(cell);
    if (cell.headingCollapsed) cell.headingCollapsed = false;
  }
}
