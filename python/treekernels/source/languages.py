"""What the normalisation must know of each language. The names are its tree-sitter grammar's."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Language:
    """Each text but `grammar` is a list of words, separated by spaces."""

    # The module and function that give the grammar.
    grammar: str
    suffixes: str
    # Kinds of node that say nothing of what a program does. Comments need no entry.
    ignored: str
    functions: str
    # Kinds of node that give a name to a type or a macro.
    definitions: str
    calls: str = "call_expression"
    # Names from the standard library that stand where variables do.
    constants: str = ""
    # Each is a kind of node, "=" and the kind that a formatter may turn it into.
    synonyms: str = ""
    # Whether the grammar may take a variable for a type, as it does n in `vector<int> a(n)`.
    confuses_types: bool = False
    # Whether "{name}" in a plain string names a variable.
    formats_strings: bool = False


_C = Language(
    "tree_sitter_c.language",
    suffixes=".c .h",
    ignored="preproc_include",
    functions="function_definition",
    definitions="struct_specifier union_specifier enum_specifier type_definition "
    "preproc_function_def function_declarator",
    constants="EOF INT_MAX INT_MIN stdin stdout stderr",
    confuses_types=True,
)
_JAVASCRIPT = Language(
    "tree_sitter_javascript.language",
    suffixes=".js .jsx .mjs .cjs",
    ignored="import_statement hash_bang_line empty_statement",
    functions="function_declaration generator_function_declaration method_definition "
    "function_expression generator_function arrow_function",
    definitions="class_declaration",
    calls="call_expression new_expression",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    grammar="tree_sitter_typescript.language_typescript",
    suffixes=".ts .mts .cts",
    ignored=f"{_JAVASCRIPT.ignored} accessibility_modifier",
    definitions="class_declaration abstract_class_declaration interface_declaration "
    "type_alias_declaration enum_declaration type_parameter method_signature "
    "mapped_type_clause infer_type",
)

# Of two languages with one suffix, the first has it.
LANGUAGES = {
    "python": Language(
        "tree_sitter_python.language",
        suffixes=".py .pyw",
        ignored="import_statement import_from_statement future_import_statement "
        "string_start string_end line_continuation",
        functions="function_definition",
        definitions="class_definition",
        calls="call",
        synonyms="expression_list=tuple pattern_list=tuple_pattern",
    ),
    "java": Language(
        "tree_sitter_java.language",
        suffixes=".java",
        ignored="import_declaration package_declaration modifiers throws",
        functions="method_declaration constructor_declaration",
        definitions="class_declaration interface_declaration enum_declaration record_declaration "
        "type_parameter",
        calls="method_invocation",
    ),
    "c": _C,
    "cpp": replace(
        _C,
        grammar="tree_sitter_cpp.language",
        suffixes=".cpp .cc .cxx .c++ .hpp .hh .hxx .h .c",
        ignored="preproc_include using_declaration access_specifier",
        definitions=f"{_C.definitions} class_specifier alias_declaration "
        "type_parameter_declaration optional_type_parameter_declaration",
        constants=f"{_C.constants} cin cout cerr endl",
    ),
    "csharp": Language(
        "tree_sitter_c_sharp.language",
        suffixes=".cs",
        ignored="using_directive modifier preproc_region preproc_endregion empty_statement",
        functions="method_declaration constructor_declaration local_function_statement "
        "destructor_declaration operator_declaration accessor_declaration",
        definitions="class_declaration struct_declaration interface_declaration record_declaration",
        calls="invocation_expression object_creation_expression",
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": replace(_TYPESCRIPT, grammar="tree_sitter_typescript.language_tsx", suffixes=".tsx"),
    "go": Language(
        "tree_sitter_go.language",
        suffixes=".go",
        ignored="import_declaration package_clause empty_statement",
        functions="function_declaration method_declaration func_literal",
        definitions="type_spec type_alias method_elem",
        confuses_types=True,
    ),
    "rust": Language(
        "tree_sitter_rust.language",
        suffixes=".rs",
        ignored="use_declaration extern_crate_declaration visibility_modifier empty_statement",
        functions="function_item",
        definitions="struct_item enum_item enum_variant trait_item type_item macro_definition "
        "function_signature_item type_parameter const_parameter union_item",
        formats_strings=True,
        calls="call_expression macro_invocation",
    ),
}

_OTHER_NAMES = {"c++": "cpp", "c#": "csharp", "c_sharp": "csharp"}


def checked_language(name: object) -> str:
    key = str(name).lower()
    if (key := _OTHER_NAMES.get(key, key)) not in LANGUAGES:
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, not {name!r}")
    return key


def languages_by_suffix(only: str | None) -> dict[str, str]:
    names = reversed(LANGUAGES) if only is None else [only]
    by_suffix = {suffix: name for name in names for suffix in LANGUAGES[name].suffixes.split()}
    # A header may be of either language, and the grammar of C++ reads both.
    return by_suffix | ({".h": "cpp"} if only is None else {})
