"""One module per command, named after it and imported only when it is called."""
