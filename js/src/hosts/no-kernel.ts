/** A widget can be drawn where nothing will ever answer it. */

import type { Model } from "./model";

const OTHER_HOST =
  "This chat needs an IPython kernel, and there is none here. Open it in JupyterLab, Notebook 7, VS Code or Colab. " +
  "From Python, chat.ask() still works.";
const SAVED_STATE = "No kernel is behind this chat. Run its cell to resume it.";

/** As in marimo. */
export function otherHost(model: Model): string | null {
  return model.get("_has_kernel") === false ? OTHER_HOST : null;
}

/** It was made from the state that nbconvert or papermill saved, in a notebook or an exported page. */
export async function savedState(model: Model): Promise<string | null> {
  try {
    const real = await model.widget_manager?.get_model?.(model.get("_id"));
    return real && !real.comm && real.comm_live === false ? SAVED_STATE : null;
  } catch {
    return null; // this host cannot tell
  }
}
