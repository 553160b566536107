"""Installing agents, and signing in to them."""
