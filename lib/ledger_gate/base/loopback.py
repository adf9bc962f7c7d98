"""What counts as this machine, and which of its users is at the other end of a connection."""

from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_on_this_machine(url: str) -> bool:
    """A proxy cannot reach such an address, and must not be shown what is sent to it."""
    return is_loopback(urlsplit(url).hostname or "")


def users_connected(from_port: int, to_port: int) -> set[int]:
    """The owners of this machine's sockets between these ports. Only Linux tells."""
    ports = f":{from_port:04X}", f":{to_port:04X}"
    tables = (path.read_text("ascii") for path in Path("/proc/net").glob("tcp*"))
    sockets = (line.split() for table in tables for line in table.splitlines()[1:])
    return {
        int(uid) for _, near, far, _, _, _, _, uid, *_ in sockets if (near[-5:], far[-5:]) == ports
    }
