"""Wires a chat's parts together, and carries out its commands."""
