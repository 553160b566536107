import { type Signal, useComputed } from "@preact/signals";
import { FoldVertical } from "lucide-preact";
import { duration } from "../../format";
import { Pictures } from "../../markdown/FileLink";
import { Markdown } from "../../markdown/Markdown";
import { Picture } from "../../markdown/Picture";
import { useChat } from "../../state/chat";
import type { Entry, Part } from "../../state/transcript";
import type { Notice, Thinking } from "../../wire";
import { LEVEL_ICONS } from "../Note";
import { Fold } from "./Fold";
import { MessageView } from "./MessageView";
import { QuestionForm } from "./QuestionForm";
import { type Steps, ToolCard } from "./ToolCard";
import { Unsent } from "./Typing";

const LONG_DETAIL = 300;

interface Props {
  part: Signal<Part>;
  entry: Entry;
  /** Marks the part that text is still being added to. */
  live: boolean;
  steps?: Steps;
}

export function PartView({ part: { value: part }, entry, live, steps }: Props) {
  switch (part.type) {
    case "text":
      return (
        <Pictures.Provider value={part.pictures}>
          <Markdown text={part.text} streaming={live} />
        </Pictures.Provider>
      );
    case "thinking":
      return <Thought thought={part} live={live && part.seconds === null} />;
    case "image":
      return <Picture image={part} />;
    case "notice":
      return part.steered_by ? <Steer notice={part} message={part.steered_by} /> : <NoticeView notice={part} />;
    case "tool": {
      const card = <ToolCard call={part} entry={entry} steps={steps} />;
      if (!part.approval) return card;
      return (
        <>
          {card}
          <Unsent call={part} approval={part.approval} />
        </>
      );
    }
    case "question":
      return <QuestionForm question={part} />;
    default:
      return null;
  }
}

function Steer({ notice, message }: { notice: Notice; message: string }) {
  const { transcript } = useChat();
  // It comes after its reply, so it may be on a page that is loaded later.
  const loaded = useComputed(() => [...transcript.entries.value, ...(transcript.excerpt.value?.entries ?? [])]);
  const entry = useComputed(() => loaded.value.find(({ id }) => id === message)).value;
  return entry ? <MessageView entry={entry} named={false} /> : <NoticeView notice={notice} />;
}

function Thought({ thought: { text, seconds }, live }: { thought: Thinking; live: boolean }) {
  const summary = live ? "Thinking…" : seconds === null ? "Thought" : `Thought for ${duration(seconds)}`;
  return (
    <div class="step">
      <Fold summary={summary} open={live} text={() => text}>
        <div class="thought">
          <Markdown text={text} streaming={live} />
        </div>
      </Fold>
    </div>
  );
}

function NoticeView({ notice: { level, title, detail, compaction, sent_back } }: { notice: Notice }) {
  const Icon = compaction ? FoldVertical : LEVEL_ICONS[level];
  return (
    <div class={`remark dim ${level}`}>
      <Icon size={13} />
      {detail.length > LONG_DETAIL || (compaction && detail) ? (
        <div class="step">
          <Fold summary={title} text={() => detail}>
            <div class="thought">
              {sent_back ? <div class="plain">{detail}</div> : <Markdown text={detail} streaming={false} />}
            </div>
          </Fold>
        </div>
      ) : (
        <div class="plain" dir="auto">
          <span class="remark-title">{title}</span>
          {detail && `\n${detail}`}
        </div>
      )}
    </div>
  );
}
