import { useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { Approval, ToolCall } from "../../wire";
import { Decide } from "../Decide";
import { CellLink } from "../notebook/CellLink";
import { Caution, Details, Title } from "./ToolDetails";

export function Asking({ call, approval }: { call: ToolCall; approval: Approval }) {
  const chat = useChat();
  const [sent, setSent] = useState(false);
  async function choose(choice: string, button: HTMLElement) {
    // The button is about to go, and the notebook would take the keyboard.
    button.closest<HTMLElement>(".log")?.focus({ preventScroll: true });
    setSent(true);
    setSent(await chat.act("approve", { approval: approval.id, choice }));
  }
  const saysMore = !approval.names_action && call.title.replaceAll("`", "").trim() !== call.input.trim();
  return (
    <fieldset class="card asking" aria-label={approval.question}>
      <div class="asking-head">
        <b dir="auto">{approval.question}</b>
        <span class="dim">
          {saysMore && <Title text={call.title} />}
          {call.cell_id && <CellLink id={call.cell_id} />}
          {call.note && ` · ${call.note}`}
        </span>
      </div>
      <div class="tool-body">
        <Details call={call} inputClass="wrapped" />
        <Caution call={call} />
      </div>
      <div class="choices">
        {approval.choices.map(({ id, label, kind }, index) => (
          <Decide
            key={id}
            class={index === 0 && kind === "allow_once" ? "button primary" : "button"}
            disabled={sent || !chat.usable.value}
            onClick={(button) => choose(id, button)}
          >
            {label}
          </Decide>
        ))}
      </div>
    </fieldset>
  );
}
