import "./base.css";
import { App } from "./components/shell/App";
import { Attention } from "./components/shell/attention";
import type { Model } from "./hosts/model";
import { redrawIfGivenUp } from "./hosts/redrawing";
import { mount } from "./mount";
import { Chat } from "./state/chat";
import { View } from "./state/view";

export default () => {
  let chat: Chat;
  let attention: Attention;
  let needsNoRedraw: () => void;
  return {
    // anywidget gives up on a model that takes two seconds, so this never waits for the kernel.
    initialize({ model }: { model: Model }) {
      chat = new Chat(model);
      attention = new Attention(chat);
      needsNoRedraw = redrawIfGivenUp(model);
      const stopChoosing = chat.dockChoice.start();
      return () => {
        needsNoRedraw();
        stopChoosing();
        attention.close();
        chat.close();
      };
    },
    render({ el }: { el: HTMLElement }) {
      needsNoRedraw();
      // In an HBox it would have no width of its own. Not by `width`, which the widget's layout clears.
      Object.assign(el.style, { inlineSize: "100%", minInlineSize: 0 });
      const view = new View(chat, el);
      view.host.className = "notebook-chat";
      return mount(view.host, chat, view, <App attention={attention} />);
    },
  };
};
