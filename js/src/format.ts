/** Figures as people read them. */

import type { Charge } from "./wire";

export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.00005) return "<$0.0001";
  const digits = amount > 0 && amount < 0.01 ? 4 : 2;
  return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function count(value: number): string {
  return value.toLocaleString("en-US");
}

export function duration(seconds: number): string {
  if (seconds < 0.95) return `${Math.max(0.1, seconds).toFixed(1)} s`;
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
