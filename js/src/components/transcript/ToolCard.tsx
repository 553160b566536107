import { Ban, Check, CircleDashed, TriangleAlert, X } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { Action } from "../../markdown/Action";
import { Code } from "../../markdown/Code";
import { Runnable } from "../../markdown/CodeBlock";
import { Markdown } from "../../markdown/Markdown";
import { Picture } from "../../markdown/Picture";
import { useChat } from "../../state/chat";
import type { Approval, ToolCall } from "../../wire";
import { Decide } from "../Decide";
import { ChartView } from "./ChartView";
import { DiffView } from "./DiffView";
import { Fold } from "./Fold";
import { byWords } from "./facts";
import { KernelHtml } from "./KernelHtml";
import { LeftOut } from "./LeftOut";
import { plainOutput, revealHidden } from "./terminal";
import "./tools.css";

type Output = ToolCall["output"][number];

const STATUSES = {
  pending: [CircleDashed, "Pending"],
  in_progress: [CircleDashed, "Running"],
  completed: [Check, "Done"],
  failed: [X, "Failed"],
  cancelled: [Ban, "Cancelled"],
  rejected: [Ban, "Not run"],
} as const;

/** A call that stands `alone` is code that a person ran from a reply, to see what it gives. */
export function ToolCard({ call, message, alone }: { call: ToolCall; message: string; alone: boolean }) {
  const chat = useChat();
  const { approval, cell_change, input, output, paths } = call;
  if (approval?.state === "pending") return <Asking key={approval.id} call={call} approval={approval} />;
  const status = approval?.state === "rejected" ? "rejected" : call.status;
  const [Icon, word] = STATUSES[status];
  const notes = [
    call.note,
    approval && outcome(approval, byWords(chat, approval.by)),
    cell_change?.undone && "Undone",
  ].filter(Boolean);
  const summary = (
    <>
      <Icon size={13} class={`status ${status}`} role="img" aria-label={word} />
      <span class="tool-title">
        <Title text={call.title} />
        {notes.map((note) => ` · ${note}`)}
      </span>
    </>
  );
  const worthSeeing = output.some(({ type }) => type !== "text") && status !== "rejected" && status !== "cancelled";
  return (
    <div class="step tool">
      {input || output.length || paths.length || call.left_out ? (
        <Fold summary={summary} open={alone || worthSeeing} text={() => [input, ...output.map(wordsOf)].join("\n")}>
          <div class="card tool-body">
            <Details call={call} inputClass="wrapped bounded" />
            {approval && <Caution call={call} />}
          </div>
        </Fold>
      ) : (
        <div class="fold dim">{summary}</div>
      )}
      {cell_change &&
        !cell_change.undone &&
        !cell_change.too_large &&
        chat.state.edits_cells.value &&
        chat.usable.value && (
          <Action run={() => chat.act("undo_cell_change", { message, tool_call: call.id })}>Undo step</Action>
        )}
      {!approval && <Caution call={call} />}
    </div>
  );
}

/** What the step may do that Undo cannot take back. */
function Caution({ call: { caution } }: { call: ToolCall }) {
  if (!caution) return null;
  return (
    <p class="caution">
      <TriangleAlert size={13} role="img" aria-label="Caution:" />
      {revealHidden(caution)}
    </p>
  );
}

function wordsOf(output: Output): string {
  return output.type === "diff" ? output.new : output.type === "image" ? "" : output.text;
}

/** Agents put backticks around commands and names. */
function Title({ text }: { text: string }) {
  const pieces = revealHidden(text).split(/`([^`]+)`/);
  return <bdi>{pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</bdi>;
}

function outcome({ state, choices, chosen, reason }: Approval, by: string): string {
  if (state === "cancelled") return reason || "Not answered";
  const lasting = choices.find(({ id }) => id === chosen)?.kind.endsWith("always");
  const word = state === "allowed" ? "allowed" : "rejected";
  const verdict = lasting ? `Always ${word}` : word.replace(/./, (letter) => letter.toUpperCase());
  return `${verdict}${by}${reason ? `. ${reason}` : ""}`;
}

function Details({ call, inputClass }: { call: ToolCall; inputClass: string }) {
  const { input, language, output, paths } = call;
  const diffs = output.filter((part) => part.type === "diff");
  const elsewhere = paths.filter((path) => !diffs.some((diff) => diff.path === path) && !input.includes(path));
  const given = input && <Code text={revealHidden(input)} language={language} class={inputClass} />;
  const others = Object.entries(call.arguments);
  // An edit's arguments only repeat its diff.
  const repeated = diffs.length > 0 && language === "json";
  return (
    <>
      {elsewhere.length > 0 && <div class="tool-paths dim plain">{revealHidden(elsewhere.join("\n"))}</div>}
      {!repeated && given}
      {others.length > 0 && (
        <dl class="pairs tool-paths">
          {others.flatMap(([name, value]) => [
            <dt key={`name ${name}`}>{revealHidden(name)}</dt>,
            <dd key={`value ${name}`}>{revealHidden(value)}</dd>,
          ])}
        </dl>
      )}
      {output.map((part, index) => (
        <OutputView key={index} output={part} before={output[index - 1]} after={output[index + 1]} />
      ))}
      {call.left_out && <LeftOut what="The result" />}
      {repeated && (
        <div class="tool-arguments">
          <Fold summary="Arguments" text={() => input}>
            {given}
          </Fold>
        </div>
      )}
    </>
  );
}

function OutputView({ output, before, after }: { output: Output; before?: Output; after?: Output }) {
  switch (output.type) {
    case "diff":
      return <DiffView path={output.path} before={output.old} after={output.new} />;
    case "image":
      if (before?.type === "html" && before.chart?.pictured) return null;
      return (
        <div class="tool-picture">
          <Picture image={output} label="Output of the tool" />
        </div>
      );
    case "html":
      if (output.chart) {
        const picture = output.chart.pictured && after?.type === "image" ? after : undefined;
        return <ChartView chart={output.chart} text={output.text} picture={picture} />;
      }
      if (output.markdown) {
        return (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
          <div class="kernel-markdown" tabIndex={0}>
            <Runnable.Provider value={false}>
              <Markdown text={output.markdown} streaming={false} />
            </Runnable.Provider>
          </div>
        );
      }
      return <KernelHtml html={output.html} text={output.text} />;
    default:
      return <Printed text={output.text} />;
  }
}

function Printed({ text }: { text: string }) {
  return <Code text={useMemo(() => plainOutput(text), [text])} class="bounded printed" />;
}

function Asking({ call, approval }: { call: ToolCall; approval: Approval }) {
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
