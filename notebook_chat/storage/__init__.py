"""The saved record, the three places it is kept, and its static renderings."""
