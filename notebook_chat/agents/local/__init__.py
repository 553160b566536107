"""A model on a server of the person's own, by way of an agent that can use one."""
