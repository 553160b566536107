/** Where a cell stands among the others, said so that it still means something when they have changed. */

import type { CellPlace } from "../wire";

const NEIGHBOURS = 5;

/** `order` has the ids of the notebook's cells. */
export function placeOf(order: string[], id: string): CellPlace {
  const at = order.indexOf(id);
  return {
    number: at + 1,
    above: order.slice(Math.max(0, at - NEIGHBOURS), at).reverse(),
    below: order.slice(at + 1, at + 1 + NEIGHBOURS),
  };
}

/** The index for a cell that is not in `order`: among its old neighbours, and below those in `past`. */
export function indexFor(order: string[], place: CellPlace, past: string[] = []): number {
  let at = amongNeighbours(order, place);
  while (past.includes(order[at] ?? "") && !place.below.includes(order[at] ?? "")) at++;
  return at;
}

/** The gap that has most of them on the right side, so that one which has moved away does not draw it along. */
function amongNeighbours(order: string[], { number, above, below }: CellPlace): number {
  if (number === 1) return 0;
  const [over, under] = [indexesOf(order, above), indexesOf(order, below)];
  const agreeing = (gap: number) => over.filter((at) => at < gap).length + under.filter((at) => at >= gap).length;
  const [best] = [...over.map((at) => at + 1), ...under].sort((a, b) => agreeing(b) - agreeing(a));
  return best ?? (number ? Math.min(number - 1, order.length) : order.length);
}

function indexesOf(order: string[], ids: string[]): number[] {
  return ids.map((id) => order.indexOf(id)).filter((at) => at >= 0);
}

/** Other cells may have come, gone or moved around it. It is still there if it has kept a neighbour, or is between both. */
export function isAt(order: string[], id: string, place: CellPlace): boolean {
  const [[over = -1], [under = order.length]] = [indexesOf(order, place.above), indexesOf(order, place.below)];
  const at = order.indexOf(id);
  return over === at - 1 || under === at + 1 || (over < at && at < under);
}
