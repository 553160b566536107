import { useComputed } from "@preact/signals";
import { useState } from "preact/hooks";
import { stash, stashed } from "../../hosts/stash";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import { type Action, Note } from "../Note";
import { Withheld } from "../setup/Withheld";

/** Why the chat cannot do what it was asked. */
export function Trouble() {
  const { connection, state, problem } = useChat();
  const view = useView();
  if (state.closed.value) return <Note level="info">This chat is closed. Run its cell again to continue.</Note>;
  if (connection.lost.value && view.dock.docked.value) {
    return (
      <Note level="warning" actions={[["Show its cell", () => view.showCell()]]}>
        The kernel is gone. Run the chat's cell again to resume it.
      </Note>
    );
  }
  if (connection.lost.value) {
    return <Note level="warning">The kernel is gone. Run this cell again to resume the chat.</Note>;
  }
  return (
    <>
      {connection.stalled.value && (
        <Note level="info">The kernel is busy or not connected. What you do here goes through once it is free.</Note>
      )}
      {problem.value && (
        <Note key={problem.value} level="error" onDismiss={() => (problem.value = null)}>
          {problem.value}
        </Note>
      )}
    </>
  );
}

/** The draft came back, because a #word in it is nearly a variable's name. */
export function NearMisses() {
  const { draft } = useView();
  const misses = useComputed(() => draft.missed()).value;
  if (!misses.length) return null;

  function send(fixed: boolean) {
    void (fixed ? draft.sendFixed() : draft.sendAgain(true));
    draft.focus();
  }

  const actions: Action[] = [
    [`Send with ${misses.map(({ meant }) => `#${meant}`).join(", ")}`, () => send(true)],
    ["Send as it is", () => send(false)],
  ];
  return (
    <Note level="warning" actions={actions} onDismiss={() => (draft.misses.value = [])}>
      Not sent. {misses.map(({ typed, meant }) => `There is no variable ${typed}. Did you mean #${meant}?`).join(" ")}
    </Note>
  );
}

/** An agent that could not start. A failed turn says so in the transcript, and set-up has its own card. */
export function StartFailure() {
  const chat = useChat();
  const { persona } = useView().draft.address;
  const failed = useComputed(() => {
    const { name, status, failure, may_lack_variables } = persona.value ?? {};
    if (!name || status !== "failed" || !(failure?.kind === "error" || failure?.kind === "crash")) return null;
    const reply = chat.transcript.entries.value.findLast(({ heading }) => heading.peek().author === name);
    return { name, ...failure, may_lack_variables, told: reply?.heading.value.failure?.message === failure.message };
  }).value;
  if (!failed) return null;
  return (
    <>
      {!failed.told && (
        <Note level="error" actions={[["Retry", () => chat.act("add_persona", { persona: failed.name })]]}>
          {failed.message}
          {failed.detail && <pre>{failed.detail}</pre>}
        </Note>
      )}
      {failed.may_lack_variables && <Withheld key={failed.name} persona={failed.name} alone />}
    </>
  );
}

/** The persona that this person addresses has left the settings or the code. */
export function MissingPersona() {
  const { state } = useChat();
  const { draft } = useView();
  const persona = draft.address.persona.value;
  if (!persona || persona.defined) return null;
  const seated = state.personas.value.filter(({ defined }) => defined);
  const other = [...seated, ...state.offers.value.filter((offer) => offer.state === "ready")][0]?.name;
  const choose: Action = ["Choose another", () => (draft.choosing.value = true)];
  return (
    <Note level="warning" actions={[other ? [`Continue with ${other}`, () => draft.pick(other)] : choose]}>
      {persona.name} is no longer defined here.
    </Note>
  );
}

/** A key that load_dotenv() left in the kernel can change who pays. */
export function PassedKeys() {
  const chat = useChat();
  const persona = useView().draft.address.persona.value;
  const [seen, setSeen] = useState(() => stashed<string[]>("keys-seen") ?? []);
  const variable = Object.keys(persona?.keys ?? {}).find((name) => persona?.keys[name] && !seen.includes(name));
  if (!persona || !variable) return null;
  return (
    <Note
      level="info"
      actions={[["Withhold it", () => chat.act("pass_key", { persona: persona.name, variable, passed: false })]]}
      onDismiss={() => {
        stash("keys-seen", [...seen, variable]);
        setSeen([...seen, variable]);
      }}
    >
      {variable} is passed to {persona.name}, so its use may be billed to that key.
    </Note>
  );
}
