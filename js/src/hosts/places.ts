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

/** The index for a cell that is not in `order`: by its nearest neighbour that is, and then below those in `past`. */
export function indexFor(order: string[], place: CellPlace, past: string[] = []): number {
  let at = besideNeighbour(order, place);
  while (past.includes(order[at] ?? "") && !place.below.includes(order[at] ?? "")) at++;
  return at;
}

function besideNeighbour(order: string[], { number, above, below }: CellPlace): number {
  if (number === 1) return 0;
  for (let distance = 0; distance < NEIGHBOURS; distance++) {
    const [over, under] = [order.indexOf(above[distance] ?? ""), order.indexOf(below[distance] ?? "")];
    if (over >= 0) return over + 1;
    if (under >= 0) return under;
  }
  return number ? Math.min(number - 1, order.length) : order.length;
}

/** Other cells may have come, gone or moved around it. It is still there if it has kept a neighbour, or is between both. */
export function isAt(order: string[], id: string, place: CellPlace): boolean {
  const nearest = (ids: string[]) => ids.map((each) => order.indexOf(each)).find((index) => index >= 0);
  const [over, at, under] = [nearest(place.above) ?? -1, order.indexOf(id), nearest(place.below) ?? order.length];
  return over === at - 1 || under === at + 1 || (over < at && at < under);
}
