"""The live kernel and the notebook, as tools for agents and as chips for people."""
