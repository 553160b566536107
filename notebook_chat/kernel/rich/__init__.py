"""Reads rich outputs from their bundles alone, whichever kernel or file they came from."""
