"""Files that the user edits, reloaded as they change."""
