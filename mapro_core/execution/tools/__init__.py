"""The agents' tools: where they come from, and how a call is checked, timed and cached."""
