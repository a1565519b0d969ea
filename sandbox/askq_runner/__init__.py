"""The sandbox's Python half: a fork server, and the code that runs one block inside a jail."""
