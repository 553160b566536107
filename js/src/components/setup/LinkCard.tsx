import { ExternalLink } from "lucide-preact";
import { useChat } from "../../state/chat";
import type { LinkRequest } from "../../wire";
import { Decide } from "../Decide";
import { revealHidden } from "../transcript/terminal";
import { Frame } from "./Frame";

/** One at a time, and those that wait for an answer first. */
export function LinkCard() {
  const chat = useChat();
  const all = chat.state.link_requests.value;
  const request = all.find(({ opened }) => !opened) ?? all[0];
  return request && chat.usable.value ? <Asking key={request.id} request={request} /> : null;
}

function Asking({ request: { id, persona, message, url, host, opened } }: { request: LinkRequest }) {
  const chat = useChat();
  const answer = (opened: boolean) => chat.act("answer_link", { link: id, opened });
  function open() {
    window.open(url, "_blank", "noopener,noreferrer");
    void answer(true);
  }
  return (
    <Frame
      persona={persona}
      title={opened ? "Waiting for the sign-in…" : `${persona} asks you to sign in`}
      aside={null}
    >
      <p class="setup-words plain link-words" dir="auto">
        {revealHidden(message)}
      </p>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre class="setup-screen link-words" tabIndex={0}>
        {url}
      </pre>
      <div class="setup-line">
        <Decide class={opened ? "button link-opener" : "button primary link-opener"} onClick={open}>
          Open {host}
          <ExternalLink />
        </Decide>
        <Decide onClick={() => answer(false)}>{opened ? "Dismiss" : "Decline"}</Decide>
      </div>
    </Frame>
  );
}
