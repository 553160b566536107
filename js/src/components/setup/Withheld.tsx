import { Plus } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { useChat } from "../../state/chat";
import { Decide } from "../Decide";
import "./setup.css";

/** After a failure: the kernel's variables that the agent did not get, since it may need one. */
export function Withheld({ persona, alone }: { persona: string; alone?: boolean }) {
  const chat = useChat();
  const [names, setNames] = useState<string[]>([]);
  const list = () =>
    chat.request("list_variables", { persona }).then(
      ({ withheld }) => setNames(withheld),
      () => setNames([]),
    );
  useEffect(() => void list(), []);
  if (!names.length) return null;
  const pass = (variable: string) => chat.act("pass_variable", { persona, variable, passed: true }).then(list);
  return (
    <div class={alone ? "card setup withheld" : "withheld"}>
      <p class="setup-words">These variables were withheld from {persona}. If it needs one, click to pass it:</p>
      <ul aria-label="Withheld variables">
        {names.map((name) => (
          <li key={name}>
            <Decide class="tag" label={`Pass ${name}`} onClick={() => pass(name)}>
              <Plus size={11} />
              {name}
            </Decide>
          </li>
        ))}
      </ul>
    </div>
  );
}
