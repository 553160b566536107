import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Model } from "../src/hosts/model";
import { type Actions, Connection } from "../src/transport";
import type { Envelope } from "../src/wire";

const HOUR = 3_600_000;

/** A kernel behind a socket that loses whatever is over `limit` characters, and that can be held up. */
async function connect(limit: number, actions: Partial<Actions> = {}) {
  const posted: Envelope[] = [];
  const link = { held: false, receive: (_: object) => {} };
  const answer = ({ view, id }: Envelope) =>
    link.receive({ type: "outcome", view, id, result: { seq: 0, known: true }, error: null });
  const model = {
    get: () => false,
    on: (_: string, receive: () => void) => Object.assign(link, { receive }),
    off() {},
    send(envelope: Envelope) {
      posted.push(envelope);
      if (!link.held && JSON.stringify(envelope).length <= limit) setTimeout(answer, 0, envelope);
    },
  } as unknown as Model;
  const receiver = { snapshot() {}, changes() {}, expecting: () => false };
  const connection = new Connection(model, receiver, actions as Actions);
  await vi.advanceTimersByTimeAsync(10);
  const sent = (type: string) => posted.filter(({ command }) => command.type === type);
  const upload = (data: string) => connection.request("upload", { name: "a", data }).then(() => "done", String);
  return { connection, link, sent, upload, answer };
}

vi.mock("../src/hosts/identity", () => ({ randomId: () => "view", whoAmI: async () => ({ id: "a", name: "" }) }));
beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("addEventListener", () => {});
});
afterEach(() => void vi.useRealTimers());

test("a command that would drop the socket is refused, and never sent", async () => {
  const { sent, upload } = await connect(1e7);
  const outcome = upload("é".repeat(6e6));
  expect(sent("upload").length).toBe(0);
  expect(await outcome).toMatch("too large");
});

test("an answer that would drop the socket becomes an error", async () => {
  const { link, sent } = await connect(1e7, { recall: () => ({ record: "x".repeat(11e6) }) });
  link.receive({ type: "call", view: "view", call: "1", request: { type: "recall" } });
  await vi.advanceTimersByTimeAsync(10);
  expect(sent("answer_call").map(({ command }) => command.error)).toEqual([expect.stringContaining("too large")]);
});

test("a large command that a proxy keeps losing is given up", async () => {
  const { sent, upload, connection } = await connect(1e5);
  const outcome = upload("x".repeat(2e5));
  await vi.advanceTimersByTimeAsync(HOUR);
  expect(sent("upload").length).toBe(2);
  expect(await outcome).toMatch("did not reach the kernel");
  expect(connection.stalled.value).toBe(false);
});

test("a command that a running cell holds back stops being sent, and is still answered", async () => {
  const { link, sent, upload, answer } = await connect(1e7);
  link.held = true;
  const outcome = upload("x");
  await vi.advanceTimersByTimeAsync(HOUR);
  expect(sent("upload").length).toBeLessThan(10);
  answer(sent("upload")[0] as Envelope);
  expect(await outcome).toBe("done");
});

test("a command that was lost in a long outage goes again once the kernel answers", async () => {
  const { link, upload, connection } = await connect(1e7);
  link.held = true;
  const outcome = upload("x");
  await vi.advanceTimersByTimeAsync(HOUR);
  link.held = false;
  void connection.request("ping", {});
  await vi.advanceTimersByTimeAsync(10);
  expect(await outcome).toBe("done");
});
