"""Small programs in every language. `$name` is a name that a copier would change."""

import re
from importlib import import_module
from string import Template

C_FUNCTIONS = [
    """int $total(int $values[], int $count) {
    int $sum = 0;
    for (int $at = 0; $at < $count; $at++) {
        if ($values[$at] % 2 == 0) {
            $sum += $values[$at] * 3;
        }
    }
    return abs($sum);
}""",
    """int $divisor(int $first, int $second) {
    while ($second != 0) {
        int $rest = $first % $second;
        $first = $second;
        $second = $rest;
    }
    return $first > 100 ? $divisor($first, 7) : $first;
}""",
    """double $unused(double $angle) {
    return sqrt($angle / 2.5) - 1.0;
}""",
    """void $other(char $text[]) {
    switch ($text[0]) {
        case 'a': puts("vowel"); break;
        default: exit(1);
    }
}""",
]
SCRIPT_FUNCTIONS = [
    re.sub(
        r"\bint ",
        "let ",
        re.sub(
            r"^\w+(.*)",
            lambda m: "function" + re.sub(r"\b(int|double|char) |\[\]", "", m[1]),
            function,
        ),
    )
    for function in C_FUNCTIONS
]
CLASS_FUNCTIONS = [re.sub(r"(\w+) (\$\w+)\[\]", r"\1[] \2", function) for function in C_FUNCTIONS]
PYTHON_FUNCTIONS = [
    """def $total($values, $count):
    $sum = 0
    for $at in range($count):
        if $values[$at] % 2 == 0:
            $sum += $values[$at] * 3
    return abs($sum)""",
    """def $divisor($first, $second):
    while $second != 0:
        $first, $second = $second, $first % $second
    print(f"found {$first}")
    return $divisor($first, 7) if $first > 100 else $first""",
    """def $unused($angle):
    return math.sqrt($angle / 2.5) - 1.0""",
    """def $other($text):
    with open($text) as $file:
        yield from {$line.strip(): None for $line in $file}""",
]
GO_FUNCTIONS = [
    """func $total($values []int, $count int) int {
    $sum := 0
    for $at := 0; $at < $count; $at++ {
        if $values[$at] % 2 == 0 {
            $sum += $values[$at] * 3
        }
    }
    return max($sum, 0)
}""",
    """func $divisor($first int, $second int) int {
    for $second != 0 {
        $first, $second = $second, $first % $second
    }
    fmt.Println($divisor($first, 7))
    return $first
}""",
    """func $unused($angle float64) float64 {
    return math.Sqrt($angle / 2.5) - 1.0
}""",
    """func $other($text chan string) {
    defer close($text)
    $text <- "done"
}""",
]
RUST_FUNCTIONS = [
    """fn $total($values: &[i32], $count: usize) -> i32 {
    let mut $sum = 0;
    for $at in 0..$count {
        if $values[$at] % 2 == 0 {
            $sum += $values[$at] * 3;
        }
    }
    $sum.abs()
}""",
    """fn $divisor(mut $first: u32, mut $second: u32) -> u32 {
    while $second != 0 {
        ($first, $second) = ($second, $first % $second);
    }
    println!("{}", $first);
    $divisor($first, 7)
}""",
    """fn $unused($angle: f64) -> f64 {
    ($angle / 2.5).sqrt() - 1.0
}""",
    """fn $other($text: Option<String>) {
    match $text { Some($line) => drop($line), None => panic!("none") }
}""",
]

# The suffix, the text around the functions, and the functions.
LANGUAGES = {
    "python": (".py", "import math\n{}", PYTHON_FUNCTIONS),
    "java": (".java", "import java.util.*;\nclass $Holder {{\n{}\n}}", CLASS_FUNCTIONS),
    "c": (".c", "#include <math.h>\n{}", C_FUNCTIONS),
    "cpp": (".cpp", "using namespace std;\n{}", C_FUNCTIONS),
    "csharp": (".cs", "using System;\nclass $Holder {{\n{}\n}}", CLASS_FUNCTIONS),
    "javascript": (".js", "import 'math';\n{}", SCRIPT_FUNCTIONS),
    "typescript": (".ts", "import 'math';\n{}", SCRIPT_FUNCTIONS),
    "tsx": (".tsx", "import 'math';\n{}", SCRIPT_FUNCTIONS),
    "go": (".go", "package main\n{}", GO_FUNCTIONS),
    "rust": (".rs", "use std::io;\n{}", RUST_FUNCTIONS),
}


def program(language, order=(0, 1), ending=""):
    """Functions 0 and 1 are the work, 2 is dead code, and 3 does something else."""
    _, frame, functions = LANGUAGES[language]
    template = Template(frame.format("\n\n".join(functions[at] for at in order)) + "\n")
    return template.substitute({name: name + ending for name in template.get_identifiers()})


def reformatted(text, language):
    marker = "#" if language == "python" else "//"
    lines = (
        f"{line.replace('    ', chr(9)).replace(' = ', '=')}  {marker} note\n"
        for line in text.splitlines()
    )
    return f"{marker} by someone else\n" + "\n".join(lines)


def rules_of(language):
    """Its grammar, for tree-sitter's own Python package."""
    from tree_sitter import Language

    from treekernels.source import languages

    module, _, function = languages.LANGUAGES[language].grammar.partition(".")
    return Language(getattr(import_module(module), function)())


def write_files(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return [str(folder / name) for name in texts]
