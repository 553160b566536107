import os

# Real agents run only under `python -m tests.agents.real`, which shuts them off from the network first.
collect_ignore = [] if os.environ.get("REAL_AGENTS") else ["real"]
