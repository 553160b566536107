import { h, render } from "preact";
import { expect, test } from "vitest";
import { ToolCard } from "../src/components/transcript/ToolCard";
import { ChatContext } from "../src/state/chat";
import { entryOf, Transcript } from "../src/state/transcript";
import { type Answer, due, exchange, extent, withinReach } from "../src/state/undo";
import type { Change, Heading, Message, ToolCall } from "../src/wire";

function change(id: string, more: Partial<Change> = {}): Change {
  const usual = { facts: [], obstacle: "", undone: false, scanned: false, has_detail: false };
  return { id, name: id, kind: "variable", ...usual, ...more };
}

test("scanned files, blocked lines and cells out of reach do not go back with the rest", () => {
  const changes = [
    change("a"),
    change("log", { scanned: true }),
    change("socket", { obstacle: "It is open." }),
    change("cell", { kind: "cell" }),
  ];
  const ids = (editsCells: boolean) => due(withinReach(changes, editsCells), false).map(({ id }) => id);
  expect([ids(true), ids(false)]).toEqual([["a", "cell"], ["a"]]);
});

test("a turn is undone only when all of its own changes are", () => {
  const undone = change("a", { undone: true });
  expect(extent([change("a")])).toBe(null);
  expect(extent([undone, change("log", { scanned: true })])).toBe("undone");
  expect(extent([undone, change("socket", { obstacle: "It is open." })])).toBe("partly_undone");
});

test("a conflict that appears after the question is asked about too", async () => {
  const changes = ["a", "b", "c"].map((id) => change(id));
  const [conflicts, answers] = [[["a"], ["b"], []], ["overwrite", "rest"] as Answer[]];
  const sent: object[] = [];
  const request = async (_: string, params: object) => ({ conflicts: conflicts[sent.push(params) - 1] });
  const done = await exchange(
    { request } as never,
    { id: "m", changes } as Heading,
    changes,
    async () => answers.shift() ?? "cancel",
  );
  expect([done, sent.at(-1)]).toEqual([true, { message: "m", redo: false, only: ["a", "c"], overwrite: ["a"] }]);
});

test("an undo shows in an earlier message that a search brought up", async () => {
  const message = (id: string) => ({ id, role: "persona", parts: [], changes: [] }) as unknown as Message;
  const transcript = new Transcript();
  transcript.reset([message("new")], 100);
  await transcript.load(Promise.resolve({ messages: [message("old")], older: 0 }));
  const heading = { ...message("old"), changes: [change("a", { undone: true })] };
  transcript.apply({ op: "revise", heading });
  expect(transcript.excerpt.value?.entries[0]?.heading.value.changes).toEqual(heading.changes);
});

test("a step that nobody was asked about shows its caution unopened", () => {
  const caution = "This cannot be undone.";
  const call = { title: "Ran", status: "completed", input: "x", output: [], paths: [], caution } as unknown as ToolCall;
  const page = document.createElement("div");
  const entry = entryOf({ id: "m", role: "persona", parts: [call] } as Message);
  render(h(ChatContext.Provider, { value: {} as never }, h(ToolCard, { call, entry })), page);
  expect(page.textContent).toBe(`Ran${caution}`);
});
