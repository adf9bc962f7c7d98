"""Python 3.14 evaluates annotations late, in the class's scope. These tests may run on 3.11."""

import ast

from tests.support.tools import CHECKOUT


def test_no_field_hides_a_name_that_an_annotation_of_its_class_uses():
    hidden = []
    for path in (CHECKOUT / "lib").rglob("*.py"):
        source = path.read_text()
        nodes = ast.walk(ast.parse(source)) if "class " in source else ()
        for holder in (node for node in nodes if isinstance(node, ast.ClassDef)):
            fields = [line for line in holder.body if isinstance(line, ast.AnnAssign)]
            members = {field.target.id for field in fields}
            members |= {line.name for line in holder.body if isinstance(line, ast.FunctionDef)}
            parts = (part for field in fields for part in ast.walk(field.annotation))
            used = {part.id for part in parts if isinstance(part, ast.Name)}
            hidden += [f"{path.name}: {holder.name}.{name}" for name in members & used]
    assert hidden == []
