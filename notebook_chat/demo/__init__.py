"""The Demo persona: a scripted ACP agent that needs no account or network."""
