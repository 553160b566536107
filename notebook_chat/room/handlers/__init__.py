"""What each command from a view does. Importing this package registers them all."""

from . import consent, kernel, sessions, settings, setup, talking, viewing

__all__ = ["consent", "kernel", "sessions", "settings", "setup", "talking", "viewing"]
