import { createContext } from "preact";
import { useContext, useMemo, useRef } from "preact/hooks";
import { useChat } from "../state/chat";
import { UnderCell } from "../state/under-cell";
import { Action, Copy } from "./Action";
import { Code } from "./Code";

const PYTHON = /^(i?python3?|py)$/i;

/** Code within an output is data, which nobody has offered to be run. */
export const Runnable = createContext(true);

function Actions({ language, code }: { language: string; code(): string }) {
  const chat = useChat();
  const usable = useContext(Runnable) && PYTHON.test(language) && chat.usable.value;
  const under = useContext(UnderCell);
  const use = (run: boolean) => () => chat.act("use_code", { code: code(), run, under: under?.cell ?? null });
  const editable = usable && chat.state.edits_cells.value;
  return (
    <div class="code-bar dim">
      <span class="grow">{language}</span>
      <Copy text={code} label="Copy code" />
      {editable && (
        <Action run={use(false)} done="Inserted">
          Insert below
        </Action>
      )}
      {/* With no cell to run in, the output goes to the chat, which a `%%chat` cell is far from. */}
      {(editable || (usable && !under)) && <Action run={use(true)}>Run</Action>}
    </div>
  );
}

export function CodeBlock({ pieces, language }: { pieces: string[]; language: string }) {
  const latest = useRef(pieces);
  latest.current = pieces;
  const actions = useMemo(() => <Actions language={language} code={() => latest.current.join("")} />, [language]);
  return (
    <div class="card code-block">
      {actions}
      <Code text={pieces.length > 1 ? pieces : pieces.join("")} language={language} />
    </div>
  );
}
