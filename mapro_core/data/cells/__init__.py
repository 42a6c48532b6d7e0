"""What a cell may hold besides plain text: messages, objects, choices and numbers."""
