import * as fc from "fast-check";
import { expect, test } from "vitest";
import { costWords, splitWords, stopWords, tokenWords } from "../src/components/transcript/facts";
import { Transcript } from "../src/state/transcript";
import type { Heading, Message } from "../src/wire";

const messages = Array.from({ length: 100 }, (_, index) => ({ id: `${index}`, parts: [] }) as unknown as Message);
const page = (start: number) => Promise.resolve({ messages: messages.slice(start, start + 20), older: start });

test("pages in any order leave no gap and no double, and the newest messages stay live", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(99)), async (starts) => {
      const transcript = new Transcript();
      transcript.reset(messages.slice(80), 80);
      const newest = transcript.entries.value.at(-1);
      for (const start of starts) {
        await transcript.load(page(start));
        const { entries, older } = transcript.excerpt.value ?? {
          entries: transcript.entries.value,
          older: transcript.older.value,
        };
        expect(entries.map(({ id }) => Number(id))).toEqual(entries.map((_, index) => older + index));
        expect(entries.map(({ id }) => id)).toContain(`${start}`);
        expect(transcript.entries.value.at(-1)).toBe(newest);
      }
    }),
  );
});

test("a page of a conversation that has been left is dropped", async () => {
  const transcript = new Transcript();
  transcript.reset(messages.slice(20, 40), 20);
  const loading = transcript.load(page(0));
  transcript.reset([], 0);
  await loading;
  expect([transcript.entries.value, transcript.excerpt.value]).toEqual([[], null]);
});

test("a figure is exact, marked or absent", () => {
  const heading = (fields: Partial<Heading>) => ({ cost: null, tokens: null, ...fields }) as Heading;
  const bases = ["reported", "estimated", "at_least", "simulated"] as const;
  const costs = bases.map((cost_basis) => costWords(heading({ cost: 0.03, cost_basis }))[0]);
  expect(costs).toEqual(["$0.03", "~$0.03", "≥ $0.03", "$0.03 simulated"]);
  expect([costWords(heading({}))[0], tokenWords(heading({}))]).toEqual(["", ""]);
  expect(tokenWords(heading({ tokens: 1240, tokens_at_least: true }))).toBe("≥ 1,240 tokens");
  expect(splitWords({ input: 10, cache_read: 2000, cache_write: null, output: 30, thinking: 5 })).toBe(
    "10 in · 2,000 read from cache · 30 out (5 thinking)",
  );
  expect(stopWords(heading({ stop_reason: "content_filter" }))).toBe("Stopped: content filter");
});

test("old messages are let go as new ones come, unless they are streaming or being read", () => {
  const fill = (prepare: (transcript: Transcript) => void) => {
    const transcript = new Transcript();
    prepare(transcript);
    for (const message of messages) transcript.apply({ op: "add", message });
    return [transcript.older.value, transcript.entries.value.length];
  };
  expect(fill(() => {})).toEqual([42, 58]);
  expect(fill((transcript) => transcript.readingBack.add({}))).toEqual([0, 100]);
  expect(
    fill((transcript) => transcript.reset([{ ...messages[0], id: "slow", streaming: true } as Message], 0)),
  ).toEqual([0, 101]);
});
