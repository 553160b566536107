import { useChat } from "../../state/chat";
import type { AnswerTrust, TrustRequest } from "../../wire";
import { Decide } from "../Decide";
import { FolderFiles } from "./FolderFiles";
import { Frame } from "./Frame";

const BINDINGS = {
  endpoint: "They choose where your messages go, so nothing is sent until you trust them.",
  unavoidable: "It has no way to leave them out, so it starts only if you trust them.",
};

/** One at a time, so that the transcript keeps its room. */
export function TrustCard() {
  const [request] = useChat().state.trust_requests.value;
  return request ? <Asking key={request.id} request={request} /> : null;
}

function Asking({ request: { id, persona, folder, files, binding } }: { request: TrustRequest }) {
  const chat = useChat();
  const answer = (answer: AnswerTrust["answer"]) => chat.act("answer_trust", { request: id, answer });
  return (
    <Frame persona={persona} title="Trust this folder?" aside={null}>
      <p class="setup-words">
        <bdi>{folder}</bdi> has settings that {persona} would act on without asking. {binding && BINDINGS[binding]}
      </p>
      <FolderFiles files={files} />
      <div class="setup-line">
        <Decide class="button primary" onClick={() => answer("trust")}>
          Trust
        </Decide>
        <Decide onClick={() => answer(binding ? "cancel" : "without")}>
          {binding ? "Cancel" : "Continue without"}
        </Decide>
        <span class="setup-words">Kept on this machine until these files change.</span>
      </div>
    </Frame>
  );
}
