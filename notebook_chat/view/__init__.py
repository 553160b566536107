"""What browsers are sent, and what they send back."""
