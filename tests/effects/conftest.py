from tests.guard.conftest import busy_project, own_home

__all__ = ["busy_project", "own_home"]
