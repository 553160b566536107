/** What a card and its chart's frame say to each other. */

export interface Order {
  library: string;
  /** The library's own JavaScript. */
  script: string;
  spec: string;
}

/** A chart that fills its frame has a width of 0. */
export type Report = { type: "ready" } | { type: "drawn"; width: number; height: number } | { type: "failed" };
