//! The kinds of characters that the tokeniser tells apart.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// These belong to the value beside them, as in "5%", "-3" and "C#". So do signs such as "$".
const PARTS_OF_VALUES: &str = "%‰#@&°-/\\_§";

/// As Python's `str.split` has it.
pub(in crate::tagging) fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

pub(super) fn is_alphanumeric(character: char) -> bool {
    use GeneralCategoryGroup::{Letter, Number};
    match character.is_ascii() {
        true => character.is_ascii_alphanumeric(),
        false => matches!(character.general_category_group(), Letter | Number),
    }
}

pub(super) fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
        || !character.is_ascii() && character.general_category() == GeneralCategory::DecimalNumber
}

pub(super) fn is_letter(character: char) -> bool {
    character == '_' || is_alphanumeric(character) && !is_digit(character)
}

/// An accent or a vowel sign, which is never cut from the character before it.
pub(super) fn is_combining(character: char) -> bool {
    !character.is_ascii() && character.general_category_group() == GeneralCategoryGroup::Mark
}

/// Punctuation, a picture, or an invisible character, such as one that colours an emoji.
fn is_mark_character(character: char) -> bool {
    use GeneralCategory::{Format, ModifierSymbol, OtherSymbol};
    if character.is_ascii() {
        return character.is_ascii_punctuation() && !"$+<=>|".contains(character);
    }
    character == '\u{fe0f}'
        || character.general_category_group() == GeneralCategoryGroup::Punctuation
        || matches!(
            character.general_category(),
            OtherSymbol | ModifierSymbol | Format
        )
}

/// A *mark* is a token of punctuation or emoji alone.
pub fn is_mark(token: &str) -> bool {
    !token.is_empty() && token.chars().all(is_mark_character)
}

/// Whether it is cut from the edge of a word.
pub(super) fn comes_off(character: char) -> bool {
    is_mark_character(character) && !PARTS_OF_VALUES.contains(character)
}

/// Of a script that puts no spaces between words, or of such a script's punctuation.
pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{0e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{2e80}'..='\u{312f}' // Radicals, punctuation, kana, bopomofo
        | '\u{31f0}'..='\u{31ff}' | '\u{ff5b}'..='\u{ff9f}' // More kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han
        | '！' | '（' | '）' | '，' | '：' | '；' | '？')
}

/// As in "p.m.".
pub(super) fn is_abbreviation(word: &str) -> bool {
    let (mut characters, mut count) = (word.chars().rev(), 0);
    while let Some(last) = characters.next() {
        if last != '.' || !characters.next().is_some_and(is_letter) {
            return false;
        }
        count += 1;
    }
    count >= 2
}

/// The marks between letters, each at its byte. A point needs two letters on each side, or it
/// belongs to an abbreviation. Numbers are never cut.
pub fn inner_marks(word: &str) -> impl Iterator<Item = (usize, char)> {
    word.char_indices().filter(|&(at, mark)| {
        let needed = match mark {
            '-' | '–' | '—' | '/' | ',' | ';' | ':' | '!' | '?' | '…' | '\'' => 1,
            '.' => 2,
            _ => return false,
        };
        let before = word[..at].chars().rev().take(needed);
        let after = word[at..].chars().skip(1).take(needed);
        before.chain(after).filter(|&c| is_letter(c)).count() == 2 * needed
    })
}

/// The byte at which "n't", "'s" or the like begins, at the end of a longer word.
pub(super) fn clitic_start(word: &str) -> Option<usize> {
    let (head, tail) = word.rsplit_once('\'')?;
    if head.len() > 1 && head.ends_with(['n', 'N']) && matches!(tail, "t" | "T") {
        return Some(head.len() - 1);
    }
    let is_short = (1..=2).contains(&tail.chars().count()) && tail.chars().all(is_letter);
    (is_short && !head.is_empty()).then_some(head.len())
}

/// Each place between two characters of a word: its byte, and the kinds on its two sides. A kind
/// is `a` for a letter, `A` for a capital after a small letter, `0` for a digit, or the character.
pub fn joints(word: &str) -> impl Iterator<Item = (usize, [char; 2])> {
    let kind = |character| match character {
        _ if is_digit(character) => '0',
        _ if is_alphanumeric(character) => 'a',
        _ => character,
    };
    let bases = word.char_indices().filter(|&(_, c)| !is_combining(c));
    let pairs = bases.clone().zip(bases.skip(1));
    pairs.map(
        move |((_, left), (at, right))| match left.is_lowercase() && right.is_uppercase() {
            true => (at, ['a', 'A']),
            false => (at, [kind(left), kind(right)]),
        },
    )
}
