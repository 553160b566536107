"""What users call: `Chat`, `%%chat`, and the tie between a chat and its widget."""
