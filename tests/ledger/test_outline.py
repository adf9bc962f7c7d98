"""Each sample marks a definition with `@kind name lines` at the end of its first line."""

import random
import re

import pytest

from ledger_gate.ledger.documents import build
from ledger_gate.ledger.syntax.comments import comment_runs
from ledger_gate.ledger.syntax.outline import outline

SAMPLES = {
    "a.py": """LIMIT = 3  @variable LIMIT 1
class Cart:  @class Cart 6
    @property
    async def total(self):  @method Cart.total 4
        def inner():  @function total.inner 2
            local = 1
        return 0
if LIMIT:
    def fallback(): pass  @function fallback 1
""",
    "a.js": """const path = require("path");
export default class Cart {  @class Cart 3
  total() { const local = 1; }  @method Cart.total 1
}
export const load = async (id) => {  @function load 3
  const onDone = () => id;  @function load.onDone 1
};
Cart.prototype.clear = function clear() {};  @method Cart.clear 1
(function () {
  function hidden() {}  @function hidden 1
})();
module.exports = {
  start() {},  @method exports.start 1
};
""".replace("module.exports = {", "module.exports = {  @variable module.exports 3"),
    "a.ts": """export interface Shape {  @interface Shape 3
  area(): number;  @declaration Shape.area 1
}
export type Id = string;  @type Id 1
enum Color { Red }  @enum Color 1
export abstract class Base<T> {  @class Base 3
  private items: T[] = [];  @field Base.items 1
}
""",
    "a.tsx": "export function Page() { return <b>hi</b>; }  @function Page 1\n",
    "a.go": """package a
const (
\tMaxItems = 3  @constant MaxItems 1
)
type Cart[T any] struct {  @type Cart 3
\titems []T  @field Cart.items 1
}
func (c *Cart[T]) Total() int { return 0 }  @method Cart.Total 1
func New() {}  @function New 1
""",
    "a.rs": """pub struct Cart<T>(T);  @struct Cart 1
pub trait Priced {  @trait Priced 3
    fn price(&self) -> u8;  @declaration Priced.price 1
}
impl<T> Priced for Cart<T> {  @impl Cart 3
    fn price(&self) -> u8 { 0 }  @method Cart.price 1
}
macro_rules! twice { () => {} }  @macro twice 1
const MAX: u8 = 1;  @constant MAX 1
""",
    "A.java": """public class Cart {  @class Cart 5
  static final int MAX = 1;  @field Cart.MAX 1
  int total() { int local = 0; return local; }  @method Cart.total 1
  record Line() {}  @class Cart.Line 1
}
""",
    "a.cs": """namespace Shop;
public class Cart  @class Cart 6
{
    const int Max = 1;  @field Cart.Max 1
    public int Count { get; set; }  @field Cart.Count 1
    public T Total<T>() => default;  @method Cart.Total 1
}
""",
    "a.c": """#define MAX 3  @constant MAX 1
struct cart {  @struct cart 3
  int count;  @field cart.count 1
};
typedef int (*handler)(int);  @type handler 1
int total(void);  @declaration total 1
static struct cart *make(void) { return 0; }  @function make 1
""",
    "a.cpp": """namespace shop {
template <typename T> class Cart {  @class Cart 3
  T& first() { return *p; }  @method Cart.first 1
};
int Till::total() const { return 0; }  @method Till.total 1
}
""",
    "a.rb": """module Shop  @module Shop 7
  class Cart < Base  @class Shop.Cart 5
    MAX = 3  @variable Cart.MAX 1
    def empty?; end  @method Cart.empty? 1
    def self.build; end  @method Cart.build 1
  end
end
""",
    "a.php": """<?php
namespace Shop;
final class Cart {  @class Cart 5
  const MAX = 1;  @constant Cart.MAX 1
  private $items;  @field Cart.items 1
  public function total() {}  @method Cart.total 1
}
function helper() {}  @function helper 1
""",
    "deploy": """#!/usr/bin/env bash
export TARGET=prod  @variable TARGET 1
roll_out() {  @function roll_out 3
  local step=1
}
""",
    "a.swift": """public final class Cart: Base {  @class Cart 5
    func total() -> Int {  @method Cart.total 3
        0
    }
}
""",
    "a.ex": """defmodule Shop.Cart do  @module Shop.Cart 5
  def total(cart) do  @function Cart.total 3
    0
  end
end
""",
    "a.sql": """CREATE TABLE IF NOT EXISTS shop."order_lines" (  @table order_lines 3
  id int
);
""",
    "a.yaml": "server:  @key server 2\n  port: 80  @key server.port 1\n",
    "a.md": (
        "# Setup  @heading Setup 7\n````md\n```sh\n# a comment\n```\n````\n\n"
        "Usage  @heading Usage 2\n-----\n"
    ),
}
MARK = re.compile(r"  @(\w+) (\S+) (\d+)$", re.MULTILINE)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("name", SAMPLES)
def test_definitions_have_their_kinds_and_lines(name, newline):
    expected = [
        (mark[2], mark[1], number, number + int(mark[3]) - 1)
        for number, line in enumerate(SAMPLES[name].split("\n"), 1)
        if (mark := MARK.search(line))
    ]
    data = MARK.sub("", SAMPLES[name]).replace("\n", newline).encode()
    found = [(item.qualified_name, item.kind, item.start, item.end) for item in outline(name, data)]
    assert found == expected


def test_a_syntax_error_does_not_hide_what_follows():
    data = b"def broken(:\n    ((\n\nclass Intact:\n    def method(self):\n        pass\n"
    assert {"Intact", "method"} <= {item.name for item in outline("a.py", data)}


def test_a_file_that_stalls_its_parser_is_outlined_by_pattern():
    data = b"class Early {}\n" + b"a<\n" * 80_000 + b"class Late {}\n"
    assert [item.name for item in outline("a.cs", data)] == ["Early", "Late"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "a.js",
            b"// @flow\nexport default (Base: Class<P>): Class<P> =>\n  class extends Base {\n"
            b"    total(at: ?number): N.Sum {\n      return 1;\n    }\n  };\n",
        ),
        ("a.h", b"SHOP_BEGIN_NAMESPACE\r\n\nnamespace detail {\nint total() { return 1; }\n}\n"),
    ],
)
def test_flow_types_and_bracketing_macros_hide_no_definition(name, data):
    assert [(item.name, item.start) for item in outline(name, data)] == [("total", 4)]


@pytest.mark.parametrize(
    ("name", "data", "method"),
    [
        ("a.rs", b"impl Cart {\n    cfg_unix! {\n        pub(crate) fn sum() {}\n    }\n}", "sum"),
        ("a.cc", b"struct Cart {\n  int operator()(int at) { return at; }\n};\n", "operator()"),
        ("a.rb", b"class Cart\n  def [](at)\n  end\nend\n", "[]"),
        ("a.js", b"class Cart {\n  #sum() {}\n}\n", "#sum"),
    ],
)
def test_operators_private_methods_and_items_in_macros_are_found(name, data, method):
    found = [(item.qualified_name, item.kind) for item in outline(name, data)]
    assert found[1:] == [(f"Cart.{method}", "method")]


def test_a_macro_with_a_syntax_of_its_own_is_left_closed():
    data = b"use a;\nflags! {\n    pub struct Mode: u8 { const A = 1; }\n}\nfn after() {}\n"
    assert [item.name for item in outline("a.rs", data)] == ["after"]


@pytest.mark.parametrize(
    ("name", "data", "runs"),
    [
        ("a.c", b"#if A\n/* one\n two */\nx; // code\n  // three\n", [1, 2, 1, 1]),
        ("a.py", b'# one\nx = """\n# no\n"""\ndef f():\n  """two\n\n  """\n  y\n', [0, 1, 4, 3]),
        ("a.rb", b"x\r\n# one\r\n# two\r\n", [1, 2]),
        ("a.c", b"/* never closed\n" * 100_000, [0, 100_001]),
        ("a.md", b"# Heading\n// text\n", []),
    ],
    ids=["block", "docstring after a string", "CRLF", "unclosed", "prose"],
)
def test_lines_of_comment_are_told_from_code(name, data, runs):
    assert comment_runs(name, data) == runs


@pytest.mark.parametrize("name", SAMPLES)
def test_mangled_files_give_lines_inside_the_file(name, tmp_path):
    chance = random.Random(name)
    pieces = re.findall(rb"\w+|\W", MARK.sub("", SAMPLES[name]).encode())
    for _ in range(30):
        kept = [chance.choice([*pieces, b"\xff"]) if chance.random() < 0.15 else p for p in pieces]
        data = b"".join(kept[: chance.randint(1, len(kept))])
        line_count = data.removesuffix(b"\n").count(b"\n") + 1
        for item in outline(name, data):
            assert 1 <= item.start <= item.line <= item.end <= line_count, data
        (tmp_path / name).write_bytes(data)
        document = build(str(tmp_path), name)
        assert (
            len(
                {
                    codes.decode("utf-32-le").count("\n")
                    for codes in (document.name_codes, document.body_codes)
                }
            )
            == 1
        )
