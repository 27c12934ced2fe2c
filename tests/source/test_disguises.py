"""What must not change a tree, what must, and the functions that a file gives."""

from string import Template

import pytest
from hypothesis import given
from hypothesis import strategies as st

import treekernels as tk
from treekernels.source.grammars import syntax_of
from treekernels.source.reading import parse_source_with_spans

PLAIN_C = 'int f(int a) { return printf("%d", a - -1); }'
BRACKETS = "def f(a):\n    x = [a +{0}a, '(', g(a.{0}b)]\n    return x\ndef g(): pass"

EQUIVALENTS = [
    (
        "c",
        PLAIN_C,
        'static inline int f(register const int a) { return printf("%d", a - -1); }',
        '__attribute__((cold)) extern int f(volatile int a) { return printf("%d", a - -1); }',
        "#define SAY printf\n" + PLAIN_C.replace("printf", "SAY"),
        "#define SAY OUT // Mine.\n#define OUT printf\n" + PLAIN_C.replace("printf", "SAY"),
        '#define I int\n#define M -1\n#define B {\nI f(I a) B return printf("%d", a -M); }',
        PLAIN_C.replace(" ", "\xa0").replace("printf", "pri\u200bntf"),
        "#define GUARD \n#define a a\n" + PLAIN_C,
        "#define printf puts\n#undef printf\n" + PLAIN_C,
        "#if 0\nint g() { it's junk\n#endif\n" + PLAIN_C,
        "#if 0\n#define printf puts\n#else\n" + PLAIN_C + "\n#endif",
        'API int f(int a) { return printf("%d", a - -1); }',
        'DEPRECATED("why") int CALL f(int a) { return printf("%d", a - -1); }',
    ),
    (
        "c",
        "#define F(x) g(x) + 2\nint a;",
        "#define F(x) g(x) /* One. */ + 2 // Two.\nint a;",
        "# /* It's\n long. */ define F(x /**/) g(x) \\\n /* So. */ + \\\n 2 \nint a;",
        "#define TWO 2\n#define F(é) g(é) + TWO\nint a;",
    ),
    (
        "cpp",
        "class W : B { W() {} int f() { cout << max(1, 2); } };",
        "class API W final : public B { explicit W() {} int f() { cout << max(1, 2); } };",
        "class Q(a) W : B { W() {} virtual int f() const override { cout << max(1, 2); } };",
        "class W : B { W() {} int f() NOEXCEPT { std::cout << std :: max(1, 2); } };",
    ),
    ("cpp", "int a = b::c::f();", "namespace n = b::c;\nint a = n::f();"),
    (
        "python",
        "from m import root, Box\nclass A:\n    def f(self, x): return root(Box(x.r()))",
        "from m import root as r, Box as B\nclass A:\n    def f(self, x): return r(B(x.r()))",
    ),
    ("python", "import os.path\nos.path.join(a)", "import os.path as p\np.join(a)"),
    ("python", *(BRACKETS.format(gap) for gap in (" ", "\n", "\n  ", " # It's (\n\n", "\\\n"))),
    (
        "python",
        "class A:\n    def f(self):\n        self.x = g\n        (self.x(a[1:]))",
        "class A:\n    def f(self):\n        self.y = g\n        (self\n         .y(a[1 # c\n:]))",
    ),
    (
        "javascript",
        "import {read} from 'm'; function f() { let a = read(); } class A { g() {} }",
        "import {read as r} from 'm'; export function f() { var a = r(); } class A { g() {} }",
        "const {read: r} = require('m'); function f() { const a = r(); } class A { static g() {} }",
        "const r = require('m').read; function f() { let a = r(); } export default class A {g(){}}",
    ),
    ("javascript", "import a from 'm'; a();", "import b from 'm'; b();", "var c = require(1); c()"),
    (
        "typescript",
        "import {T} from 'm'; class A { x: T; g() {} }",
        "import {T as U} from 'm'; abstract class A { private readonly x: U; override g() {} }",
    ),
    (
        "rust",
        "use a::{Map, swap}; fn f() { let a: Map = swap(); }",
        "use a::{Map as M, swap as s}; #[inline] pub const fn f() { let mut a: M = s(); }",
    ),
    (
        "csharp",
        "class A { void f() { g(new Random()); } }",
        "using R = System.Random; namespace N; class A { [Test] void f() { g(new /**/ R()); } }",
        "class A {\n#if B\nvoid f() {\n#else\nvoid f(int a) {\n#endif\ng(new Random()); } }",
    ),
    ("go", 'package a\nimport "fmt"\nvar a = fmt.F()', 'package b\nimport f "fmt"\nvar a = f.F()'),
    (
        "kotlin",
        "import a.Box\nfun f() {\n val a: Box = Box()\n}",
        "package p\nimport a.Box as B\nprivate inline fun f() {\n var a: B = B()\n}",
    ),
    (
        "php",
        "<?php class A { function f(Box $a) { return new Box('x'); } }",
        "<?php namespace N; use M\\Box as B; require_once 'm.php';\n"
        'final class A { public static function f(B $a) { return new B("x"); } } ?>',
    ),
    (
        "ruby",
        "class A\n def f(a)\n  a.each { |x| if x then p x end }\n end\nend",
        "require 'm'\nclass A\n private\n def f a\n  a.each do |x|\nif x\np(x)\nend\nend\nend\nend",
    ),
    (
        "scala",
        "import a.Box\nobject A { def f(): Box = { val a = Box(); a } }",
        "package p\nimport a.{Box => B}\nobject A:\n  private def f(): B =\n    var a = B()\n    a",
    ),
    ("r", "f <- function(x) sum(x) + 1", "# Mine.\ng.h <- function(é)\n  sum(é)+1 # So."),
    ("haskell", "f x = x + 1", "{- Mine. -}\ng  y = y+1 -- So."),
    ("text", "One, two\nthree.", "  One,two three.\n"),
]


@pytest.mark.parametrize(
    ("language", "plain", "disguised"),
    [(language, plain, other) for language, plain, *others in EQUIVALENTS for other in others],
)
def test_a_disguise_changes_nothing(language, plain, disguised):
    tree = tk.parse_source(plain, language)
    assert "ERROR" not in str(tree)
    assert str(tk.parse_source(disguised, language)) == str(tree)


# Each way to bring in a name. `$$` is the language's own sign.
NAMES = {
    "csharp": "delegate int $D(int $a); enum $E { $R } record $P(int $x); class $A<$T> {"
    " int $Q => 1; void $f() { g($b => $b(1), ($c, $d) => $c, new $D($f), new $T(), new $E());"
    " var $q = from $r in s let $t = $r select $t; if (o is int $n) goto $l; $l: ; } }",
    "java": "record $P(int $x) { $P { g($p.$x(), $y -> $y, $P::$x); $l: for (;;) break $l; } }",
    "cpp": "#define $push push_back\ntemplate<class $T> concept $C = true;\n"
    "template<class... $U> void $f($U... $u) { auto [$a, $b] = [](int $c) {}; $a.$push($C<int>); }",
    "javascript": "x = class $A { #$p = 1; $m() { $l: for (;;) new $A(this.#$p); } };",
    "typescript": "declare function $f<$T>($a: $T): void; abstract class $A { abstract $g(): 1 }"
    " $f($x.$g());",
    "rust": "trait $A { type $B; fn $f<'$a>($x: &'$a Self::$B) { '$l: loop { |$y| $y(1); } } }"
    " macro_rules! $m { ($$$e:expr) => { $$$e } }",
    "kotlin": "typealias $N = Int\nclass $A<$T>(val $x: $T) {\n fun $f($a: $N): $A<$T> {\n"
    '  $l@ for ($i in 1 until $a) { println("$$$i and $${$a} $$$x") }\n'
    "  return $A($x).$f($a).map { $q -> $q(1) }\n }\n}",
    "php": "<?php class $A extends $B { const $K = 1; function $f($A $$$a) {"
    ' echo "a $$$a {$$$a->$p}"; $A::$f(self::$K, $$this->$f(), new $A, fn($$$b) => $$$b()); } }'
    " class $B {} function $g() { $g(); }",
    "ruby": "module $M\n class $A\n  attr_accessor :$x\n  def $f($a, $k: 1)\n"
    '   @$x = @@$y + $$$z + $a.$x + $f($k: "#{$a}") + $M::$A.new { |$b| $b.$w = 1 }\n'
    "  end\n  def $w=($v) 1 end\n end\nend",
    "scala": "case class $A[$T, +$U]($x: List[$T]) { def $f[$V]($a: $A[$V, $U]) ="
    ' { $a.$x(0); $a $f $a; for ($i <- 1 to 2) s"a $$$i"; $A($b => $b(1)) } }',
}


@pytest.mark.parametrize("language", NAMES)
def test_renaming_everything_changes_nothing(language):
    form = Template(NAMES[language])
    first, second = (
        str(
            tk.parse_source(form.substitute({x: x + end for x in form.get_identifiers()}), language)
        )
        for end in ("", "_2")
    )
    assert "ERROR" not in first
    assert first == second


@pytest.mark.parametrize(
    ("language", "form", "first", "second"),
    [
        ("c", "#define F %s\nint a = F(1);", "abs", "labs"),
        ("c", 'char *a = "\\\n#define %s /* x */";', "A", "B"),
        ("cpp", 'auto a = R"x(\n#define %s\n)x";', "A", "B"),
        ("cpp", "struct POINT %s {0, 0};", "origin", ""),
        ("cpp", "%s f(int a) { return a; }", "BOOL", "UINT"),
        ("python", "from m import %s as f\nf()", "sin", "cos"),
        ("kotlin", "val a = 1 %s 2\n", "until", "downTo"),
        ("kotlin", "val a = '%s'\n", "a", "b"),
        ("kotlin", "val a: %s = 1\n", "Int", "Long"),
        ("php", "<?php $a->%s();", "push", "pop"),
        ("ruby", "a.%s", "min", "max"),
        ("scala", "val a = b %s c", "+", "-"),
        ("scala", "val a = b %s c", "to", "until"),
        ("r", "%s(x)", "sum", "mean"),
        ("text", "a %s", "cat", "dog"),
    ],
)
def test_what_a_library_names_stays(language, form, first, second):
    assert tk.parse_source(form % first, language) != tk.parse_source(form % second, language)


BRANCHES = """
int f(int a) {
#ifdef A
    if (a) {
#elif B
    if (a > 1) {
#else
    if (!a) {
#endif
        g();
    }
}
#ifdef A
int g(int a)
#else
int g(void)
#endif
{ }
#ifdef A
int h() { }
#else
int i() { }
#endif
"""


@pytest.mark.parametrize(
    ("name", "text", "functions"),
    [
        ("a.c", BRANCHES, "2:f 14:g 20:h 22:i"),
        ("a.h", '#if A\nextern "C" {\n#endif\nint f() {}\n#if A\n}\n#endif\nint g() {}', "4:f 8:g"),
        ("a.cpp", "class API W {\npublic:\n W() {}\n int f() { return 1; } };", "3:W 4:f"),
        ("a.cpp", "struct LIB_API w : B { int f() {} }; class Export V { V() {} };", "1:f 1:V"),
        ("a.cpp", "class W { Q_OBJECT\npublic: W() {} API Foo *f() LOCKED(m) {} };", "2:W 2:f"),
        ("a.cpp", "struct A { operator bool() {} A() try {} catch (...) {} };", "1:bool 1:A"),
        ("a.java", "record R(int a) { R { f(); } int g() {} }", "1:R 1:g"),
        (
            "a.cs",
            "class A { int P => 1; int this[int i] => 1; implicit operator int(A a) {} }",
            "1:P 1:this 1:operator",
        ),
        ("a.ts", "export default function () {}; const f = (() => 1) as F;", "1:default 1:f"),
        ("a.py", BRACKETS.format("\n"), "1:f 6:g"),
        (
            "a.kt",
            "class A {\n constructor() {}\n init {}\n val p get() = 1\n fun B.f() = 1\n}",
            "2:constructor 3:init 4:get 5:f",
        ),
        ("a.php", "<?php class A { function f() {} } $g = fn() => 1;", "1:f 1:$g"),
        ("a.rb", "class A\n def f() 1 end\n def self.g() 2 end\nend", "2:f 3:g"),
        ("a.scala", "trait A { def f: Int; def g = 1 }", "1:g"),
    ],
)
def test_no_function_is_lost_or_misnamed(name, text, functions, write):
    found = tk.read_source(path := write(name, text), "function")
    assert [unit.removeprefix(f"{path}:") for unit in found.names] == functions.split()


def test_spans_point_to_a_macros_use():
    text = "#define SAY  printf\r\nint a = SAY(b); // é"
    tree, spans = parse_source_with_spans(text, "c")
    assert tree == tk.parse_source("int a = printf(b);", "c")
    assert [text[start:stop] for start, stop in spans[-3:]] == ["SAY(b)", "SAY", "b"]


def test_macros_that_double_stop_growing():
    text = "".join(f"#define M{at + 1} M{at} + M{at}\n" for at in range(30)) + "int a = M30;"
    assert len(tk.parse_source(text, "c").spans()) < 100


@given(st.lists(st.lists(st.sampled_from([*"ABC1+-", "f(A)"]), max_size=3), min_size=3, max_size=3))
def test_macros_equal_their_substitution(bodies):
    macros = {
        name: ["(", "g", "(", *body, ")", ")"] for name, body in zip("ABC", bodies, strict=True)
    }

    def expanded(word, open_names):
        if word == "f(A)":
            return f"f({expanded('A', open_names)})"
        if word not in macros or word in open_names:
            return word
        return " ".join(expanded(part, {*open_names, word}) for part in macros[word])

    lines = "".join(f"#define {name} {' '.join(body)}\n" for name, body in macros.items())
    room = f"/*{' ' * 999}*/"  # Macros may only grow in proportion to their file.
    plain = f"int a = {' * '.join(expanded(name, ()) for name in macros)};"
    parsed = syntax_of(f"{lines}int a = A * B * C;{room}", "c").parsed_code().decode()
    assert "".join(parsed.split()) == "".join((plain + room).split())


PIECES = ["#if ", "#else", "#endif", "#define ", "#", "0", "A", "API", " ", "\n", "\n", "class "]
PIECES += [*"(){}[];\"'\\=é", "/*", "*/", "//", 'R"', "std::", "namespace ", "int ", '"""']


@given(st.sampled_from(["cpp", "csharp", "python", "r"]), st.lists(st.sampled_from(PIECES)))
def test_any_rewriting_keeps_spans_inside_the_text(language, pieces):
    _, spans = parse_source_with_spans(text := "".join(pieces), language)
    assert all(0 <= start <= stop <= len(text) for start, stop in spans)
