import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { copy } from "../../markdown/Action";
import { useChat } from "../../state/chat";
import { Dialog, useAttempt } from "./Dialog";

export function LogDialog({ persona }: { persona: string }) {
  const chat = useChat();
  const [problem, attempt] = useAttempt();
  const [text, setText] = useState<string | null>(null);
  const log = useRef<HTMLPreElement>(null);
  const read = () => attempt(chat.request("read_log", { persona }), (answer) => setText(answer.text));
  useEffect(() => void read(), []);
  useLayoutEffect(() => log.current?.parentElement?.scrollTo(0, log.current.scrollHeight), [text]);
  return (
    <Dialog title={`${persona}'s log`} problem={problem} wide>
      <pre ref={log}>{text === null ? "Reading…" : text || "Nothing yet: the agent has not started."}</pre>
      <div class="sheet-buttons">
        <button type="button" class="button" onClick={read}>
          Refresh
        </button>
        <button type="button" class="button" onClick={() => copy(text ?? "")}>
          Copy
        </button>
      </div>
    </Dialog>
  );
}
