/** The search hit on show. Whatever is folded opens if it holds the text. */

import { type Signal, signal, useComputed } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";

export interface Found {
  message: string;
  query: string;
}

export const FoundContext = createContext<Signal<Found | null>>(signal(null));

/** The text being looked for within the enclosing message, in lower case. Empty for any other message. */
export const Sought = createContext("");

export function useSoughtIn(message: string): string {
  const found = useContext(FoundContext);
  return useComputed(() => (found.value?.message === message ? found.value.query.toLowerCase() : "")).value;
}

function patternOf(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
}

/** Where `query` shows within `area`, also across the edges of elements. */
export function rangesOf(query: string, area: Element, most = 200): Range[] {
  const nodes: [node: Node, start: number][] = [];
  let text = "";
  const walker = document.createTreeWalker(area, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (walker.currentNode.parentElement?.closest("header, footer, .code-bar")) continue;
    nodes.push([walker.currentNode, text.length]);
    text += walker.currentNode.nodeValue;
  }
  const point = (position: number, slack: number): [Node, number] => {
    const [node, start] = nodes.findLast(([, start]) => start <= position - slack) as [Node, number];
    return [node, position - start];
  };
  return [...text.matchAll(patternOf(query))].slice(0, most).map(({ index, 0: hit }) => {
    const range = new Range();
    range.setStart(...point(index, 0));
    range.setEnd(...point(index + hit.length, 1));
    return range;
  });
}
