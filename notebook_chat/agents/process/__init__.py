"""Starts and ends agents' processes."""
