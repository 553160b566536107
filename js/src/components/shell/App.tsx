import { useChat } from "../../state/chat";
import { Transcript } from "../transcript/Transcript";

export function App() {
  const chat = useChat();
  return (
    <div
      class="chat"
      data-lm-suppress-shortcuts="true"
      style={{ display: "flex", flexDirection: "column", height: chat.model.get("height") }}
    >
      <Transcript empty={<p>No messages</p>} searching={false} onCloseSearch={() => {}} />
      <textarea
        aria-label="Message"
        onKeyDown={(event) => {
          if (event.key !== "Enter") return;
          event.preventDefault();
          const text = event.currentTarget.value;
          event.currentTarget.value = "";
          void chat.act("send", { text, active: chat.state.active.value, picked: false, attachments: [] });
        }}
      />
    </div>
  );
}
