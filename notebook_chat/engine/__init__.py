"""A chat at work: roster, queue, budget, turns and approvals. It knows no widget, notebook or file."""
