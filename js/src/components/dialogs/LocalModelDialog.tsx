import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count, dotted } from "../../format";
import { offerFocus } from "../../hosts/keys";
import { useChat } from "../../state/chat";
import { keep, kept } from "../../state/kept";
import { useView } from "../../state/view";
import type { LocalModel, LocalModels, LocalServer } from "../../wire";
import { Avatar } from "../Avatar";
import { Note } from "../Note";
import { Dialog, useAttempt } from "./Dialog";

const SMALL_CONTEXT = 8192;

/** No port is tried until the person asks: here, or with the button that passes `finding`. */
export function LocalModelDialog({ finding }: { finding?: boolean }) {
  const chat = useChat();
  const view = useView();
  const [problem, attempt] = useAttempt();
  const [address, setAddress] = useState(() => (finding ? "" : (kept<string>("address").peek() ?? "")));
  const [found, setFound] = useState<LocalModels | null>(null);
  const [looking, setLooking] = useState(false);
  const [chosenAgent, setAgent] = useState("");
  const latest = useRef(0);
  const list = useRef<HTMLDivElement>(null);
  const agent = found?.agents.find(({ name }) => name === chosenAgent) ?? found?.agents[0];

  async function find() {
    const turn = ++latest.current;
    setFound(null);
    setLooking(true);
    const asked = chat.request("find_local_models", { address });
    await asked.catch(() => {});
    if (turn !== latest.current) return;
    setLooking(false);
    await attempt(asked, setFound);
  }
  useLayoutEffect(() => void (finding && find()), []);
  useLayoutEffect(() => offerFocus(list.current?.querySelector("button")), [found]);

  const add = (server: LocalServer, { id, name }: LocalModel) =>
    attempt(
      chat.request("add_local_model", { address: server.address, model: id, name, agent: agent?.name ?? "" }),
      (added) => {
        keep(chat, "address", null);
        view.closeDialog();
        setTimeout(() => view.draft.pick(added.name)); // once the dialog has given the focus back
      },
    );

  return (
    <Dialog title="Local model" problem={looking ? null : problem} wide>
      <p class="dim">
        Use a model from Ollama, llama.cpp or LM Studio, with no account. Find looks on the kernel's machine, or at the
        address that you give.
      </p>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void find();
        }}
      >
        <div class="row">
          <input
            class="field grow"
            aria-label="Server address"
            placeholder="Address (optional), as localhost:11434"
            spellcheck={false}
            data-first
            value={address}
            onInput={({ currentTarget }) => {
              setAddress(currentTarget.value);
              keep(chat, "address", currentTarget.value || null);
            }}
          />
          <button type="submit" class={found ? "button" : "button primary"}>
            Find
          </button>
        </div>
      </form>
      {looking && (
        <p class="dim" role="status">
          Looking…
        </p>
      )}
      {found && (
        <label class="row">
          <span class="grow dim">Agent</span>
          <select class="field" value={agent?.name} onChange={({ currentTarget }) => setAgent(currentTarget.value)}>
            {found.agents.map(({ name, title, installed }) => (
              <option key={name} value={name}>
                {installed ? title : `${title} (not installed yet)`}
              </option>
            ))}
          </select>
        </label>
      )}
      {found && (
        <div ref={list} class="sheet-list local-models">
          {found.servers.map((server) => (
            <section key={server.address} aria-label={server.address}>
              <h3>{dotted(server.kind, server.address.replace("http://", ""))}</h3>
              {server.caution && <Note level="warning">{server.caution}</Note>}
              {!server.models.length && <Note level="info">It has no model to chat with. Download or load one.</Note>}
              {server.models.map((model) => (
                <button key={model.id} type="button" class="entry" onClick={() => add(server, model)}>
                  <Avatar name={model.name} />
                  <span class="entry-text">
                    <bdi>{model.name}</bdi>
                    <span class="dim">{facts(model)}</span>
                  </span>
                  <span class="entry-note dim">Add</span>
                </button>
              ))}
            </section>
          ))}
        </div>
      )}
    </Dialog>
  );
}

function facts({ tools, context }: LocalModel): string {
  return dotted(
    tools !== null && (tools ? "Calls tools" : "Cannot call tools, so it only answers"),
    context && `${count(context)}-token context${context < SMALL_CONTEXT ? ", which may be too small" : ""}`,
  );
}
