"""The versioned home and the client's wiring.

Planning, applying and removing need only the standard library: they run before an environment
exists, and when it is broken. The other modules (`pin`, `lifecycle`, `selftest`, `drift` and
`doctor`) run inside the installed copy.
"""
