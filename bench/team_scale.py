"""A team server's pages over a large journal, what its work costs, and what 30,000 would need."""

import argparse
import statistics
import time

import psutil

from bench.team import WORKING_RATE, Laptop, scratch_team
from ledger_gate.activity import rollup
from ledger_gate.team.protocol import SYNC_SECONDS

DEVELOPERS = 300
MANY_DEVELOPERS = 30_000
DECISIONS_A_DAY = 1100  # of one developer, weekends included
_DAYS = [str((int(time.time()) // 86_400 - ago) * 86_400) for ago in range(29, -1, -1)]
PAGES = {
    "fleet": "/api/admin/team/fleet",
    "teams, 30 days": f"/api/admin/team/teams?since={_DAYS[0]}",
    "health strip": "/api/gate-health",
    "overview, 30 days": f"/api/admin/activity/summary?starts={','.join(_DAYS)}",
    "activity": "/api/admin/activity/decisions",
    "one developer's denials": "/api/admin/activity/decisions?developer=dev00007&verdict=deny",
    "one team's bypasses": "/api/admin/activity/decisions?team=team7&rule=bypass",
    "text that is nowhere": "/api/admin/activity/decisions?text=nowhere",
    "sessions of one developer": "/api/admin/activity/sessions?developer=dev00007",
    "bypass review": f"/api/admin/activity/bypasses?since={_DAYS[-7]}",
}
# Developers take turns in batches of 20, over the last 29 days.
_FILL = """
INSERT INTO decisions (call_id, at, developer, team, session_id, event, tool, tool_use_id, verdict,
    rule, gate, mode, input_hash, policy_hash, via, microseconds)
SELECT left(md5(who::text), 20) || '/' || (1790000000 + n) || '.000000-' || left(md5(n::text), 12),
    extract(epoch FROM now()) - 29 * 86400 * (1 - n::float8 / {total}),
    'dev' || lpad(who::text, 5, '0'), 'team' || who % 12, md5(who || '-' || n / 90000)::uuid,
    'PreToolUse', (ARRAY['Read', 'Bash', 'Edit', 'Grep'])[n % 4 + 1],
    'toolu_' || left(md5(n::text), 24), CASE WHEN n % 37 = 0 THEN 'deny' ELSE 'pass' END,
    CASE WHEN n % 37 = 0 THEN 'rule' || n % 41 WHEN n % 499 = 0 THEN 'bypass' ELSE 'consulted' END,
    CASE WHEN n % 37 = 0 THEN '' WHEN n % 499 = 0 THEN 'bypass' ELSE 'consulted' END,
    'hard', repeat(md5(n::text), 2), '0123456789abcdef', 'daemon', 200 + n % 700
FROM generate_series({first}, {last}) AS n, LATERAL (SELECT n / 20 % {developers} AS who) AS turn
"""


def main(arguments):
    parser = argparse.ArgumentParser(prog="python -m bench team_scale", description=__doc__)
    parser.add_argument(
        "--decisions", type=int, default=1_000_000, help="10000000 takes ten minutes and 6 GB"
    )
    options = parser.parse_args(arguments)
    with scratch_team(shared_buffers="1GB", max_wal_size="4GB") as (postgres, team):
        laptops = [Laptop(number, team) for number in range(DEVELOPERS)]
        for laptop in laptops:
            laptop.sync()
        fill(team, 1, 1000, 1000)
        small = page_times(team)
        fill(team, 1001, options.decisions, options.decisions)
        large = page_times(team)
        print(f"{'median ms':28}{'1,000':>10}{options.decisions:>14,}")
        for name in PAGES:
            print(f"{name:28}{small[name]:10.1f}{large[name]:14.1f}")
        size = team.query("SELECT pg_database_size(current_database()) AS bytes")[0]["bytes"]
        project(costs(postgres, team, laptops), size / options.decisions)


def fill(team, first, last, total):
    for start in range(first, last + 1, 100_000):
        span = {"first": start, "last": min(start + 99_999, last), "total": total}
        team.query(_FILL.format(**span, developers=DEVELOPERS))
    rollup.catch_up(team.store)
    team.query("VACUUM ANALYZE")
    team.query("CHECKPOINT")


def page_times(team):
    def timed(path):
        return team.admin.get(path).raise_for_status().elapsed.total_seconds() * 1000

    return {name: statistics.median(timed(path) for _ in range(7)) for name, path in PAGES.items()}


def costs(postgres, team, laptops):
    """For the replica and for PostgreSQL: CPU seconds a sync, by the records that it carries."""
    postmaster = psutil.Process(
        int((postgres.folder / "data/postmaster.pid").read_text().split()[0])
    )
    replica = psutil.Process(team.replica.process.pid)

    def used():
        family = [postmaster, *postmaster.children()]
        return sum(replica.cpu_times()[:2]), sum(sum(each.cpu_times()[:4]) for each in family)

    def of_a_sync(records, syncs):
        before = used()
        for number in range(syncs):
            laptops[number % DEVELOPERS].work(records)
            laptops[number % DEVELOPERS].sync()
        rollup.catch_up(team.store)
        return [(after - earlier) / syncs for earlier, after in zip(before, used(), strict=True)]

    return {0: of_a_sync(0, 1500), 2: of_a_sync(2, 1500), 1000: of_a_sync(1000, 40)}


def project(cost, bytes_each):
    print(f"\n{'CPU ms':28}{'replica':>10}{'PostgreSQL':>14}")
    for records, (replica, database) in cost.items():
        print(f"{f'a sync of {records} records':28}{replica * 1000:10.2f}{database * 1000:14.2f}")
    print(f"{bytes_each:.0f} bytes a decision, with indexes and rollups\n")
    # Only a sync that carries records takes the writers' turn, for what they add to its cost.
    turn = cost[2][1] - cost[0][1]
    print(f"With every agent at work, {WORKING_RATE * SYNC_SECONDS:.1f} records a sync:")
    for developers in (DEVELOPERS, MANY_DEVELOPERS):
        syncs = developers / (SYNC_SECONDS * 0.9)
        print(
            f"{developers:7,} developers: {syncs:.0f} syncs a second, "
            f"{syncs * cost[2][0]:.2f} cores of replicas, {syncs * cost[2][1]:.2f} of PostgreSQL, "
            f"the writers' turn {syncs * turn:.0%} busy, "
            f"{developers * DECISIONS_A_DAY * 30 * bytes_each / 1e9:.0f} GB for 30 days"
        )
