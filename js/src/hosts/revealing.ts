/** Brings a cell into sight. The focus and the active cell stay as they are. */

import type { CellWidget, Panel } from "./panel";

const FLASH = { backgroundColor: ["#ffbe0073", "transparent"] };
const FLASH_MS = 1200;
const [STEADY_FRAMES, MOST_FRAMES] = [4, 60];

let latest: CellWidget | undefined;

export async function reveal({ content }: Panel, cell: CellWidget): Promise<void> {
  latest = cell;
  const { node } = cell;
  const index = content.widgets.indexOf(cell);
  openHeadingsOver(content.widgets, index);
  await content.scrollToItem?.(index, "center").catch(() => {}); // it rejects when another scroll takes over
  // A windowed notebook only guesses the heights of cells that it has not drawn, so the cell drifts as they are.
  for (let frame = 0, steady = 0, last = Number.NaN; steady < STEADY_FRAMES && frame < MOST_FRAMES; frame++) {
    await new Promise(requestAnimationFrame);
    if (latest !== cell) return;
    const { top, height } = node.getBoundingClientRect();
    steady = height && top === last ? steady + 1 : 0;
    node.scrollIntoView({ block: height > content.node.clientHeight ? "start" : "center" });
    last = node.getBoundingClientRect().top;
  }
  latest = undefined;
  node.animate(FLASH, FLASH_MS);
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
