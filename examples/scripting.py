"""A chat in a plain script. Run `python scripting.py`, or name a real agent: `python scripting.py claude`."""

import sys

import pandas as pd

from notebook_chat import AgentError, Chat

# Agents see this script's top-level variables.
sales = pd.DataFrame({"month": ["Jan", "Feb", "Mar"], "amount": [1200.0, 1350.5, None]})


def approve(request):
    """Nobody is here to click, so this decides. Without it, every request is rejected."""
    allowed = request.kind == "read"
    print(f"{'Allowed' if allowed else 'Rejected'}: {request.title}")
    return allowed


chat = Chat(sys.argv[1] if len(sys.argv) > 1 else "demo", budget=1.00)
try:
    for question in ("Describe #sales", "Plot it"):
        reply = chat.ask(question, approve=approve, timeout=300)
        print(f"\n{reply.author}: {reply.text}\n")
    print(f"Spent ${chat.cost:.2f}. The conversation is in {chat.export('conversation.md')}.")
except AgentError as error:
    sys.exit(str(error))
finally:
    chat.close()
