/** The comm. Commands are sent again until they are answered; changes are applied in order, or a snapshot is fetched. */

import { signal } from "@preact/signals";
import { watchFile } from "./hosts/document";
import { randomId, whoAmI } from "./hosts/identity";
import { type Model, openDocument } from "./hosts/model";
import type { Answers, Batch, Call, Calls, Commands, Envelope, KernelEvent, Person, Results, Snapshot } from "./wire";

export type Params<T extends keyof Commands> = Commands[T];
/** What the kernel can ask of this browser. */
export type Actions = { [T in keyof Calls]: (request: Calls[T]) => Answers[T] | Promise<Answers[T]> };

export interface Receiver {
  snapshot(snapshot: Snapshot): void;
  changes(changes: Batch["changes"]): void;
  /** Whether the kernel is at work, so that more is expected. */
  expecting(): boolean;
}

interface Pending {
  envelope: Envelope;
  resolve(result: never): void;
  reject(error: Error): void;
  timer?: ReturnType<typeof setTimeout>;
  heard: boolean;
  late: boolean;
}

const STALL_MS = 1200;
const RESEND_MS = 8000;
const SILENCE_MS = 5000;
const POLL = { soonest: 80, busy: 1000, idle: 5000 };

export class Connection {
  readonly me = signal<Person | null>(null);
  /** A command has gone unheard: a running cell is holding it back. */
  readonly stalled = signal(false);
  /** The kernel has been restarted or shut down, or the widget closed. */
  readonly lost = signal(false);

  private readonly view = randomId();
  private readonly pending = new Map<number, Pending>();
  private readonly answeredCalls = new Set<string>();
  private readonly closing = new AbortController();
  private lastId = 0;
  private views = 0;
  private seq: number | null = null; // null while a snapshot is on its way
  private early: Batch[] = [];
  private watchdog?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly model: Model,
    private readonly receiver: Receiver,
    private readonly actions: Actions,
  ) {
    const { signal } = this.closing;
    const onEvent = (event: KernelEvent) => this.receive(event);
    model.on("msg:custom", onEvent);
    signal.addEventListener("abort", () => model.off("msg:custom", onEvent)); // JupyterLab keeps closed models
    addEventListener("pagehide", () => this.tell("bye", {}), { signal });
    addEventListener("pageshow", ({ persisted }) => persisted && this.resync(), { signal });
    const kernel = model.widget_manager?.kernel;
    const onStatus = (_: unknown, status: string) => {
      if (/restarting|dead|terminating/.test(status)) this.close();
      else if (status === "connected") this.check();
    };
    for (const source of [kernel?.statusChanged, kernel?.connectionStatusChanged]) {
      source?.connect(onStatus);
      signal.addEventListener("abort", () => source?.disconnect(onStatus));
    }
    const onGone = () => this.close(); // all that VS Code says of a restart
    kernel?.disposed?.connect(onGone);
    signal.addEventListener("abort", () => kernel?.disposed?.disconnect(onGone));
    signal.addEventListener(
      "abort",
      watchFile(model, (notebook) => this.tell("notebook_changed", { notebook })),
    );
    void this.hello();
  }

  /** Count a showing of the chat. Returns how to end it. */
  show(): () => void {
    this.tell("showing", { views: ++this.views });
    return () => this.tell("showing", { views: --this.views });
  }

  /** Rejects with the kernel's own words when the command is refused. */
  async request<T extends keyof Commands>(type: T, params: Params<T>): Promise<Results[T]> {
    const me = this.me.peek() ?? (await whoAmI());
    this.me.value = me;
    if (this.lost.peek()) throw new Error("The kernel is gone. Run this cell again to resume the chat.");
    const id = ++this.lastId;
    const command = { ...(params as object), type };
    const envelope = { view: this.view, id, person_id: me.id, person_name: me.name, command };
    return new Promise((resolve, reject) => {
      const pending: Pending = { envelope, resolve, reject, heard: false, late: false };
      this.pending.set(id, pending);
      this.transmit(pending, STALL_MS);
      this.watch(POLL.soonest);
    });
  }

  close(): void {
    if (this.lost.peek()) return;
    this.tell("bye", {});
    this.lost.value = true;
    this.stalled.value = false;
    this.closing.abort();
    clearTimeout(this.watchdog);
    for (const id of this.pending.keys()) this.settle(id)?.reject(new Error("The kernel is gone."));
  }

  private tell<T extends keyof Commands>(type: T, params: Params<T>): void {
    this.request(type, params).catch(() => {});
  }

  private async hello(): Promise<void> {
    const notebook = openDocument(this.model);
    const shared = Boolean(notebook?.model.collaborative);
    const snapshot = await this.request("hello", { notebook: notebook?.path ?? null, shared }).catch(() => null);
    if (!snapshot) {
      if (!this.lost.peek()) setTimeout(() => this.hello(), STALL_MS);
      return;
    }
    this.seq = snapshot.seq;
    this.receiver.snapshot(snapshot);
    for (const batch of this.early.splice(0)) this.apply(batch);
  }

  private resync(): void {
    if (this.seq === null) return;
    this.seq = null;
    void this.hello();
  }

  /** Also tells the kernel that this browser is still here. */
  private check(): void {
    this.request("ping", {}).then(
      ({ seq, known }) => this.seq !== null && (seq > this.seq || !known) && this.resync(),
      () => {},
    );
  }

  private receive(event: KernelEvent): void {
    if (this.lost.peek()) return;
    if (event.type === "batch") this.apply(event);
    else if (event.type === "roll_call") this.check();
    else if (event.view !== this.view) return;
    else if (event.type === "call") void this.carryOut(event);
    else if (event.type === "working") this.heard(event.id);
    else if (event.error === null) this.settle(event.id)?.resolve(event.result as never);
    else this.settle(event.id)?.reject(new Error(event.error));
    this.watch(POLL.soonest);
  }

  private apply(batch: Batch): void {
    if (this.seq !== null && batch.seq > this.seq + 1) this.resync();
    if (this.seq === null) {
      this.early.push(batch);
    } else if (batch.seq > this.seq) {
      this.seq = batch.seq;
      this.receiver.changes(batch.changes);
    }
  }

  private async carryOut({ call: id, request }: Call): Promise<void> {
    if (this.answeredCalls.has(id)) return;
    this.answeredCalls.add(id);
    try {
      // The kernel may have given up, or the person pressed Stop, while this tab was frozen.
      if (request.type === "run_cell") await this.request("begin_call", { call: id });
      this.tell("answer_call", { call: id, result: await this.run(request.type, request), error: null });
    } catch (error) {
      this.tell("answer_call", { call: id, result: null, error: error instanceof Error ? error.message : `${error}` });
    }
  }

  private run<T extends keyof Calls>(type: T, request: Calls[T]) {
    return this.actions[type](request);
  }

  private transmit(pending: Pending, patience: number): void {
    this.post(pending.envelope);
    pending.timer = setTimeout(() => {
      pending.late = !pending.heard;
      this.showStall();
      this.transmit(pending, Math.min(patience * 2, RESEND_MS));
    }, patience);
  }

  private heard(id: number): void {
    const pending = this.pending.get(id);
    if (pending) Object.assign(pending, { heard: true, late: false });
    this.showStall();
  }

  private settle(id: number): Pending | undefined {
    const pending = this.pending.get(id);
    clearTimeout(pending?.timer);
    this.pending.delete(id);
    this.showStall();
    return pending;
  }

  private showStall(): void {
    this.stalled.value = [...this.pending.values()].some(({ late }) => late);
  }

  /** Colab delivers only what is sent from a handler, so there we poll. Elsewhere a long silence may be a lost batch. */
  private watch(delay: number): void {
    clearTimeout(this.watchdog);
    if (this.model.get("_polling")) {
      this.watchdog = setTimeout(() => {
        this.post({ poll: true });
        this.watch(Math.min(delay * 1.3, this.pending.size || this.receiver.expecting() ? POLL.busy : POLL.idle));
      }, delay);
    } else if (this.receiver.expecting()) {
      this.watchdog = setTimeout(() => this.pending.size || this.check(), SILENCE_MS);
    }
  }

  private post(content: unknown): void {
    try {
      this.model.send(content);
    } catch {
      // The socket is down. The command is sent again, and the stall is shown.
    }
  }
}
