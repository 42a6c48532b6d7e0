"""The Review page's acts and dialogs."""
