"""The arena: every optimizer runs on the same tasks, against one meter, and is compared in dollars."""
