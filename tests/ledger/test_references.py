"""Questions about references. `USE` marks a certain use, and `MAYBE` a possible one."""

import subprocess

import pytest

from ledger_gate.ledger.references.questions import recognise

PYTHON = {
    "shop/__init__.py": "from .cart import Cart as Basket\n",
    "shop/cart.py": """
class Cart:
    def total(self, tax): ...
    def show(self):
        return self.total(0)  # USE
class Gift(Cart): ...
class Bill:
    def total(self): ...  # total
def carts() -> list[Cart]: ...
""",
    "till.py": """
from shop import Basket, cart
def pay(bill: cart.Bill, thing):
    Basket().total(1)  # USE
    for one in cart.carts():
        one.total(2)  # USE
    thing.total()  # MAYBE
    return bill.total(), "total"
""",
    "tests/test_till.py": "from till import pay\ndef test_pay():\n    pay(1, 2)\ndef test(): ...\n",
}
TYPESCRIPT = {
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./web/*"],}}} // note',
    "web/cart.ts": "export default class Cart { total() {} }\nexport class Bill { total() {} }\n",
    "web/index.ts": "export { default as Basket } from './cart.js'\nexport * from './cart'\n",
    "web/till.ts": """
import { Basket, Bill } from '@/index'
class Gift extends Basket {}
export function pay(all: Basket[], bill: Bill, thing: any) {
  all.forEach((one) => one.total()) // USE
  thing.total() // MAYBE
  bill.total()
}
""",
}
JAVASCRIPT = {
    "cart.js": "function Cart() {}\nCart.prototype.total = function () {}\nmodule.exports = Cart\n",
    "till.js": "const Basket = require('./cart')\nnew Basket().total() // USE\n",
}
GO = {
    "go.mod": "module example.com/shop\n",
    "cart/cart.go": """package cart
type Cart struct{}
type Bill struct{}
type Gift struct{ *Cart }
func (c *Cart) total() {}
func (b Bill) total() {}
""",
    "cart/till.go": """package cart
func open() (*Gift, error) { return nil, nil }
func pay(b Bill) {
    g, _ := open()
    g.total() // USE
    b.total()
}
""",
}
RUST = {
    "rs/lib.rs": "mod cart;\nmod till;\npub use cart::Cart as Basket;\n",
    "rs/cart.rs": """pub struct Cart;
pub struct Bill;
impl Cart {
    pub fn new() -> Option<Self> { None }
    pub fn total(&self) {}
}
impl Bill { pub fn total(&self) {} }
""",
    "rs/till.rs": """use crate::{cart::Bill, Basket};
fn pay(bill: &Bill) {
    let one = Basket::new().unwrap();
    one.total(); // USE
    assert!(one.total()); // USE
    bill.total();
}
""",
}
JAVA = {
    "a/Cart.java": "package a;\npublic class Cart { public void total() {} }\n",
    "a/Till.java": "package a;\npublic class Till { public static Cart open() {} }\n",
    "b/Gift.java": """package b;
import a.Cart;
import static a.Till.open;
class Bill { void total() {} }
class Gift extends Cart {
  void pay(java.util.List<Cart> all, Bill bill) {
    total(); // USE
    all.get(0).total(); // USE
    open().total(); // USE
    bill.total();
  }
}
""",
}
RUBY = {
    "cart.rb": "class Cart\n  def total\n  end\n  def show\n    total # USE\n  end\nend\n",
    "till.rb": "def pay(total)\n  total\n  thing.total # MAYBE\nend\n",
}


def write(project, files):
    for path, text in files.items():
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text(text)


def places(answer):
    return {(one.path, one.line, one.certain) for one in answer.references}


@pytest.mark.parametrize("files", [PYTHON, TYPESCRIPT, JAVASCRIPT, GO, RUST, JAVA, RUBY])
def test_uses_are_resolved(project, ask, files):
    write(project, files)
    assert places(ask("uses of Cart.total")) == {
        (path, number, line.endswith("USE"))
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if line.endswith(("USE", "MAYBE"))
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Who calls `Cart.total()`?", ("callers", "Cart.total")),
        ("find all references to src/a.py:12", ("uses", "src/a.py:12")),
        ("subclasses of Cart", ("implementations", "Cart")),
        ("which tests cover the pay function", ("tests", "pay")),
        ("impact", ("impact", "")),
        ("tests for the login page", None),
    ],
)
def test_phrasings(query, expected):
    assert recognise(query) == expected


def test_the_other_questions(project, ask):
    write(project, PYTHON)
    assert places(ask("subclasses of Cart")) == {("shop/cart.py", 6, True)}
    assert places(ask("tests for Cart.total")) == {("tests/test_till.py", 2, True)}
    short = ask("callers of shop/cart.py:3", limit=1)
    assert short.total == 4 and "limit 4" in short.text
    assert "uses of Cart.total" in ask("Cart.total").text


def test_impact_follows_the_uncommitted_change(project, ask):
    write(project, PYTHON)
    for words in ("add -A", "-c user.name=a -c user.email=a@b commit -qm shop"):
        subprocess.run(["git", *words.split()], cwd=project, check=True)
    write(project, {"env/pyvenv.cfg": ""} | {f"env/lib/m{n}.py": "" for n in range(301)})
    assert not ask("impact").references
    write(project, {"shop/cart.py": PYTHON["shop/cart.py"].replace("]: ...", "]: return []")})
    assert places(ask("impact")) == {("till.py", 5, True), ("tests/test_till.py", 2, True)}


@pytest.mark.in_process
@pytest.mark.parametrize(
    ("files", "path", "old", "new", "told"),
    [
        (PYTHON, "shop/cart.py", "total(self, tax)", "amount(self, tax)", "Basket().total(1)"),
        (PYTHON, "shop/cart.py", "self, tax", "self, tax, tip", "one.total(2)"),
        (PYTHON, "shop/cart.py", "self, tax", "self, tax, tip=0", None),
        (PYTHON, "shop/cart.py", "def carts(", "def baskets(", "cart.carts()"),
        (PYTHON, "shop/cart.py", "def carts(", "from more import carts\ndef baskets(", None),
        (TYPESCRIPT, "web/cart.ts", "total", "amount", "one.total()"),
        (GO, "cart/cart.go", "total()", "total(tax int)", "g.total()"),
    ],
)
def test_a_missed_caller_is_told_once(session, files, path, old, new, told):
    write(session.project, files)
    session.consult()
    change = {"file_path": str(session.project / path), "old_string": old, "new_string": new}
    call = {"tool_name": "Edit", "tool_input": change, "tool_use_id": "edit"}
    session.fire("PreToolUse", **call)
    write(session.project, {path: files[path].replace(old, new, 1)})
    session.fire("PostToolUse", **call, tool_response={})
    first, second = (session.fire("Stop", last_assistant_message="Edited.") for _ in range(2))
    assert (first.decision == "deny") == bool(told)
    assert not told or (told in first.reason and "thing.total" not in first.reason)
    assert second.decision != "deny"
    receipts = ["systemMessage" in each.json for each in (first, second)]
    assert receipts == [not told, bool(told)]  # at the stop that ends the turn


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                "shop/cart.py": "class Cart: ...\n",
                "a.py": '"Cart"\nfrom shop.cart import (\n Cart,\n)\n# Cart\nf(Cart=1)\nCart()\n',
                "b.py": "from library import Cart\nCart()\n",
                "c.py": "import shop.cart, library\nlibrary.Cart()\nshop.cart.Cart()\n",
            },
            {"a.py": 7, "c.py": 3},
        ),
        (
            {
                "go.mod": "module example.com/shop\n",
                "cart/cart.go": "package cart\ntype Cart struct{}\n",
                "cart/a.go": "package cart\nvar s = `\nCart`\nvar c Cart\n",
                "b.go": 'package main\nimport "example.com/web"\nvar c web.Cart\n',
            },
            {"cart/a.go": 4},
        ),
        (
            {
                "cart.ts": "export class Cart {}\n",
                "a.ts": "import { Cart } from './cart'\n/*\nCart */\nnew Cart()\n",
                "b.ts": "import { Cart } from 'library'\nnew Cart()\n",
            },
            {"a.ts": 4},
        ),
    ],
)
def test_a_symbol_s_answer_shows_only_real_uses(project, ask, files, expected):
    write(project, files)
    assert {hit.path: hit.excerpt[0][0] for hit in ask("Cart").hits if hit.is_use} == expected


@pytest.mark.parametrize(
    ("path", "text", "query"),
    [
        ("a.swift", 'func total() {}\n// total\n"total"\n"\\(total())"\n', "uses of a.swift:1"),
        ("a.rb", "def paid?; end\ndef paid; end\nx.paid\nx.paid?\n", "callers of paid?"),
        ("a.go", "package a\ntype T int\nfunc (t *T) f() {\nt.f() }\n", "uses of (*T).f"),
        ("a.c", "int total() {}\nint f( {\n#define ALL \\\n total()\n", "uses of total"),
    ],
)
def test_the_use_on_the_fourth_line_is_found(project, ask, path, text, query):
    write(project, {path: text})
    assert [one.line for one in ask(query).references] == [4]


def test_a_question_that_is_too_large_says_so_and_is_finished_by_asking_again(
    project, ask, monkeypatch
):
    monkeypatch.setattr("ledger_gate.ledger.references.answers._PARSED_CHARACTERS", 1)
    monkeypatch.setattr("ledger_gate.ledger.references.codebase._CHARACTERS_IN_MEMORY", 1)
    write(project, PYTHON)
    first, second = (ask("uses of Cart.total") for _ in range(2))
    assert "Not final" in first.text and "Not final" not in second.text
    assert ("till.py", 4, False) in places(first) and ("till.py", 4, True) in places(second)
    assert second.total == 4
