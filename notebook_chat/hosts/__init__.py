"""The comm, the kernel and what differs between hosts. No other package touches private APIs."""
