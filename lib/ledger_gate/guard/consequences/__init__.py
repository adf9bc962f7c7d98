"""What a command that is already suspect would really cost, by a look at the disk and at git."""
