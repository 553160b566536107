/** Reads, inserts, edits and runs the open notebook's cells, at the kernel's request. */

import type { Model } from "./model";

export function cellActions(_model: Model): Record<string, (payload: never) => unknown> {
  return {};
}
