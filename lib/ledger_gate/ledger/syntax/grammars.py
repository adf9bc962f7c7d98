"""Which syntax nodes are definitions, for each language that tree-sitter parses."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Grammar:
    module: str
    kinds: dict[str, str]
    """The kind of definition that each node type is."""
    wrappers: frozenset[str]
    """Node types that hold definitions without making them local."""
    nested: bytes | None = None
    """Any other node is entered only if this pattern is in its text. Most are skipped."""
    entry_point: str = "language"


def _kinds(**node_types: str) -> dict[str, str]:
    return {node: kind.rstrip("_") for kind, nodes in node_types.items() for node in nodes.split()}


def _wrappers(node_types: str) -> frozenset[str]:
    return frozenset(["ERROR", *node_types.split()])


_PYTHON = Grammar(
    "tree_sitter_python",
    _kinds(
        function="function_definition",
        class_="class_definition",
        variable="assignment",
        type="type_alias_statement",
    ),
    _wrappers(
        "block decorated_definition expression_statement if_statement else_clause elif_clause "
        "try_statement except_clause"
    ),
    rb"def |class ",
)
_JAVASCRIPT = Grammar(
    "tree_sitter_javascript",
    _kinds(
        function="function_declaration generator_function_declaration function_expression",
        method="method_definition abstract_method_signature",
        declaration="function_signature method_signature",
        class_="class_declaration abstract_class_declaration class",
        interface="interface_declaration",
        type="type_alias_declaration",
        enum="enum_declaration",
        namespace="internal_module module",
        variable="variable_declarator assignment_expression",
        field="field_definition public_field_definition property_signature pair",
        constant="enum_assignment",
    ),
    _wrappers(
        "export_statement lexical_declaration variable_declaration expression_statement class_body "
        "interface_body enum_body statement_block ambient_declaration"
    ),
    rb"function[ *]+\w|class \w|[=:] *+(?:async *)?(?:function|(?:\([^()]{0,200}+\)|\w++) *=>)"
    rb"|\n[ \t]++(?:async )?\w++\([^()\n]{0,200}+\)(?::[^\n]{0,80})? \{",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT, module="tree_sitter_typescript", entry_point="language_typescript"
)
_GO = Grammar(
    "tree_sitter_go",
    _kinds(
        function="function_declaration",
        method="method_declaration",
        declaration="method_elem",
        type="type_spec type_alias",
        constant="const_spec",
        variable="var_spec",
        field="field_declaration",
    ),
    _wrappers(
        "type_declaration const_declaration var_declaration var_spec_list struct_type "
        "interface_type field_declaration_list"
    ),
)
_RUST = Grammar(
    "tree_sitter_rust",
    _kinds(
        function="function_item",
        declaration="function_signature_item",
        struct="struct_item",
        enum="enum_item",
        union="union_item",
        trait="trait_item",
        type="type_item",
        impl="impl_item",
        namespace="mod_item",
        macro="macro_definition",
        constant="const_item static_item enum_variant",
        field="field_declaration",
    ),
    _wrappers("declaration_list field_declaration_list enum_variant_list foreign_mod_item"),
    rb"fn \w",
)
_JAVA = Grammar(
    "tree_sitter_java",
    _kinds(
        method="method_declaration constructor_declaration",
        class_="class_declaration record_declaration",
        interface="interface_declaration annotation_type_declaration",
        enum="enum_declaration",
        field="field_declaration constant_declaration",
        constant="enum_constant",
    ),
    _wrappers("class_body interface_body enum_body enum_body_declarations annotation_type_body"),
)
_C_SHARP = Grammar(
    "tree_sitter_c_sharp",
    _kinds(
        method="method_declaration constructor_declaration",
        function="local_function_statement",
        class_="class_declaration record_declaration",
        struct="struct_declaration",
        interface="interface_declaration",
        enum="enum_declaration",
        type="delegate_declaration",
        field="property_declaration event_declaration variable_declarator",
        constant="enum_member_declaration",
    ),
    _wrappers(
        "namespace_declaration declaration_list enum_member_declaration_list field_declaration "
        "event_field_declaration variable_declaration global_statement preproc_if preproc_else "
        "preproc_elif file_scoped_namespace_declaration"
    ),
)
_C = Grammar(
    "tree_sitter_c",
    _kinds(
        function="function_definition",
        struct="struct_specifier",
        class_="class_specifier",
        union="union_specifier",
        enum="enum_specifier",
        type="type_definition alias_declaration concept_definition",
        macro="preproc_function_def",
        constant="preproc_def enumerator",
        variable="declaration",
        field="field_declaration",
    ),
    _wrappers(
        "preproc_if preproc_ifdef preproc_else preproc_elif linkage_specification declaration_list "
        "namespace_definition template_declaration field_declaration_list enumerator_list"
    ),
)
_RUBY = Grammar(
    "tree_sitter_ruby",
    _kinds(
        function="method singleton_method", class_="class", module="module", variable="assignment"
    ),
    _wrappers("body_statement singleton_class"),
    rb"def |class |module ",
)
_PHP = Grammar(
    "tree_sitter_php",
    _kinds(
        function="function_definition",
        method="method_declaration",
        class_="class_declaration",
        interface="interface_declaration",
        trait="trait_declaration",
        enum="enum_declaration",
        constant="const_element enum_case",
        field="property_element",
    ),
    _wrappers(
        "namespace_definition compound_statement declaration_list enum_declaration_list "
        "const_declaration property_declaration"
    ),
    rb"function \w|class \w",
    "language_php",
)
_SHELL = Grammar(
    "tree_sitter_bash",
    _kinds(function="function_definition", variable="variable_assignment"),
    _wrappers("declaration_command"),
    rb"\(\)|function ",
)

BY_SUFFIX = {
    suffix: grammar
    for suffixes, grammar in [
        ("py pyi pyw", _PYTHON),
        ("js jsx mjs cjs", _JAVASCRIPT),
        ("ts mts cts", _TYPESCRIPT),
        ("tsx", replace(_TYPESCRIPT, entry_point="language_tsx")),
        ("go", _GO),
        ("rs", _RUST),
        ("java", _JAVA),
        ("cs", _C_SHARP),
        ("c", _C),
        ("h cc cpp cxx hh hpp hxx ipp cu", replace(_C, module="tree_sitter_cpp")),
        ("rb rake gemspec", _RUBY),
        ("php", _PHP),
        ("sh bash zsh bats", _SHELL),
    ]
    for suffix in suffixes.split()
}
