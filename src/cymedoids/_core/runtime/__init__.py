"""One call's threads, memory and status, and small tools that need no GIL."""
