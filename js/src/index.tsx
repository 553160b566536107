import { render } from "preact";
import "./base.css";
import { App } from "./components/shell/App";
import { Attention } from "./components/shell/attention";
import { keepKeys } from "./hosts/keys";
import type { Model } from "./hosts/model";
import { Chat, ChatContext } from "./state/chat";
import { View, ViewContext } from "./state/view";
import { shadowIn } from "./styles";

export default () => {
  let chat: Chat;
  let attention: Attention;
  return {
    // anywidget gives up on a model that takes two seconds, so this never waits for the kernel.
    initialize({ model }: { model: Model }) {
      chat = new Chat(model);
      attention = new Attention(chat);
      const stopChoosing = chat.dockChoice.start();
      return () => {
        stopChoosing();
        attention.close();
        chat.close();
      };
    },
    render({ el }: { el: HTMLElement }) {
      // In an HBox it would have no width of its own. Not by `width`, which the widget's layout clears.
      Object.assign(el.style, { inlineSize: "100%", minInlineSize: 0 });
      const view = new View(chat, el);
      const host = el.appendChild(view.host);
      host.className = "notebook-chat";
      keepKeys(host, chat.model);
      const root = shadowIn(host);
      render(
        <ChatContext.Provider value={chat}>
          <ViewContext.Provider value={view}>
            <App attention={attention} />
          </ViewContext.Provider>
        </ChatContext.Provider>,
        root,
      );
      return () => {
        render(null, root);
        host.remove();
      };
    },
  };
};
