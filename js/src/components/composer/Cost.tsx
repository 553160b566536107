import { useRef, useState } from "preact/hooks";
import { charged, count, dollars, dotted, plural } from "../../format";
import { useChat } from "../../state/chat";
import { useView } from "../../state/view";
import type { Spending, SpendingRow } from "../../wire";
import { BudgetDialog } from "../dialogs/BudgetDialog";
import { Popup } from "../Popup";

/** The chat's running total, which opens to its split. */
export function Cost() {
  const { spending, budget } = useChat().state;
  const view = useView();
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  const { rows, estimated, partial } = spending.value;
  if (!rows.length) return null;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Esc from the button must close the popup, not stop a turn
    <span
      onKeyDown={(event) => {
        if (!open || event.key !== "Escape") return;
        event.stopPropagation();
        setOpen(false);
      }}
    >
      <button
        ref={button}
        type="button"
        class="control dim"
        title="Cost by persona and model"
        aria-haspopup="dialog"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <span class="clip">{total(spending.value)}</span>
      </button>
      {open && button.current && (
        <Popup anchor={button.current} class="costs" role="dialog" aria-label="Cost" onClose={() => setOpen(false)}>
          <table>
            <thead class="dim">
              <tr>
                <th>Persona and model</th>
                <th>Tokens</th>
                <th>Cost</th>
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <tr key={`${row.persona} ${row.model}`}>
                  <td>
                    <bdi>{row.persona}</bdi>
                    <div class="dim">{dotted(row.model, plural(row.replies, "reply", "replies"))}</div>
                  </td>
                  <td>{row.tokens === null ? "unknown" : count(row.tokens)}</td>
                  <td>{rowCost(row)}</td>
                </tr>
              ))}
            </tbody>
          </table>
          {estimated && <p class="dim">~ is an estimate from tokens and list prices.</p>}
          {partial && <p class="dim">The total is partial: the cost of some replies is not known.</p>}
          {rows.some((row) => row.charges.length) && <p class="dim">Other units are never added to dollars.</p>}
          {rows.some((row) => row.simulated) && <p class="dim">Simulated dollars are not part of the total.</p>}
          <div class="row">
            <span class="grow">{budget.value === null ? "No budget" : `Budget: ${dollars(budget.value)}`}</span>
            <button
              type="button"
              class="button"
              onClick={() => {
                button.current?.focus();
                setOpen(false);
                view.open(<BudgetDialog />);
              }}
            >
              Set budget
            </button>
          </div>
        </Popup>
      )}
    </span>
  );
}

function total(spending: Spending): string {
  const units = new Map<string, number>();
  for (const { unit, amount } of spending.rows.flatMap((row) => row.charges)) {
    units.set(unit, (units.get(unit) ?? 0) + amount);
  }
  const known = [...priced(spending), ...[...units].map(([unit, amount]) => charged({ unit, amount }))];
  if (known.length) return `${known.join(" + ")} total${spending.partial ? " (partial)" : ""}`;
  const simulated = spending.rows.reduce((sum, row) => sum + (row.simulated ?? 0), 0);
  return spending.partial || !simulated ? "Cost unknown" : `${dollars(simulated)} simulated`;
}

function rowCost(row: SpendingRow): string {
  const known = [...priced(row), ...row.charges.map(charged)];
  if (row.simulated) known.push(`${dollars(row.simulated)} simulated`);
  return known.length ? known.join(" + ") + (row.partial ? " (partial)" : "") : "unknown";
}

function priced(sum: Spending | SpendingRow): string[] {
  return sum.dollars === null ? [] : [(sum.estimated ? "~" : "") + dollars(sum.footed ?? sum.dollars)];
}
