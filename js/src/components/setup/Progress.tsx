import { ChevronDown, ChevronUp, ExternalLink } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { SetupProgress } from "../../wire";
import { IconButton } from "../IconButton";
import { Entry } from "./Entry";
import { Frame } from "./Frame";

const TITLES = { install: "Installing", sign_in: "Signing in to", start: "Starting" };

export function Progress({ progress }: { progress: SetupProgress }) {
  const chat = useChat();
  const { persona, stage, text, fraction } = progress;
  // It appears under the pointer, in time for the second half of a double click.
  const cancel = (
    <button type="button" class="button" onClick={({ detail }) => detail < 2 && chat.act("cancel_setup", { persona })}>
      Cancel
    </button>
  );
  return (
    <Frame persona={persona} title={`${TITLES[stage]} ${persona}…`} aside={cancel}>
      {stage === "sign_in" && text ? (
        <Login progress={progress} />
      ) : (
        <>
          <progress class="setup-bar" aria-label="Progress" {...(fraction ? { value: fraction } : {})} />
          {text && <p class="setup-words clip">{text}</p>}
        </>
      )}
    </Frame>
  );
}

function Login({ progress: { persona, text, link, code, takes_input, has_menu } }: { progress: SetupProgress }) {
  const chat = useChat();
  const screen = useRef<HTMLPreElement>(null);
  const answer = (key: "enter" | "up" | "down", text = "") => chat.act("answer_sign_in", { persona, text, key });
  useLayoutEffect(() => {
    const shown = screen.current;
    const chosen = shown?.querySelector("mark");
    if (shown) shown.scrollTop = chosen ? chosen.offsetTop - shown.clientHeight / 2 : shown.scrollHeight;
  });
  const site = link.split("/")[2];
  const [before, chosen, ...after] = (link ? text.replaceAll(link, `${site}/…`) : text).split(
    /([●❯].*)(?![\s\S]*[●❯])/,
  );
  return (
    <>
      {link && (
        <div class="setup-line">
          <a class="button primary" href={link} target="_blank" rel="noopener noreferrer">
            Open {site}
            <ExternalLink />
          </a>
          {code ? (
            <span>
              and enter <code class="setup-code">{code}</code>
            </span>
          ) : (
            !takes_input && <span class="dim">This continues by itself once you have signed in there.</span>
          )}
        </div>
      )}
      {(takes_input || !link) && (
        <pre ref={screen} class="setup-screen">
          {before}
          {chosen && <mark>{chosen}</mark>}
          {after}
        </pre>
      )}
      {takes_input && (
        <Entry
          label={has_menu ? "Choose with ↑ ↓ and Enter" : "Paste what it asks for"}
          action="Enter"
          masked={!has_menu}
          onEnter={(typed) => answer("enter", typed)}
          onArrow={answer}
        >
          {has_menu && <IconButton icon={ChevronUp} label="Previous choice" onClick={() => answer("up")} />}
          {has_menu && <IconButton icon={ChevronDown} label="Next choice" onClick={() => answer("down")} />}
        </Entry>
      )}
    </>
  );
}
