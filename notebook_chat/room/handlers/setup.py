"""Installing agents and signing in."""
