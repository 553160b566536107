"""References, uploads and cells."""
