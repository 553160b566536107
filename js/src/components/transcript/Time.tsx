let clock: Intl.DateTimeFormat | undefined;
let calendar: Intl.DateTimeFormat | undefined;

/** The time alone for today, and otherwise with its date. */
export function Time({ seconds }: { seconds: number }) {
  const date = new Date(seconds * 1000);
  if (Number.isNaN(date.getTime())) return null;
  const today = date.toDateString() === new Date().toDateString();
  if (today) clock ??= new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
  else calendar ??= new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  return (
    <time class="dim" dateTime={date.toISOString()}>
      {(today ? clock : calendar)?.format(date)}
    </time>
  );
}
