"""One file for each agent: what is known of it, and its quirks."""
