/** The bundle's entry. It serves a chat's own widget, and the one under a running `%%chat` cell. */

import type { Model } from "./hosts/model";
import chatWidget from "./index";
import { repliesWidget } from "./replies";

export default () => {
  let widget: ReturnType<typeof chatWidget>;
  return {
    initialize(context: { model: Model }) {
      widget = context.model.get("_question") ? repliesWidget() : chatWidget();
      return widget.initialize(context);
    },
    render: (context: { el: HTMLElement }) => widget.render(context),
  };
};
