"""What a turn did to files, by its code, its edit tools or its shell."""
