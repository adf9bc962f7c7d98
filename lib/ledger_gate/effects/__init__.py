"""What a call would do: the files that it reads, writes and deletes, and what it runs."""
