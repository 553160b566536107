/** What the rest of the view needs to know of replies that stand under a `%%chat` cell. */

import { createContext } from "preact";
import type { News } from "./news";

/** Null in the chat itself. */
export const UnderCell = createContext<{ cell: string | null } | null>(null);

/** The views under running cells, and whether each shows the replies to a question. */
export const runningCells = new Map<Element, (question?: string | null) => boolean>();

export function isSeenUnderCell({ question }: News): boolean {
  return [...runningCells].some(([element, asked]) => {
    const { top, bottom, height } = element.getBoundingClientRect();
    return asked(question) && !document.hidden && height > 0 && top < innerHeight && bottom > 0;
  });
}
