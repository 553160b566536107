"""A chat at work. Everything here runs on the agents' thread, so nothing needs a lock."""
