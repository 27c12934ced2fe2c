//! As much of the C preprocessor as the grammars need, and as a copier could hide behind.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::grammar::lists;
use super::lexemes::{Lexeme, Stretch, stretches};
use super::literals::is_in_word;
use super::rewritten::Edit;

/// Macros may nest so deep, and add so many bytes to a file for each that it has.
const MAX_NESTING: usize = 32;
const MAX_GROWTH: usize = 16;

const TYPES: &str = "void bool char short int long float double unsigned signed auto";
/// No type or value can stand before these.
const OPENERS: &str = "class struct union enum namespace template typedef using static inline \
    extern virtual explicit constexpr friend public private protected";
/// A type or a value can stand before these and another word.
const CONNECTIVES: &str = "const volatile final operator and or xor else";

/// The edits, and the names of the macros without parameters.
pub(super) fn preprocessed(code: &[u8], has_macros: bool) -> (Vec<Edit>, Vec<&[u8]>) {
    let (mut stretches, mut edits) = (stretches(code), Vec::new());
    choose_branches(&mut stretches, &mut edits);
    for stretch in &mut stretches {
        if has_macros {
            drop_std(&mut stretch.lexemes, &mut edits);
        }
        tidy_directive(stretch, code, &mut edits);
    }
    if !has_macros {
        return (edits, Vec::new());
    }
    let mut macros = Macros {
        budget: MAX_GROWTH * code.len(),
        ..Macros::default()
    };
    let expanded = macros.expand_all(&stretches, &mut edits);
    drop_annotations(&expanded, &mut edits);
    (edits, macros.bodies.into_keys().collect())
}

fn blank(bytes: Range<usize>) -> Edit {
    (bytes, b" ".to_vec())
}

/// The grammars can show all branches of an `#if` only if each holds whole statements. Otherwise
/// the first stays. `#if 0` is a comment.
fn choose_branches(stretches: &mut [Stretch], edits: &mut Vec<Edit>) {
    struct Conditional {
        directives: Vec<usize>,
        is_whole: bool,
        /// The depth of brackets at its start, and after its first branch.
        depths: Vec<isize>,
    }
    let (mut open, mut dropped) = (Vec::<Conditional>::new(), Vec::new());
    let (mut depth, mut is_between_statements) = (0, true);
    for (number, stretch) in stretches.iter().enumerate() {
        let command = stretch.command();
        if stretch.directive.is_none() {
            for lexeme in &stretch.lexemes {
                depth += isize::from(matches!(lexeme.text, b"{" | b"("));
                depth -= isize::from(matches!(lexeme.text, b"}" | b")"));
                is_between_statements = matches!(lexeme.text, b";" | b"{" | b"}" | b":");
            }
        } else if command.starts_with(b"if") {
            open.push(Conditional {
                directives: vec![number],
                is_whole: is_between_statements,
                depths: vec![depth],
            });
        } else if let Some(conditional) = open.last_mut()
            && (command.starts_with(b"el") || command == b"endif")
        {
            conditional.is_whole &= is_between_statements && depth == conditional.depths[0];
            conditional.directives.push(number);
            conditional.depths.push(depth);
            depth = conditional.depths[0];
        }
        let Some(conditional) = open.pop_if(|_| command == b"endif") else {
            continue;
        };
        let directives = conditional.directives;
        let condition = &stretches[directives[0]].lexemes[2..];
        let is_off = matches!(condition, [only] if lists("0 false", only.text));
        let kept = usize::from(is_off);
        depth = *conditional.depths.get(kept + 1).unwrap_or(&depth);
        if is_off || !conditional.is_whole {
            dropped.push(directives[0]..directives[kept] + 1);
            dropped.extend(directives.get(kept + 1).map(|&first| first..number + 1));
        }
    }
    dropped.sort_by_key(|numbers| numbers.start);
    let mut done = 0;
    for numbers in dropped {
        if numbers.start >= done {
            done = numbers.end;
            let bounds = [numbers.start, done - 1].map(|at| stretches[at].directive.clone());
            if let [Some(first), Some(last)] = bounds {
                edits.push(blank(first.start..last.end));
            }
            for stretch in &mut stretches[numbers] {
                (stretch.lexemes, stretch.directive) = (Vec::new(), None);
            }
        }
    }
}

/// `std::cout` is `cout`, under another import.
fn drop_std(lexemes: &mut Vec<Lexeme>, edits: &mut Vec<Edit>) {
    let mut kept = Vec::<Lexeme>::with_capacity(lexemes.len());
    for &lexeme in lexemes.iter() {
        match kept.pop_if(|last| lexeme.text == b"::" && last.text == b"std") {
            Some(std) => edits.push(blank(std.start..lexeme.end())),
            None => kept.push(lexeme),
        }
    }
    *lexemes = kept;
}

/// The grammars end a directive at a comment, and let one that ends in a space run on.
fn tidy_directive(stretch: &Stretch, code: &[u8], edits: &mut Vec<Edit>) {
    let (Some(line), Some(last)) = (&stretch.directive, stretch.lexemes.last()) else {
        return;
    };
    let gaps = (stretch.lexemes.windows(2)).map(|pair| pair[0].end()..pair[1].start);
    let untidy = gaps.filter(|gap| !matches!(&code[gap.clone()], b"" | b" "));
    edits.extend(untidy.map(blank));
    edits.extend((last.end() < line.end).then(|| (last.end()..line.end, Vec::new())));
}

/// Those without parameters. The others are much like functions, and stay.
#[derive(Default)]
struct Macros<'a, 'b> {
    bodies: HashMap<&'a [u8], &'b [Lexeme<'a>]>,
    used: HashSet<&'a [u8]>,
    /// In bytes.
    budget: usize,
}

/// Whether it was written in its place, and did not come from a macro.
type Placed<'a> = (Lexeme<'a>, bool);

impl<'a, 'b> Macros<'a, 'b> {
    /// Returns the code's lexemes, without those of directives.
    fn expand_all(
        &mut self,
        stretches: &'b [Stretch<'a>],
        edits: &mut Vec<Edit>,
    ) -> Vec<Placed<'a>> {
        let (mut expanded, mut constants) = (Vec::new(), Vec::new());
        for stretch in stretches {
            let Some(line) = stretch.directive.clone() else {
                self.expand_code(&stretch.lexemes, &mut expanded, edits);
                continue;
            };
            match (stretch.command(), stretch.lexemes.get(2..)) {
                (b"define", Some([name, bracket, rest @ ..]))
                    if bracket.text == b"(" && bracket.start == name.end() =>
                {
                    let parameters = rest.iter().take_while(|lexeme| lexeme.text != b")");
                    self.expand_code(&rest[parameters.count()..], &mut Vec::new(), edits);
                }
                (b"define", Some([name, body @ ..])) if name.is_word() => {
                    self.bodies.insert(name.text, body);
                    match body.iter().all(|lexeme| lexeme.is_word()) {
                        true => edits.push(blank(line)),
                        false => constants.push((name.text, line)),
                    }
                }
                (b"undef", Some([name])) => {
                    self.bodies.remove(name.text);
                    edits.push(blank(line));
                }
                _ => {}
            }
        }
        // The others may be all that a header holds.
        constants.retain(|(name, _)| self.used.contains(name));
        edits.extend(constants.into_iter().map(|(_, line)| blank(line)));
        expanded
    }

    fn expand_code(
        &mut self,
        mut lexemes: &'b [Lexeme<'a>],
        expanded: &mut Vec<Placed<'a>>,
        edits: &mut Vec<Edit>,
    ) {
        while let [lexeme, rest @ ..] = lexemes {
            lexemes = rest;
            // `namespace fs = a::b;` is a macro in all but its form.
            if let (b"namespace", [name, sign, target @ ..]) = (lexeme.text, rest)
                && sign.text == b"="
                && let Some(end) = (target.iter().take(MAX_NESTING)).position(|x| x.text == b";")
            {
                self.bodies.insert(name.text, &target[..end]);
                edits.push(blank(lexeme.start..target[end].end()));
                lexemes = &target[end + 1..];
            } else if let Some(body) = self.expansion(lexeme.text) {
                edits.push((lexeme.start..lexeme.end(), spelled(&body)));
                expanded.extend(body.into_iter().map(|lexeme| (lexeme, false)));
            } else {
                expanded.push((*lexeme, true));
            }
        }
    }

    /// None for what is no macro, and once the budget is spent.
    fn expansion(&mut self, name: &'a [u8]) -> Option<Vec<Lexeme<'a>>> {
        let (mut open, mut lexemes) = (vec![(name, self.bodies.get(name)?.iter())], Vec::new());
        while let Some((name, body)) = open.last_mut() {
            let Some(&lexeme) = body.next() else {
                self.used.insert(name);
                open.pop();
                continue;
            };
            self.budget = self.budget.checked_sub(lexeme.text.len() + 1)?;
            let is_open = open.iter().any(|&(name, _)| name == lexeme.text);
            match self.bodies.get(lexeme.text) {
                Some(body) if !is_open && open.len() < MAX_NESTING => {
                    open.push((lexeme.text, body.iter()));
                }
                _ => lexemes.push(lexeme),
            }
        }
        Some(lexemes)
    }
}

/// With spaces where they had them, and where a mark might join one outside.
fn spelled(lexemes: &[Lexeme]) -> Vec<u8> {
    let runs = lexemes.chunk_by(|first, next| first.end() == next.start);
    let runs = runs.map(|run| Vec::from_iter(run.iter().flat_map(|lexeme| lexeme.text).copied()));
    let text = Vec::from_iter(runs).join(&b' ');
    let edge = |byte: Option<&u8>| match byte {
        Some(&byte) if is_in_word(byte) => &b""[..],
        _ => b" ",
    };
    [edge(text.first()), &text, edge(text.last())].concat()
}

/// Macros from other files, such as the `API` of `class API Window {`. They are told by their
/// capitals, and by standing where no name can.
fn drop_annotations(lexemes: &[Placed], edits: &mut Vec<Edit>) {
    let at = |number: usize| lexemes.get(number).copied().unwrap_or_default().0;
    let mut before = Lexeme::default();
    // What stands before each open parenthesis, and before the last that was closed.
    let (mut heads, mut head) = (Vec::new(), Lexeme::default());
    for (number, &(lexeme, is_written)) in lexemes.iter().enumerate() {
        match lexeme.text {
            b"(" => heads.push(before),
            b")" => head = heads.pop().unwrap_or_default(),
            _ => {}
        }
        if is_written && lexeme.is_word() && (is_capitals(lexeme) || before.text == b"class") {
            let last = number + arguments_length(&lexemes[number + 1..]);
            let after = [1, 2, 3].map(|step| at(last + step));
            let follows_signature = lists("const noexcept override", before.text)
                || (before.text == b")" && !is_capitals(head) && !lists("if for while", head.text));
            let is_last_of_head = follows_signature && after[0].text == b"{";
            if lexemes[last].1
                && (is_last_of_head || is_annotation(before, lexeme, last > number, after))
            {
                edits.push(blank(lexeme.start..at(last).end()));
                continue;
            }
        }
        before = lexeme;
    }
}

fn is_capitals(word: Lexeme) -> bool {
    word.text.len() > 2 && !word.text.iter().any(u8::is_ascii_lowercase)
}

fn is_annotation(before: Lexeme, name: Lexeme, has_arguments: bool, after: [Lexeme; 3]) -> bool {
    let [next, second, third] = after;
    let is_name_next = next.is_word() && !lists(CONNECTIVES, next.text);
    if lists("class struct union enum", before.text) {
        // `struct POINT origin {0, 0}` declares a variable.
        let is_type = before.text == b"class"
            || name.text.contains(&b'_')
            || next.text.first().is_some_and(u8::is_ascii_uppercase)
            || third.is_word();
        return is_name_next && (second.is_word() || (is_type && lists("{ : < ::", second.text)));
    }
    let keyword = if next.text == b"const" { second } else { next };
    let begins_declaration = is_name_next && (second.is_word() || lists("* &", second.text));
    lists(TYPES, keyword.text)
        || lists(OPENERS, next.text)
        || (!has_arguments && (begins_declaration || (is_name_next && lists(TYPES, before.text))))
}

/// Of the short list in parentheses that they begin with, or else 0.
fn arguments_length(lexemes: &[Placed]) -> usize {
    let mut depth = 0;
    for (number, (lexeme, _)) in lexemes.iter().take(MAX_NESTING).enumerate() {
        depth += i32::from(lexeme.text == b"(") - i32::from(lexeme.text == b")");
        if depth <= 0 {
            return if number == 0 { 0 } else { number + 1 };
        }
    }
    0
}
