"""A laptop's part in a team. No hook imports it, and none waits for the network."""
