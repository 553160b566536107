/** On a busy page ipywidgets can give up on a model in the instant that it restores it, and it never looks again. */

import { type Model, openDocument, shownWidget } from "./model";

const GIVEN_UP = "Error displaying widget: model not found";
const AFTER_ITS_LAST_LOOK_MS = 200;

/** Returns how to call it off, once the widget has been drawn or closed. */
export function redrawIfGivenUp(model: Model): () => void {
  const timer = setTimeout(() => {
    if (![...document.querySelectorAll(".jupyter-widgets")].some((node) => node.textContent === GIVEN_UP)) return;
    for (const { outputs } of openDocument(model)?.model.cells ?? []) {
      for (let index = 0; outputs && index < outputs.length; index++) {
        const output = outputs.get(index);
        if (shownWidget(output) === model.get("_id")) outputs.set(index, output.toJSON());
      }
    }
  }, AFTER_ITS_LAST_LOOK_MS);
  return () => clearTimeout(timer);
}
