"""Which code made each variable, and so which cells are out of date and which steps the notebook lacks."""
