import { useComputed } from "@preact/signals";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { charged, duration } from "../../format";
import { Action, Copy } from "../../markdown/Action";
import { useChat } from "../../state/chat";
import { type Entry, textOf } from "../../state/transcript";
import { UnderCell } from "../../state/under-cell";
import { useView } from "../../state/view";
import { Avatar } from "../Avatar";
import { confirmGoingBack } from "../changes/GoingBack";
import { Menu } from "../Menu";
import { costWords, splitWords, stopWords, tokenWords } from "./facts";

function Fact({ words, detail }: { words: string; detail?: string | null }) {
  if (!detail) return <span>{words}</span>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: focus shows the detail
    <span class="explained" tabIndex={0} aria-description={detail} data-detail={detail}>
      {words}
    </span>
  );
}

export function Footer({ entry }: { entry: Entry }) {
  const chat = useChat();
  const view = useView();
  const heading = entry.heading.value;
  const { model, model_name, effort, token_split, charge, seconds, failure, reply_to } = heading;
  const facts: [string | null, (string | null)?][] = [
    [model_name ?? model, model_name && model?.toLowerCase() !== model_name.toLowerCase() ? model : null],
    [effort],
    [tokenWords(heading), token_split && splitWords(token_split)],
    costWords(heading),
    [charge && charged(charge)],
    [seconds === null || (failure && !entry.parts.value.length) ? null : duration(seconds)],
  ];
  const stop = stopWords(heading);
  // Under a `%%chat` cell, running that again is what asks again.
  const canAsk = !useContext(UnderCell) && reply_to !== null && !heading.replaced && chat.usable.value;
  const retry = async () =>
    (await confirmGoingBack(chat, view, entry.id, "retry")) && chat.act("retry", { message: entry.id, to: null });
  return (
    <footer class="reply-footer dim">
      <span class="facts">
        {stop && <span class="stopped">{stop}</span>}
        {facts
          .flatMap(([words, detail]) => (words ? [{ words, detail }] : []))
          .map((fact, index) => [(index || stop) && " · ", <Fact key={index} {...fact} />].filter(Boolean))}
      </span>
      <span class={`actions${failure ? " offered" : ""}`}>
        {entry.parts.value.some((part) => part.peek().type === "text") && (
          <Copy text={() => textOf(entry)} label="Copy reply" />
        )}
        {canAsk && <Action run={retry}>Retry</Action>}
        {canAsk && <AskAnother message={entry.id} author={heading.author} />}
      </span>
    </footer>
  );
}

function AskAnother({ message, author }: { message: string; author: string }) {
  const chat = useChat();
  const roster = useComputed(() => chat.state.personas.value.map(({ name }) => name).join("\n")).value.split("\n");
  const ready = chat.state.offers.value.filter(({ state }) => state === "ready").map(({ name }) => name);
  const others = [...new Set([...roster, ...ready])].filter((name) => name && name !== author);
  if (!others.length) return null;
  const items = others.map((to) => ({
    label: to,
    icon: <Avatar name={to} />,
    onSelect: () => chat.act("retry", { message, to }),
  }));
  return <Menu label="Ask another persona" class="action" trigger="Ask another" items={items} />;
}

export function LiveFooter({ entry }: { entry: Entry }) {
  const chat = useChat();
  const { author, created } = entry.heading.value;
  const { status, waits_for_budget } = chat.state.personas.value.find(({ name }) => name === author) ?? {};
  const waiting = status === "needs_you";
  const since = useMemo(() => (waiting ? Date.now() : (entry.arrived ?? created * 1000)), [waiting]);
  const doing =
    status === "starting" ? "Starting" : waits_for_budget ? "Waiting its turn, to keep to the budget" : "Working";
  const words = waiting ? "Waiting for you" : doing;
  return (
    <footer class="reply-footer dim">
      <span class="facts">
        {words}
        <Elapsed since={since} />
      </span>
      <span class="actions offered">
        <Action run={() => chat.act("stop", { persona: author })} label={`Stop ${author}`}>
          Stop
        </Action>
      </span>
    </footer>
  );
}

function Elapsed({ since }: { since: number }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  const seconds = (now - since) / 1000;
  return <>{seconds >= 0.95 && ` · ${duration(seconds)}`}</>;
}
