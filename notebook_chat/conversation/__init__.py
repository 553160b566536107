"""What a conversation is and its rules. No I/O, ACP or widget."""
