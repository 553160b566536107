import { useEffect, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import type { Variables } from "../../wire";
import { Dialog, useAttempt } from "./Dialog";

export function VariablesDialog({ persona }: { persona: string }) {
  const chat = useChat();
  const [problem, attempt] = useAttempt();
  const [variables, setVariables] = useState<Variables | null>(null);
  const list = () => attempt(chat.request("list_variables", { persona }), setVariables);
  useEffect(() => void list(), []);
  const pass = (variable: string, passed: boolean) =>
    attempt(chat.request("pass_variable", { persona, variable, passed }), list);
  const { needed = [], passed = [], withheld = [] } = variables ?? {};
  return (
    <Dialog title="Environment variables" problem={problem}>
      <p class="dim plain">
        {persona} gets paths, locale, proxies and certificates{needed.length ? `, and ${needed.join(", ")}` : ""}. The
        rest is withheld. What you tick is passed to it in every chat on this machine.
      </p>
      {[...passed, ...withheld].sort().map((name) => (
        <label key={name} class="tick">
          <input
            type="checkbox"
            checked={passed.includes(name)}
            onChange={({ currentTarget }) => pass(name, currentTarget.checked)}
          />
          <code>{name}</code>
        </label>
      ))}
    </Dialog>
  );
}
