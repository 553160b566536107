/** Stands for what a notebook does not hold, in a chat that was opened without its journal. */
export function LeftOut({ what }: { what: string }) {
  return <p class="left-out dim">{what} is not on this machine. It was kept out of the notebook.</p>;
}
