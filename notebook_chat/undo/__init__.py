"""What a turn changed, and taking it back."""
