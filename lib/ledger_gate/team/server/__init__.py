"""The team server: what it takes from laptops, and what it shows of them."""
