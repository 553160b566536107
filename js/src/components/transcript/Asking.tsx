import { ChevronDown, Ellipsis } from "lucide-preact";
import { useState } from "preact/hooks";
import { beingAnswered, keepTyped, type Typed, typedIn } from "../../state/answers";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Approval, Choice, ToolCall } from "../../wire";
import { Decide } from "../Decide";
import { land, useCard } from "../focus";
import { Menu } from "../Menu";
import { CellLink } from "../notebook/CellLink";
import { Caution, Details, Title } from "./ToolDetails";
import { CodeField, codeOf, Field } from "./Typing";

export function Asking({ call, approval }: { call: ToolCall; approval: Approval }) {
  const chat = useChat();
  const view = useView();
  const card = useCard<HTMLFieldSetElement>();
  const [sent, setSent] = useState(false);
  const { id, choices, question, again } = approval;
  const typed = typedIn(chat, id).value;
  const { code, reason } = typed ?? {};
  const type = (change: Typed) => keepTyped(chat, id, { ...typed, ...change });
  const disabled = sent || !chat.usable.value;

  async function choose(choice?: Choice) {
    if (disabled || !choice) return;
    // A disabled button would drop the focus. A field keeps it, in case what it holds is refused.
    if (card.current && !card.current.querySelector("textarea:focus")) land(card.current);
    view.decided();
    setSent(true);
    const allows = choice.kind.startsWith("allow");
    const said = { code: allows ? (code ?? null) : null, reason: allows ? "" : (reason ?? "") };
    const done = await chat.act("approve", { approval: id, choice: choice.id, excluded: beingAnswered(chat), ...said });
    if (done) keepTyped(chat, id, {});
    setSent(done);
  }

  /** A field that holds typing stays open. */
  function leave(field: "code" | "reason") {
    card.current?.querySelector<HTMLElement>(`.opens-${field}`)?.focus();
    if (field === "code" ? code === codeOf(call) : !reason) type({ [field]: undefined });
  }

  // A lasting choice is in the menu, unless there is no other way to say the same.
  const inMenu = ({ kind }: Choice) =>
    kind.endsWith("always") && choices.some((other) => other.kind === kind.replace("always", "once"));
  const more = choices
    .filter(inMenu)
    .map((choice) => ({ label: choice.label, disabled, onSelect: () => choose(choice) }));
  const [yes, no] = ["allow_once", "reject_once"].map((kind) => choices.find((choice) => choice.kind === kind));
  const hint = choices.find((choice) => choice.hint)?.hint;
  const saysMore = !approval.names_action && call.title.replaceAll("`", "").trim() !== call.input.trim();
  const button = (choice: Choice) => (
    <Decide
      key={choice.id}
      class={choice === yes ? "button primary" : "button"}
      disabled={disabled}
      onClick={() => choose(choice)}
    >
      {choice.label}
    </Decide>
  );
  return (
    <fieldset ref={card} class="card asking" aria-label={question}>
      <div class="asking-head">
        <span class="grow">
          <b dir="auto">{question}</b>{" "}
          <span class="dim">
            {saysMore && <Title text={call.title} />}
            {call.cell_id && <CellLink id={call.cell_id} />}
            {call.note && ` · ${call.note}`}
          </span>
        </span>
        {approval.editable && (
          <button
            type="button"
            class="action opens-code"
            disabled={sent}
            onClick={({ detail }) => detail < 2 && type({ code: code === undefined ? codeOf(call) : undefined })}
          >
            {code === undefined ? "Edit" : "Discard edit"}
          </button>
        )}
      </div>
      <div class="tool-body">
        {code === undefined ? (
          <>
            <Details call={call} inputClass="wrapped" />
            <Caution call={{ ...call, caution: `${again} ${call.caution}`.trim() }} />
          </>
        ) : (
          <CodeField
            call={call}
            text={code}
            locked={sent}
            onInput={(code) => type({ code })}
            onSubmit={() => choose(yes)}
            onEscape={() => leave("code")}
          />
        )}
      </div>
      <div class="choices">
        {choices.map((choice) =>
          choice === no ? (
            <span key={choice.id} class="split">
              {button(choice)}
              <button
                type="button"
                class="button opens-reason"
                title="Give a reason"
                aria-label="Give a reason"
                aria-expanded={reason !== undefined}
                disabled={disabled}
                onClick={() => (reason === undefined ? type({ reason: "" }) : leave("reason"))}
              >
                <ChevronDown size={12} />
              </button>
            </span>
          ) : (
            !inMenu(choice) && button(choice)
          ),
        )}
        {more.length > 0 && <Menu label="More choices" trigger={<Ellipsis />} items={more} />}
      </div>
      {reason === undefined ? (
        hint && <p class="dim">{hint}</p>
      ) : (
        <p class="dim">
          <Field
            label="Why not, or what to do instead"
            text={reason}
            locked={sent}
            onInput={(reason) => type({ reason })}
            onSubmit={() => choose(no)}
            onEscape={() => leave("reason")}
          />
          Enter rejects.{" "}
          {approval.takes_reason ? "The agent reads this at once." : "This goes as your message when the turn ends."}{" "}
          {hint}
        </p>
      )}
    </fieldset>
  );
}
