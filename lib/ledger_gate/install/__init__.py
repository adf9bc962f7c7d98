"""The versioned home and the client's wiring."""
