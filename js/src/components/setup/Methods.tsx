import type { Signal } from "@preact/signals";
import { KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { SetupNeeds, SignInMethod } from "../../wire";
import { Entry } from "./Entry";

interface Props {
  persona: string;
  needs: SetupNeeds;
  asking: Signal<SignInMethod | null>;
  attempt(work: Promise<unknown>): void;
}

export function Methods({ persona, needs: { methods, hosted_model, other_models }, asking, attempt }: Props) {
  const chat = useChat();
  const keyed = asking.value;
  const [model, setModel] = useState("");
  const signIn = ({ id }: SignInMethod, key = "") => attempt(chat.act("sign_in", { persona, method: id, key }));
  const choose = (model: string) => chat.act("choose_model", { persona, model });
  if (!methods.length) {
    return <p class="setup-words">It offers no way to sign in from here. Use its own login, then check again.</p>;
  }
  return (
    <>
      {hosted_model && (
        <p class="setup-words setup-warning">
          Unless you {other_models.length ? "choose a model" : "sign in"}, {persona} would send your messages to{" "}
          <b>{hosted_model}</b>, a free model that its makers host. Nothing has been sent.
        </p>
      )}
      <div class="setup-line">
        {other_models.length > 0 && (
          <select
            class="field setup-field"
            aria-label="Model to use"
            onChange={(event) => setModel(event.currentTarget.value)}
          >
            <option value="">Choose a model…</option>
            {other_models.map(({ value, name }) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        )}
        {model && (
          <button type="button" class="button primary" onClick={() => choose(model)}>
            Use this model
          </button>
        )}
        {methods.map((method, index) => (
          <button
            key={method.id}
            type="button"
            class={index || keyed || other_models.length ? "button" : "button primary"}
            title={method.takes_key ? undefined : method.description}
            aria-expanded={method.takes_key ? keyed?.id === method.id : undefined}
            onClick={() => {
              asking.value = method.takes_key && keyed?.id !== method.id ? method : null;
              if (!method.takes_key) signIn(method);
            }}
          >
            {method.takes_key && <KeyRound />}
            {method.label}
          </button>
        ))}
        {hosted_model && (
          <button type="button" class="button" onClick={() => choose(hosted_model)}>
            Use the free model
          </button>
        )}
      </div>
      {keyed && (
        <>
          <Entry
            key={keyed.id}
            label={keyed.label}
            action="Use key"
            masked
            required
            onEnter={(key) => signIn(keyed, key)}
          >
            {keyed.key_in_kernel && (
              <button type="button" class="button" onClick={() => signIn(keyed)}>
                Use {keyed.key_in_kernel}
              </button>
            )}
          </Entry>
          <p class="setup-words">
            {keyed.description}{" "}
            {keyed.key_page && (
              <a href={keyed.key_page} target="_blank" rel="noopener noreferrer">
                Get a key
              </a>
            )}
          </p>
        </>
      )}
    </>
  );
}
