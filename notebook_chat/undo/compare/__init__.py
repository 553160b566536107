"""Says how two values differ."""
