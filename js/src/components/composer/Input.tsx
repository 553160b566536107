import { useComputed, useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { composing } from "../../hosts/keys";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { Listbox } from "../Listbox";
import { Popup } from "../Popup";
import { Completion } from "./completion";
import { attachFiles } from "./files";
import { Recall } from "./recall";

const LIST = "completions";
const HINTS_FROM_WIDTH = 460;

/** Renders once. Its attributes are signals, and the text is the element's own. */
export function Input() {
  const chat = useChat();
  const { draft } = useView();
  const { address } = draft;
  const input = useRef<HTMLTextAreaElement>(null);
  const [completion, recall] = useMemo(() => [new Completion(chat, draft), new Recall(chat, draft)] as const, []);
  const roomy = useSignal(true);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([box]) => (roomy.value = (box?.contentRect.width ?? 0) >= HINTS_FROM_WIDTH));
    observer.observe(input.current as HTMLElement);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const element = input.current as HTMLTextAreaElement;
    draft.input = element;
    if (CSS.supports("field-sizing", "content")) return;
    return draft.text.subscribe((text) => {
      element.style.height = "";
      if (text) element.style.height = `${element.scrollHeight}px`;
    });
  }, []);

  const placeholder = useComputed(() => {
    const to = address.to.value.join(", ");
    if (chat.waiting.value) return `Alt+↑ to answer ${chat.waiting.value}${roomy.value ? ", or type a message" : ""}`;
    if (!to) return chat.state.mention_only.value ? "Message people, or @ a persona" : "Type @ to ask a persona";
    const references = chat.state.kernel.value === "off" ? "files" : "variables";
    return `Message ${to}${roomy.value ? `. @ for personas, / for commands, # for ${references}` : ""}`;
  });

  function onKeyDown(event: KeyboardEvent) {
    if (composing(event)) return;
    if (completion.press(event) || recall.press(event, input.current as HTMLTextAreaElement)) {
      event.preventDefault();
    } else if (event.key === "Enter" && !event.shiftKey) {
      void (event.ctrlKey || event.metaKey ? draft.steer() : draft.send());
      event.preventDefault();
    }
  }

  function onPaste(event: ClipboardEvent) {
    const { files = [], types = [] } = event.clipboardData ?? {};
    // Spreadsheets put a picture of the cells beside their text.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attachFiles(chat, draft, files);
  }

  return (
    <>
      <textarea
        ref={input}
        class="composer-input"
        rows={1}
        dir="auto"
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={useComputed(() => (completion.open.value ? LIST : undefined))}
        aria-activedescendant={useComputed(() =>
          completion.open.value && completion.current.value >= 0 ? `${LIST}-${completion.current.value}` : undefined,
        )}
        placeholder={placeholder}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        onClick={completion.close}
        onBlur={completion.close}
        onInput={({ currentTarget }) => {
          draft.typed(currentTarget.value);
          completion.update(currentTarget);
        }}
      />
      <Suggestions completion={completion} />
    </>
  );
}

function Suggestions({ completion }: { completion: Completion }) {
  const composer = useView().draft.input?.closest<HTMLElement>(".composer");
  if (!completion.open.value || !composer) return null;
  return (
    <Popup anchor={composer} class="listing suggestions" onClose={completion.close}>
      <Listbox
        id={LIST}
        label="Suggestions"
        choices={completion.suggestions.value}
        current={completion.current.value}
        onPoint={(index) => (completion.pointed.value = index)}
        onChoose={completion.accept}
      />
    </Popup>
  );
}
