import { KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { SetupNeeds, SignInMethod } from "../../wire";
import { Entry } from "./Entry";

interface Props {
  persona: string;
  needs: SetupNeeds;
  attempt(work: Promise<unknown>): void;
}

export function Methods({ persona, needs: { methods, hosted_model }, attempt }: Props) {
  const chat = useChat();
  const [keyed, setKeyed] = useState<SignInMethod | null>(null);
  const signIn = ({ id }: SignInMethod, key = "") => attempt(chat.act("sign_in", { persona, method: id, key }));
  if (!methods.length) {
    return <p class="setup-words">It offers no way to sign in from here. Use its own login, then check again.</p>;
  }
  return (
    <>
      {hosted_model && (
        <p class="setup-words setup-warning">
          Without sign-in, {persona} would send your messages to <b>{hosted_model}</b>, a free model that its makers
          host. Nothing has been sent.
        </p>
      )}
      <div class="setup-line">
        {methods.map((method, index) => (
          <button
            key={method.id}
            type="button"
            class={index || keyed ? "button" : "button primary"}
            title={method.takes_key ? undefined : method.description}
            aria-expanded={method.takes_key ? keyed?.id === method.id : undefined}
            onClick={() => (method.takes_key ? setKeyed(keyed?.id === method.id ? null : method) : signIn(method))}
          >
            {method.takes_key && <KeyRound />}
            {method.label}
          </button>
        ))}
        {hosted_model && (
          <button type="button" class="button" onClick={() => chat.act("use_hosted_model", { persona })}>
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
