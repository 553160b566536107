/** Figures as people read them, and the words that the view shares with exports. */

import type { Charge } from "./wire";

export { default as wording } from "../../notebook_chat/conversation/wording.json";

/** With enough digits for the footers to add up to the total, which is the sum of what they show. */
export function dollars(amount: number): string {
  const shown = Math.round(amount * 10_000) / 10_000;
  if (amount && !shown) return "<$0.0001";
  return `$${shown.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 4 })}`;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

export function duration(seconds: number): string {
  if (seconds < 0.95) return `${Math.max(1, Math.round(seconds * 10)) / 10} s`;
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

export function megabytes(bytes: number): string {
  return `${(Math.ceil(bytes / 100_000) / 10).toLocaleString("en-US")} MB`;
}

export function percent(fraction: number): string {
  return `${Math.round(fraction * 100)}%`;
}

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

/** An amount in another currency, or of credits. */
export function charged({ amount, unit }: Charge): string {
  return `${amount.toLocaleString("en-US", { maximumFractionDigits: 4 })} ${unit}`;
}

/** Those that are known, on one line. */
export function dotted(...facts: unknown[]): string {
  return facts.filter(Boolean).join(" · ");
}
