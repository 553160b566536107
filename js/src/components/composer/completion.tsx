/** Completes `/` commands, `@` personas and `#` references at the caret. */

import { batch, computed, signal } from "@preact/signals";
import { CircleAlert, File, SquareCode, Variable } from "lucide-preact";
import type { Chat } from "../../state/chat";
import type { Draft } from "../../state/draft";
import type { Reference } from "../../wire";
import { type Choice, matching } from "../Listbox";
import { everyone } from "../offers";
import { stepped } from "../Popup";

interface Token {
  sign: string;
  query: string;
  start: number;
}

interface Suggestion extends Choice {
  /** What replaces the token. */
  text: string;
  /** Typing this out in full does as well as accepting it. */
  typed?: string;
  accepted(): void;
}

const TOKEN = /(?<![^\s([,;，。、：（])([@#/])([^\s@#]{0,120})$/;
const ICONS = { variable: Variable, file: File, cell: SquareCode, error: CircleAlert };

export class Completion {
  readonly suggestions = computed(() => this.suggest());
  readonly open = computed(() => this.suggestions.value.length > 0);
  /** In "see #12" the person has hardly asked for a list, so Enter must still send. */
  readonly current = computed(() => this.pointed.value ?? (/^\d+$/.test(this.token.value?.query ?? "") ? -1 : 0));
  readonly pointed = signal<number | null>(null);
  private readonly token = signal<Token | null>(null);
  private readonly references = signal({ query: "", found: [] as Reference[] });
  private fetching = false;

  constructor(
    private readonly chat: Chat,
    private readonly draft: Draft,
  ) {}

  update({ value, selectionStart }: HTMLTextAreaElement): void {
    const token = this.tokenAt(value, selectionStart);
    batch(() => {
      this.token.value = token;
      this.pointed.value = null;
      if (token?.sign !== "#" && this.references.peek().found.length) this.references.value = { query: "", found: [] };
    });
    void this.fetchReferences();
  }

  readonly close = (): void => {
    this.token.value = null;
  };

  /** Returns whether the key was for the list. */
  press({ key, shiftKey }: KeyboardEvent): boolean {
    const token = this.token.peek();
    if (!token) return false;
    const suggestions = this.suggestions.peek();
    const next = suggestions.length ? stepped(key, this.current.peek(), suggestions.length) : undefined;
    const suggestion = suggestions[Math.max(this.current.peek(), key === "Tab" ? 0 : -1)];
    const typedOut = this.pointed.peek() === null && suggestion?.typed?.toLowerCase() === token.query.toLowerCase();
    if (next !== undefined) {
      this.pointed.value = next;
      return true;
    }
    if (suggestion && !shiftKey && (key === "Tab" || (key === "Enter" && !typedOut))) {
      this.accept(suggestion);
      return true;
    }
    if (/^(Escape|Enter|Arrow.*|Home|End)$/.test(key)) this.close();
    return key === "Escape" && suggestions.length > 0;
  }

  readonly accept = (suggestion: Suggestion): void => {
    const [token, input] = [this.token.peek(), this.draft.input];
    if (!token || !input) return;
    const end = token.start + token.query.length + 1;
    input.setSelectionRange(token.start, input.value[end] === " " ? end + 1 : end);
    document.execCommand("insertText", false, `${suggestion.text} `); // unlike setting the value, it can be undone
    suggestion.accepted();
  };

  private tokenAt(text: string, caret: number): Token | null {
    const [whole, sign = "", query = ""] = TOKEN.exec(text.slice(Math.max(0, caret - 130), caret)) ?? [];
    if (!whole) return null;
    const start = caret - whole.length;
    const { address } = this.draft;
    const misplaced = sign === "/" ? /\S/.test(address.unaddressed(text.slice(0, start))) : address.inCode(text, start);
    return misplaced ? null : { sign, query, start };
  }

  /** One request at a time, however fast the typing. */
  private async fetchReferences(): Promise<void> {
    const token = this.token.peek();
    if (token?.sign !== "#" || this.fetching) return;
    this.fetching = true;
    const { query } = token;
    const answer = await this.chat.request("complete_reference", { query }).catch(() => null);
    this.fetching = false;
    this.references.value = { query, found: answer?.references ?? [] };
    if (this.token.peek()?.query !== query) await this.fetchReferences();
  }

  private suggest(): Suggestion[] {
    const token = this.token.value;
    if (!token) return [];
    const { sign, query } = token;
    if (sign === "#") {
      const found = this.references.value.found.map((reference) => this.reference(reference));
      return this.references.value.query === query ? found : matching(found, query);
    }
    const wanted = query.toLowerCase();
    const rank = (name: string) => (name === wanted ? 0 : name.startsWith(wanted) ? 1 : name.includes(wanted) ? 2 : 3);
    return (sign === "@" ? this.personas() : this.commands())
      .filter(({ value }) => rank(value.toLowerCase()) < (sign === "@" ? 2 : 3))
      .sort((a, b) => rank(a.value.toLowerCase()) - rank(b.value.toLowerCase()));
  }

  private personas(): Suggestion[] {
    return everyone(this.chat).map((choice) => ({
      ...choice,
      text: `@${choice.name}`,
      typed: choice.name,
      accepted: () => void this.chat.act("add_persona", { persona: choice.name }),
    }));
  }

  private commands(): Suggestion[] {
    const { address } = this.draft;
    const persona = address.active.value ?? address.chosen.value ?? "";
    return (this.chat.state.controls.value[persona]?.commands ?? []).map(({ name, description, hint }) => ({
      value: name,
      name: `/${name}`,
      description,
      hint,
      group: `${persona}'s commands`,
      text: `/${name}`,
      typed: address.active.value ? name : undefined,
      accepted: () => {
        address.picked.value = true;
      },
    }));
  }

  private reference(reference: Reference): Suggestion {
    const { kind, name, label, summary } = reference;
    const Icon = ICONS[kind];
    return {
      value: `${kind} ${name}`,
      name: label,
      description: summary,
      icon: <Icon />,
      note: kind,
      text: label,
      typed: kind === "variable" ? name : undefined,
      accepted: () => this.draft.attach(label, this.chat.request("attach", { reference })),
    };
  }
}
