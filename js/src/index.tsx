import { render } from "preact";
import "./base.css";
import { App } from "./components/shell/App";
import type { Model } from "./hosts/model";
import { Chat, ChatContext } from "./state/chat";

export default () => {
  let chat: Chat;
  return {
    // anywidget gives up on a model that takes two seconds, so this never waits for the kernel.
    initialize({ model }: { model: Model }) {
      chat = new Chat(model);
      return () => chat.close();
    },
    render({ el }: { el: HTMLElement }) {
      const host = el.appendChild(document.createElement("div"));
      host.className = "notebook-chat";
      const root = host.attachShadow({ mode: "open" });
      const styles = new CSSStyleSheet();
      styles.replaceSync(STYLES);
      root.adoptedStyleSheets = [styles];
      render(
        <ChatContext.Provider value={chat}>
          <App />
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
