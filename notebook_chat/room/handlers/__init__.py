"""What each command from a view does. Importing this package registers them all."""

from . import live, sessions, settings, setup, talking, viewing

__all__ = ["live", "sessions", "settings", "setup", "talking", "viewing"]
