"""Where generated code runs: with no network, no user files, and limited time, memory, processes and output."""
