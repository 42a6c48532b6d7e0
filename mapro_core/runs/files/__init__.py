"""Reading and writing a user's files, with no workspace and no model. A command imports only the one it needs."""
