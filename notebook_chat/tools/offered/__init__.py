"""One file for each tool that agents are offered. Every `Tool` in this folder is found by itself."""
