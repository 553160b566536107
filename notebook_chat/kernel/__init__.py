"""The live kernel: its variables, running code in it, and serving both to agents."""
