"""Agent processes and the Agent Client Protocol. No other package knows ACP."""
