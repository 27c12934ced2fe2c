"""What the normalisation must know of each language. The names are its tree-sitter grammar's."""

from dataclasses import dataclass, replace

from treekernels.source import lexers


@dataclass(frozen=True)
class Language:
    """Each text but `grammar` is a list of words, separated by spaces."""

    # The module and function that give the grammar.
    grammar: str
    suffixes: str
    # Kinds of node that say nothing of what a program does. Comments need no entry.
    ignored: str
    imports: str
    functions: str
    # Kinds of node that give a name to a type or a macro.
    definitions: str
    calls: str = "call_expression"
    # Keywords that say nothing of what a program does.
    modifiers: str = ""
    # Functions that import, if a whole statement at the top of a file calls them.
    loaders: str = ""
    # Kinds of node that are names, besides identifiers.
    names: str = ""
    # Kinds of node in which a name is a type's, where the grammar has no kind for such names.
    type_holders: str = ""
    # Names from the standard library that stand where variables do.
    constants: str = ""
    # Each is a kind of node, "=" and the kind that a formatter may turn it into.
    synonyms: str = ""
    # Whether the grammar may take a variable for a type, as it does n in `vector<int> a(n)`.
    confuses_types: bool = False
    # Whether "{name}" or "$name" in a plain string names a variable.
    formats_strings: bool = False
    # Whether it has `#if`, and `#define`.
    has_conditionals: bool = False
    has_macros: bool = False
    # Whether the grammar fails on a line in brackets that is indented less than its statement.
    joins_bracketed_lines: bool = False


_C = Language(
    "tree_sitter_c.language",
    suffixes=".c .h",
    ignored="storage_class_specifier type_qualifier attribute_specifier attribute_declaration "
    "ms_declspec_modifier ms_call_modifier",
    imports="preproc_include",
    functions="function_definition",
    definitions="struct_specifier union_specifier enum_specifier type_definition "
    "preproc_function_def function_declarator",
    constants="EOF INT_MAX INT_MIN stdin stdout stderr",
    confuses_types=True,
    has_conditionals=True,
    has_macros=True,
)
_JAVASCRIPT = Language(
    "tree_sitter_javascript.language",
    suffixes=".js .jsx .mjs .cjs",
    ignored="hash_bang_line empty_statement",
    imports="import_statement",
    functions="function_declaration generator_function_declaration method_definition "
    "function_expression generator_function arrow_function",
    definitions="class_declaration class",
    calls="call_expression new_expression",
    modifiers="export default static var let const",
    loaders="require",
    synonyms="variable_declaration=lexical_declaration",
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    grammar="tree_sitter_typescript.language_typescript",
    suffixes=".ts .mts .cts",
    ignored=f"{_JAVASCRIPT.ignored} accessibility_modifier override_modifier",
    imports="import_statement import_alias",
    definitions="class_declaration abstract_class_declaration interface_declaration "
    "type_alias_declaration enum_declaration type_parameter method_signature "
    "mapped_type_clause infer_type class function_signature abstract_method_signature",
    modifiers=f"{_JAVASCRIPT.modifiers} readonly abstract declare",
    synonyms=f"{_JAVASCRIPT.synonyms} abstract_class_declaration=class_declaration",
)

# Of two languages with one suffix, the first has it.
LANGUAGES = {
    "python": Language(
        "tree_sitter_python.language",
        suffixes=".py .pyw",
        ignored="string_start string_end line_continuation",
        imports="import_statement import_from_statement future_import_statement",
        functions="function_definition",
        definitions="class_definition",
        calls="call",
        synonyms="expression_list=tuple pattern_list=tuple_pattern",
        joins_bracketed_lines=True,
    ),
    "java": Language(
        "tree_sitter_java.language",
        suffixes=".java",
        ignored="package_declaration modifiers throws",
        imports="import_declaration",
        functions="method_declaration constructor_declaration compact_constructor_declaration",
        definitions="class_declaration interface_declaration enum_declaration record_declaration "
        "type_parameter",
        calls="method_invocation",
    ),
    "c": _C,
    "cpp": replace(
        _C,
        grammar="tree_sitter_cpp.language",
        suffixes=".cpp .cc .cxx .c++ .hpp .hh .hxx .h .c",
        ignored=f"{_C.ignored} access_specifier virtual_specifier explicit_function_specifier "
        "noexcept throw_specifier",
        imports="preproc_include using_declaration",
        modifiers="virtual inline constexpr",
        definitions=f"{_C.definitions} class_specifier alias_declaration "
        "type_parameter_declaration optional_type_parameter_declaration "
        "variadic_type_parameter_declaration concept_definition",
        constants=f"{_C.constants} cin cout cerr endl",
    ),
    "csharp": Language(
        "tree_sitter_c_sharp.language",
        suffixes=".cs",
        ignored="modifier attribute_list preproc_region preproc_endregion "
        "preproc_pragma preproc_nullable empty_statement",
        imports="using_directive",
        functions="method_declaration constructor_declaration local_function_statement "
        "destructor_declaration operator_declaration conversion_operator_declaration "
        "accessor_declaration property_declaration indexer_declaration",
        definitions="class_declaration struct_declaration interface_declaration record_declaration "
        "enum_declaration delegate_declaration type_parameter",
        calls="invocation_expression object_creation_expression",
        modifiers="namespace",
        names="implicit_parameter",
        has_conditionals=True,
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": replace(_TYPESCRIPT, grammar="tree_sitter_typescript.language_tsx", suffixes=".tsx"),
    "go": Language(
        "tree_sitter_go.language",
        suffixes=".go",
        ignored="package_clause empty_statement",
        imports="import_declaration",
        functions="function_declaration method_declaration func_literal",
        definitions="type_spec type_alias method_elem",
        names="label_name",
        confuses_types=True,
    ),
    "rust": Language(
        "tree_sitter_rust.language",
        suffixes=".rs",
        ignored="visibility_modifier function_modifiers mutable_specifier attribute_item "
        "inner_attribute_item empty_statement",
        imports="use_declaration extern_crate_declaration",
        functions="function_item",
        definitions="struct_item enum_item enum_variant trait_item type_item macro_definition "
        "function_signature_item type_parameter const_parameter union_item associated_type",
        names="metavariable",
        formats_strings=True,
        calls="call_expression macro_invocation",
    ),
    "kotlin": Language(
        "tree_sitter_kotlin.language",
        suffixes=".kt .kts",
        ignored="package_header modifiers parameter_modifiers file_annotation shebang",
        imports="import",
        functions="function_declaration secondary_constructor anonymous_initializer getter setter",
        definitions="class_declaration object_declaration type_alias type_parameter",
        calls="call_expression infix_expression",
        modifiers="val var",
        names="label",
        type_holders="user_type",
        synonyms="do_while_statement=do_statement",
        formats_strings=True,
    ),
    "php": Language(
        "tree_sitter_php.language_php",
        suffixes=".php .phtml",
        ignored="php_tag php_end_tag visibility_modifier static_modifier final_modifier "
        "abstract_modifier readonly_modifier var_modifier attribute_list empty_statement "
        "heredoc_start heredoc_end",
        imports="namespace_use_declaration require_expression require_once_expression "
        "include_expression include_once_expression",
        functions="function_definition method_declaration anonymous_function arrow_function",
        definitions="class_declaration interface_declaration trait_declaration enum_declaration",
        calls="function_call_expression member_call_expression nullsafe_member_call_expression "
        "scoped_call_expression object_creation_expression",
        names="name variable_name",
        type_holders="named_type base_clause class_interface_clause",
        constants="$_GET $_POST $_SESSION $_SERVER PHP_EOL STDIN",
        synonyms="encapsed_string=string",
    ),
    "ruby": Language(
        "tree_sitter_ruby.language",
        suffixes=".rb .rake",
        ignored="empty_statement heredoc_end",
        imports="",
        functions="method singleton_method",
        definitions="class module",
        calls="call",
        modifiers="do then end private protected public",
        loaders="require require_relative",
        names="constant instance_variable class_variable global_variable simple_symbol "
        "hash_key_symbol heredoc_beginning",
        synonyms="for=for_statement while=while_statement until=while_statement "
        "do_block=block block_body=body_statement",
    ),
    "scala": Language(
        "tree_sitter_scala.language",
        suffixes=".scala .sc",
        ignored="modifiers access_modifier annotation",
        imports="import_declaration",
        functions="function_definition",
        definitions="class_definition object_definition trait_definition enum_definition "
        "full_enum_case type_definition type_parameters covariant_type_parameter "
        "contravariant_type_parameter function_declaration class_parameter",
        calls="call_expression infix_expression",
        modifiers="val var",
        synonyms="indented_block=block var_definition=val_definition",
    ),
}

_OTHER_NAMES = {"c++": "cpp", "c#": "csharp", "c_sharp": "csharp"}


def checked_language(name: object) -> str:
    """One of `LANGUAGES`, or else a language that is compared by its tokens."""
    key = str(name).lower()
    if (key := _OTHER_NAMES.get(key, key)) in LANGUAGES:
        return key
    if not isinstance(name, str) or (known := lexers.language_named(key)) is None:
        raise ValueError(
            f"language must be one of {', '.join(LANGUAGES)}, or text, or another that "
            f"Pygments knows, not {name!r}"
        )
    return known


def languages_by_suffix(only: str | None) -> dict[str, str]:
    if only is not None and only not in LANGUAGES:
        return dict.fromkeys(lexers.suffixes_of(only), only)
    names = reversed(LANGUAGES) if only is None else [only]
    by_suffix = {suffix: name for name in names for suffix in LANGUAGES[name].suffixes.split()}
    # A header may be of either language, and the grammar of C++ reads both.
    return by_suffix | ({".h": "cpp"} if only is None else {})
