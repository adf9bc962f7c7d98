"""What every other unit builds on: errors, files, folders, processes, git and faults."""
