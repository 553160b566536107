"""Saves a chat when it has changed, restores it, and keeps its history."""
