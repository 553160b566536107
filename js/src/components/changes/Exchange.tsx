import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { offerFocus } from "../../hosts/keys";
import { useChat } from "../../state/chat";
import type { Entry } from "../../state/transcript";
import { type Answer, type Clash, exchange } from "../../state/undo";
import type { Change } from "../../wire";
import { Decide } from "../Decide";
import { Listed } from "./Names";

interface Asked extends Clash {
  entry: Entry;
  answer(answer: Answer): void;
}

/** Undoes or redoes, one request at a time. `question` is to be shown, and `run` resolves to whether it was done. */
export function useExchange() {
  const chat = useChat();
  const running = useRef(false);
  const [busy, setBusy] = useState(false);
  const [asked, setAsked] = useState<Asked | null>(null);
  const [problem, setProblem] = useState<string | null>(null);

  async function run(entry: Entry, chosen: Change[]): Promise<boolean> {
    if (running.current) return false;
    running.current = true;
    setBusy(true);
    setProblem(null);
    const ask = (clash: Clash) =>
      new Promise<Answer>((answer) => setAsked({ ...clash, entry, answer })).finally(() => setAsked(null));
    try {
      return await exchange(chat, entry.heading.peek(), chosen, ask);
    } catch (error) {
      setProblem((error as Error).message);
      return false;
    } finally {
      running.current = false;
      setBusy(false);
    }
  }

  return { run, busy, problem, question: asked && <Question {...asked} /> };
}

function Question({ entry, changes, redo, rest, answer }: Asked) {
  const box = useRef<HTMLFieldSetElement>(null);
  const ids = new Set(changes.map(({ id }) => id));
  // Another browser may have settled it.
  const open = entry.heading.value.changes.some(({ id, undone }) => ids.has(id) && undone === redo);
  const moot = !useChat().usable.value || !open;
  useEffect(() => void (moot && answer("cancel")), [moot]);
  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    const opener = (element.getRootNode() as ShadowRoot).activeElement as HTMLElement | null;
    offerFocus(element);
    if (element.matches(":focus")) element.scrollIntoView({ block: "nearest" });
    return () => void (element.matches(":focus-within") && opener?.focus({ preventScroll: true }));
  }, []);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Escape") return;
    event.preventDefault();
    answer("cancel");
  }

  return (
    <fieldset ref={box} class="clash" tabIndex={-1} onKeyDown={onKeyDown}>
      <legend>
        <Listed changes={changes} /> {changes.length > 1 ? "have" : "has"} been changed again since.
      </legend>
      <Decide onClick={() => answer("overwrite")}>Replace the later work</Decide>
      {rest && <Decide onClick={() => answer("rest")}>{redo ? "Redo" : "Undo"} only the rest</Decide>}
      <Decide onClick={() => answer("cancel")}>Cancel</Decide>
    </fieldset>
  );
}
