"""From an issue, a traceback or a line to the definition to change."""

import random
from itertools import pairwise

import msgspec
import pytest

from ledger_gate.core.citations import read_citations
from ledger_gate.ledger import api
from ledger_gate.ledger.answer import CONFIDENT
from ledger_gate.ledger.documents import document_of
from ledger_gate.ledger.issues.locations import Location, locations_in
from ledger_gate.ledger.issues.places import places_of
from ledger_gate.ledger.lanes.hit import MAX_CITED_LINES
from ledger_gate.ledger.syntax.definition import Outline
from tests.support.home import write_files

BILLING = """import decimal


class Invoice:
    def add_line(self, line):
        self.lines.append(line)

{padding}
    def total_due(self, currency):
        if currency not in self.rates:
            raise KeyError(f"no exchange rate is known for {{currency}} today")

        return sum(self.lines) * self.rates[currency]


def round_cents(amount):
    return decimal.Decimal(amount).quantize(2)
""".format(padding="".join(f"    def step_{n}(self):\n        return {n}\n\n" for n in range(20)))
TOTAL_DUE = 69, 73
TEMPLATE = """
<!-- Please search the shipping and parcel issues first. -->
### Checklist
- [x] I have read the guide to shipping a parcel
### Environment
shipping==1.2.3
parcel: 4.5.6
"""


@pytest.fixture
def shop(project):
    fillers = {f"shop/part_{n}.py": f"def work_{n}(item):\n    return item\n" for n in range(20)}
    write_files(
        project,
        fillers
        | {
            "shop/billing.py": BILLING,
            "shop/shipping.py": "def ship_parcel(parcel):\n    return parcel.weight\n",
            "shop/cart.py": "class Cart:\n    def total_due(self):\n        return 0\n",
            "README.md": "# Shop\n",
        },
    )
    return project


@pytest.mark.parametrize(
    "issue",
    [
        "Checkout crashes\nWith\n```\nKeyError: no exchange rate is known for EUR today\n```",
        "Wrong sum\nI expected `Invoice.total_due` to give another number than it does for me.",
        'It crashes\nTraceback (most recent call last):\n  File "/venv/x/cart.py", line 2, in run\n'
        '  File "C:\\venv\\shop\\billing.py", line 12, in total_due\nTypeError: oh no',
        "Wrong sum\nIt differs from https://shop.example/manual/Invoice.html#total_due for me.",
        "It crashes\n" + "Nothing of note here.\n" * 4000 + "See shop/billing.py#L71",
    ],
    ids=["message", "name", "traceback of another version", "link", "at the end of a long text"],
)
def test_an_issue_leads_to_the_whole_definition(ask, shop, issue):
    answer = ask(issue + TEMPLATE)
    first = answer.citations[0]
    assert (answer.lane, first.path) == ("issue", "shop/billing.py")
    assert (first.start_line, first.end_line) == TOTAL_DUE
    assert "73:         return sum(self.lines) * self.rates[currency]" in answer.text


@pytest.mark.parametrize(
    "query",
    [
        "Invoice.total_due",
        "shop/billing.py:71",
        "./shop/billing.py:71:9",
        'File "/srv/app/shop/billing.py", line 71, in total_due',
        'File "/srv/app/shop/billing.py", line 5, in total_due',
    ],
)
def test_one_definition_comes_whole_and_alone(ask, shop, query):
    answer = ask(query)
    lines = BILLING.split("\n")
    whole = "\n".join(f"{n}: {lines[n - 1]}".rstrip() for n in range(69, 74))
    assert whole in answer.text
    assert [hit.path for hit in answer.hits if not hit.is_use] == ["shop/billing.py"]


@pytest.mark.parametrize(
    ("frame", "parts", "function"),
    [
        ("\tat com.shop.Cart.total(Cart.java:7)", "com/shop/Cart.java", "total"),
        ("    at async Cart.total (/app/src/cart.ts:7:3)", "app/src/cart.ts", "total"),
        ("\tfrom lib/cart.rb:7:in `total'", "lib/cart.rb", "total"),
        ("lib/cart.rb:7:in 'Shop::Cart#empty?'", "lib/cart.rb", "empty?"),
        ("\t/go/src/cart.go:7 +0x1d", "go/src/cart.go", ""),
        ("shop/cart.(*Cart).Total.func1({0xc0?})\n\t/src/cart.go:7 +0x1d", "src/cart.go", "Total"),
        ("  3: shop::Cart::total::{{closure}}\n     at ./src/cart.rs:7:5", "src/cart.rs", "total"),
        ("#0 /app/Cart.php(7): rate()\n#1 [internal function]: Cart->sum()", "app/Cart.php", "sum"),
        ("thread 'main' panicked at src/cart.rs:7:5:", "src/cart.rs", ""),
        ("#0 /app/Cart.php(7): Cart->total()", "app/Cart.php", ""),
        ("Fatal error in /app/Cart.php on line 7", "app/Cart.php", ""),
        (r"   at Shop.Cart.Total() in C:\src\Cart.cs:line 7", "src/Cart.cs", ""),
        ("    #1 0x4f in total src/cart.c:7", "src/cart.c", "total"),
    ],
)
def test_frames_of_the_main_languages_are_read(frame, parts, function):
    lined = [location for location in locations_in(frame) if location.line]
    assert lined == [Location(tuple(parts.split("/")), 7, function)]


def test_what_a_named_function_calls_comes_before_its_other_neighbours(ask, shop):
    helpers = "".join(f"def {name}(x):\n    return x\n\n\n" for name in ("aa", "bb", "cc", "dd"))
    write_files(shop, {"shop/tax.py": f"{helpers}def levy_duty(x):\n    return cc(x)\n"})
    answer = ask("`levy_duty` is wrong\nI expected it to give another number than it does for me.")
    assert [cited.symbol for cited in answer.citations[:2]] == ["levy_duty", "cc"]


def test_only_a_confident_answer_is_volunteered_and_it_is_short(home, shop):
    long_body = "".join(f"    total += rate_{n} * weight_of_the_parcel\n" for n in range(130))
    write_files(shop, {"shop/freight.py": f"def freight_charge(parcel):\n{long_body}"})
    api.query("freight_charge", str(shop))  # builds the index
    for talk in (
        "",
        "ok",
        "work",
        "thanks, that works!",
        "Good morning. How are you today?",
        "go on",
    ):
        assert api.volunteer(talk, str(shop)) is None, talk
    answer = api.volunteer("freight_charge in shop/freight.py ignores the weight", str(shop))
    assert answer.confidence >= CONFIDENT
    assert read_citations(answer.text)[0].symbol == "freight_charge"
    assert 1000 < len(answer.text.encode()) <= 1700


def test_the_cited_block_has_every_hit_only_if_a_limit_is_given(ask, shop):
    issue = "Work on an item returns the item\n" + "Each part should do its work on the item. " * 2
    usual, limited = ask(issue, limit=None), ask(issue, limit=10)
    assert read_citations(limited.text) == limited.citations
    assert 0 < len(read_citations(usual.text)) < len(usual.citations)


def test_places_cover_each_line_once():
    chance = random.Random(7)
    pieces = ["\n", "# note\n", "X = 1\n", "class A:\n    y = 1\n", "    def m(self): pass\n"]
    for _ in range(60):
        long = "def f():\n" + "    x = 1\n" * chance.choice([1, 138, 139, 141, 300])
        text = "X = 1\n" + "".join(chance.choices([*pieces, long], k=chance.randrange(30)))
        outline = msgspec.msgpack.decode(document_of("a.py", text.encode()).outline, type=Outline)
        places = places_of(outline)
        assert (places[0].start, places[-1].end) == (1, outline.line_count)
        assert all(one.end + 1 == other.start for one, other in pairwise(places))
        ends = (item.end for item in outline.definitions if item.kind == "function")
        assert all(next(one for one in places if one.end >= end).definition for end in ends)
        assert all(0 <= one.end - one.start < MAX_CITED_LINES + 10 for one in places)
