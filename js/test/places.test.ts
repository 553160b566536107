import { expect, test } from "vitest";
import { indexFor, isAt, placeOf } from "../src/hosts/places";

const place = placeOf([..."abcXdef"], "X");

test("a cell finds its place when its neighbours have gone or moved away", () => {
  const put = (order: string) => [...order].toSpliced(indexFor([...order], place), 0, "X").join("");
  expect(["abcdef", "abef", "abdefc", "cabdef", "def", "mnop"].map(put)).toEqual([
    "abcXdef",
    "abXef",
    "abXdefc",
    "cabXdef",
    "Xdef",
    "mnoXp",
  ]);
});

test("a cell has strayed only if it has itself been moved", () => {
  const orders = ["abcXdef", "abcmXndef", "abXdefc", "aXf", "Xabcdef", "abcdeXf"];
  expect(orders.map((order) => isAt([...order], "X", place))).toEqual([true, true, true, true, false, false]);
});
