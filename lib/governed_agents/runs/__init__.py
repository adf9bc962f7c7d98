"""Governed runs: one agent in one folder, with safe defaults and checked deliverables."""

from governed_agents.results import CheckResult as GovernanceResult
from governed_agents.runs.context import RunContext
from governed_agents.runs.deliverables import validate_required_deliverables
from governed_agents.runs.permissions import PermissionResult, check_tool_permission

__all__ = [
    "GovernanceResult",
    "PermissionResult",
    "RunContext",
    "check_tool_permission",
    "validate_required_deliverables",
]
