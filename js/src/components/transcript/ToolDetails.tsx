import { TriangleAlert } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { Code } from "../../markdown/Code";
import { Runnable } from "../../markdown/CodeBlock";
import { Markdown } from "../../markdown/Markdown";
import { Picture } from "../../markdown/Picture";
import type { ToolCall } from "../../wire";
import { ChartView } from "./ChartView";
import { DiffView } from "./DiffView";
import { Fold } from "./Fold";
import { followEnd } from "./follow";
import { KernelHtml } from "./KernelHtml";
import { LeftOut } from "./LeftOut";
import { isAsking, isPrinting } from "./nesting";
import { plainOutput, revealHidden } from "./terminal";

type Output = ToolCall["output"][number];

/** What the step may do that Undo cannot take back. */
export function Caution({ call: { caution } }: { call: ToolCall }) {
  if (!caution) return null;
  return (
    <p class="caution">
      <TriangleAlert size={13} role="img" aria-label="Caution:" />
      {revealHidden(caution)}
    </p>
  );
}

/** Agents put backticks around commands and names. */
export function Title({ text }: { text: string }) {
  const pieces = revealHidden(text).split(/`([^`]+)`/);
  return <bdi>{pieces.map((piece, index) => (index % 2 ? <code key={index}>{piece}</code> : piece))}</bdi>;
}

export function Details({ call, inputClass }: { call: ToolCall; inputClass: string }) {
  const { input, language, output, paths } = call;
  const diffs = output.filter((part) => part.type === "diff");
  const elsewhere = paths.filter((path) => !diffs.some((diff) => diff.path === path) && !input.includes(path));
  const given = input && <Code text={revealHidden(input)} language={language} class={inputClass} />;
  const others = Object.entries(call.arguments);
  // An edit's arguments only repeat its diff, and a subagent's matter less than what it says.
  const repeated = (diffs.length > 0 || (call.subagent && output.length > 0 && !isAsking(call))) && language === "json";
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
      {output.map((part, index) =>
        part.type !== "text" ? (
          <OutputView key={index} output={part} before={output[index - 1]} after={output[index + 1]} />
        ) : call.subagent ? (
          <Prose key={index} text={part.text} />
        ) : (
          <Printed key={index} text={part.text} live={isPrinting(call)} />
        ),
      )}
      {call.exit_code === 0 && <div class="tool-paths dim">Exit code 0</div>}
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

function OutputView({
  output,
  before,
  after,
}: {
  output: Exclude<Output, { type: "text" }>;
  before?: Output;
  after?: Output;
}) {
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
      if (output.markdown) return <Prose text={output.markdown} />;
      return <KernelHtml html={output.html} text={output.text} />;
  }
}

function Prose({ text }: { text: string }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <div class="kernel-markdown" tabIndex={0}>
      <Runnable.Provider value={false}>
        <Markdown text={text} streaming={false} />
      </Runnable.Provider>
    </div>
  );
}

/** What has been `live` keeps its end in sight, unless the reader has scrolled away from that. */
function Printed({ text, live }: { text: string; live: boolean }) {
  const frame = useRef<HTMLDivElement>(null);
  const wasLive = useRef(live);
  wasLive.current ||= live;
  useLayoutEffect(
    () => (wasLive.current ? followEnd(frame.current?.firstElementChild as HTMLElement) : undefined),
    [wasLive.current],
  );
  return (
    <div ref={frame}>
      <Code text={useMemo(() => plainOutput(text), [text])} class="bounded printed" />
    </div>
  );
}
