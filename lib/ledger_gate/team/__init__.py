"""Teams: a laptop's part in `laptop`, the server's in `backend` and `server`."""
