"""Runs an agent's code as a cell, collects what it shows, and stops it."""
