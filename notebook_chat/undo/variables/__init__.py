"""Finds which variables a step changed, and puts them back in place."""
