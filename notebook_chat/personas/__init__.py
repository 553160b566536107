"""Personas: how they are defined, and how each runs in a chat."""
