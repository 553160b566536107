/** Draws a part of a chat into the page. */

import { type ComponentChildren, render } from "preact";
import { keepDoubleClicks } from "./hosts/clicks";
import { keepKeys } from "./hosts/keys";
import { type Chat, ChatContext } from "./state/chat";
import { type View, ViewContext } from "./state/view";
import { shadowIn } from "./styles";

/** `host` goes into the view's element. Returns how to take it away. */
export function mount(host: HTMLElement, chat: Chat, view: View, content: ComponentChildren): () => void {
  view.el.appendChild(host);
  keepKeys(host, chat.model);
  const letClicksGo = keepDoubleClicks(host, view.el);
  const root = shadowIn(host);
  render(
    <ChatContext.Provider value={chat}>
      <ViewContext.Provider value={view}>{content}</ViewContext.Provider>
    </ChatContext.Provider>,
    root,
  );
  return () => {
    letClicksGo();
    render(null, root);
    host.remove();
  };
}
