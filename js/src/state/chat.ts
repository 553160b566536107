/** One chat in one browser: a mirror of the kernel's state. Every view of the widget shares it. */

import { batch, computed, type Signal, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { withTextUnpacked } from "../bytes";
import { dropBackups, listBackup, recallBackup } from "../hosts/backup";
import { cellActions } from "../hosts/cells";
import { listCells } from "../hosts/document";
import { Lacks } from "../hosts/lacks";
import type { Model } from "../hosts/model";
import { otherHost, savedState } from "../hosts/no-kernel";
import { watchOutline } from "../hosts/outline";
import { save } from "../hosts/saving";
import { Connection, type Params } from "../transport";
import type { Commands, Results, SetList, State } from "../wire";
import { DockChoice } from "./dock-choice";
import { forgetTypedIn } from "./kept";
import { Transcript } from "./transcript";

type Signals<T> = { readonly [K in keyof T]: Signal<T[K]> };

const NOTHING_YET: State = {
  conversation: "",
  deleted: [],
  title: "",
  notebook: null,
  anchor: null,
  draft_key: null,
  personas: [],
  controls: {},
  offers: [],
  setup: [],
  link_requests: [],
  trust_requests: [],
  active: null,
  mention_pattern: "(?!)",
  people: [],
  mention_only: false,
  busy: false,
  queue: [],
  under_cell: [],
  spending: { dollars: null, footed: null, estimated: false, partial: false, rows: [] },
  budget: null,
  banners: [],
  save: "off",
  kernel: "off",
  grants: [],
  allowances: {},
  edits_cells: false,
  stale: [],
  loose: {},
  undo_bytes: 0,
  last_error: null,
  closed: false,
  limits: { message_chars: 0, upload_bytes: 0, import_bytes: 0 },
};

/** The chats in this page, without the views under running `%%chat` cells. */
export const openChats = signal<Chat[]>([]);

export class Chat {
  /** One signal for each field. */
  readonly state = Object.fromEntries(
    Object.entries(NOTHING_YET).map(([name, value]) => [name, signal(value)]),
  ) as unknown as Signals<State>;
  readonly transcript = new Transcript();
  /** Counts the batches of changes. */
  readonly batches = signal(0);
  /** The first snapshot has arrived. */
  readonly ready = signal(false);
  /** Why the last command sent with `act` was refused. */
  readonly problem = signal<string | null>(null);
  /** The kernel is there, and the chat is not closed. */
  readonly usable = computed(() => !this.connection.lost.value && !this.state.closed.value);
  /** Its `kernel=` lets a person attach cells and errors. */
  readonly takesValues = computed(() => ["ask", "auto"].includes(this.state.kernel.value));
  /** The name of a persona that waits for an answer. */
  readonly waiting = computed(
    () => this.usable.value && this.state.personas.value.find(({ status }) => status === "needs_you")?.name,
  );
  /** Why no kernel will ever answer, if that is so. */
  readonly noKernel = signal<string | null>(null);
  readonly lacks = new Lacks();
  readonly connection: Connection;
  readonly dockChoice: DockChoice;
  private readonly outline;

  constructor(readonly model: Model) {
    this.dockChoice = new DockChoice(model);
    this.outline = watchOutline(model, (report) => this.request("cells_changed", report));
    this.connection = new Connection(
      model,
      {
        snapshot: ({ state, messages, older }) =>
          batch(() => {
            this.setState(state);
            this.transcript.reset(messages, older);
            this.ready.value = true;
            this.outline.restart();
          }),
        changes: (changes) =>
          batch(() => {
            for (const change of changes) {
              if (change.op === "state") this.setState(change.fields);
              else if (change.op === "list") this.setList(change);
              else this.transcript.apply(change);
            }
            this.batches.value++;
          }),
        sending: this.outline.flush,
        expecting: () =>
          this.state.busy.peek() ||
          this.state.setup.peek().length > 0 ||
          this.state.personas.peek().some(({ status }) => status === "starting"),
      },
      {
        save: async (page) => {
          const data = page.data && (await withTextUnpacked(page.data));
          return this.lacks.unless("writing", save(model, { ...page, data }));
        },
        list_backup: listBackup,
        recall: recallBackup,
        drop_backups: (request) => {
          for (const conversation of request.conversations ?? []) forgetTypedIn(conversation);
          return dropBackups(request);
        },
        list_cells: () => listCells(model),
        ...cellActions(model),
      },
    );
    if (model.get("_question")) return;
    openChats.value = [...openChats.peek(), this];
    this.noKernel.value = otherHost(model);
    void savedState(model).then((why) => (this.noKernel.value ??= why));
  }

  /** For callers that show a refusal themselves. */
  request<T extends keyof Commands>(type: T, params: Params<T>): Promise<Results[T]> {
    return this.connection.request(type, params);
  }

  /** Resolves to whether it was done. A refusal is shown above the input. */
  async act<T extends keyof Commands>(type: T, params: Params<T>): Promise<boolean> {
    this.problem.value = null;
    try {
      await this.request(type, params);
      return true;
    } catch (error) {
      this.problem.value = (error as Error).message;
      return false;
    }
  }

  close(): void {
    this.connection.close();
    openChats.value = openChats.peek().filter((chat) => chat !== this);
    this.outline.close();
  }

  private setList({ field, pieces }: SetList): void {
    const old = this.state[field].peek();
    this.setState({
      [field]: pieces.flatMap((piece): unknown => (Array.isArray(piece) ? old.slice(piece[0], piece[1]) : piece)),
    });
  }

  private setState(fields: object): void {
    const signals = this.state as Record<string, Signal<unknown> | undefined>;
    for (const [name, value] of Object.entries(fields)) {
      const field = signals[name];
      // A refusal may have been about the limit that has now changed.
      if ((name === "budget" || name === "kernel") && field?.peek() !== value && this.ready.peek()) {
        this.problem.value = null;
      }
      if (name === "deleted") for (const conversation of value) forgetTypedIn(conversation);
      if (field) field.value = value;
    }
  }
}

export const ChatContext = createContext<Chat | null>(null);

export function useChat(): Chat {
  const chat = useContext(ChatContext);
  if (!chat) throw new Error("useChat() needs a ChatContext");
  return chat;
}
