"""The Agent Client Protocol. No other package speaks it."""
