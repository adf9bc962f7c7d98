"""A team's server and a laptop in it, as the first release left them."""

import json
import shutil
from contextlib import closing

import pytest

from tests.formats.test_formats import V1, restore
from tests.support.home import write_files
from tests.support.postgres import query
from tests.team.deployment import Deployment


@pytest.fixture
def team(postgres, tmp_path):
    database = postgres.new_database()
    query(database, (V1 / "team/server.sql").read_text())
    with closing(Deployment(tmp_path / "server", database)) as deployment:
        yield deployment


@pytest.fixture
def laptop(installed, team):
    folder = shutil.copytree(V1 / "team/laptop", installed.state / "team")
    restore(V1 / "team/journal.sql", installed.state / "ledger-gate.db")
    membership = json.loads((folder / "membership.json").read_text())
    membership["server"]["url"] = team.replica.url
    write_files(folder, {"membership.json": membership})
    return installed


def test_a_revocation_that_the_database_lacks_holds(team):
    shutil.copytree(V1.with_name("v2") / "server", team.home.state, dirs_exist_ok=True)
    laptops = json.loads(team.cli("team", "fleet", "--json").stdout)["laptops"]
    assert [(each["developer"], each["state"]) for each in laptops] == [("ana", "revoked")]


def test_the_server_opens_and_the_laptop_goes_on_where_it_was(team, laptop):
    assert team.cli("team", "audit").stdout.startswith("Intact")
    tokens = json.loads(team.cli("token", "list", "--json").stdout)["tokens"]
    assert [each["developerId"] for each in tokens if each["revokedAt"]] == ["bo"]
    (known,) = json.loads(team.cli("team", "fleet", "--json").stdout)["laptops"]
    assert (known["developer"], known["is_up_to_date"]) == ("ana", True)
    history = team.get("/api/admin/governance/history", file="policy.json")["versions"]
    assert [version["author"] for version in history] == ["root", "the starter file"]
    assert team.get("/api/admin/experiment")["sham_arms"]["A"]["sessions"] == 1
    assert team.get("/api/admin/todos")[0]["task"] == "Write the README"
    assert [row["tool"] for row in team.calls()] == ["Read"]

    standing = laptop.json("team", "status")
    assert (standing["developer"], standing["waiting"]) == ("ana", 1)
    assert standing["revisions"]["policy.json"] == known["policy_revision"]
    assert laptop.json("check", "terraform plan", check=False)["rule"] == "no-terraform"
    assert laptop.json("team", "sync")["dropped"] == 0
    assert [row["tool"] for row in team.calls()] == ["Read", "Grep"]
    assert len(team.get("/api/admin/team/fleet")["laptops"]) == 1

    sealed = laptop.state / "team/sealed/policy.json.gz"
    team.replica.kill()
    laptop.stop_processes()
    assert sealed.exists()
    shutil.copy(V1.with_name("v2") / "team/policy.json.gz", sealed)
    for copy in (laptop.state / "team").rglob("policy.json"):
        copy.write_text("{}")
    assert laptop.json("check", "terraform plan", check=False)["rule"] == "no-terraform"
