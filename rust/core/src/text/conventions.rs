//! White space, digits, numbers and quoting as the package's other readers and messages have them.

use std::fmt::Write;

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

/// Unicode's white space, and ASCII's four separators.
pub fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\x1c'..='\x1f')
}

pub fn trimmed(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// What lies between white space.
pub fn fields(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|field| !field.is_empty())
}

/// A letter, a number, `_` or `-`.
pub fn is_in_name(character: char) -> bool {
    use GeneralCategoryGroup::{Letter, Number};
    matches!(character, '_' | '-') || matches!(character.general_category_group(), Letter | Number)
}

/// Of a decimal digit in any script. Unicode keeps each script's ten in a row.
pub fn digit_value(character: char) -> Option<u32> {
    if character.is_ascii() {
        return character.to_digit(10);
    }
    let is_digit = |other: &char| other.general_category() == GeneralCategory::DecimalNumber;
    let rank = ('\0'..=character)
        .rev()
        .take_while(is_digit)
        .count()
        .checked_sub(1)?;
    Some(rank as u32 % 10)
}

pub fn are_digits(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|character| digit_value(character).is_some())
}

/// Digits may be of any script, with `_` between two of them. The error says what is wrong.
pub fn number(text: &str) -> Result<f64, String> {
    text.parse().or_else(|_| {
        let in_ascii =
            |other| digit_value(other).map_or(other, |value| (b'0' + value as u8) as char);
        let plain = String::from_iter(text.trim().chars().map(in_ascii));
        let is_digit = |other: char| other.is_ascii_digit();
        let are_between_digits = (plain.match_indices('_')).all(|(at, _)| {
            plain[..at].ends_with(is_digit) && plain[at + 1..].starts_with(is_digit)
        });
        let parsed = plain
            .replace('_', "")
            .parse()
            .ok()
            .filter(|_| are_between_digits);
        parsed.ok_or_else(|| format!("could not convert string to float: {}", quoted(text)))
    })
}

/// Its first `count` characters.
pub fn beginning(text: &str, count: usize) -> &str {
    text.char_indices()
        .nth(count)
        .map_or(text, |(end, _)| &text[..end])
}

/// For a message, with what cannot be seen spelled out.
pub fn quoted(text: &str) -> String {
    use GeneralCategoryGroup::{Other, Separator};
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut shown = String::from(quote);
    for character in text.chars() {
        if character == quote || character == '\\' {
            shown.extend(['\\', character]);
        } else if character != ' '
            && matches!(character.general_category_group(), Other | Separator)
        {
            spell_out(character, &mut shown);
        } else {
            shown.push(character);
        }
    }
    shown.push(quote);
    shown
}

/// Appends its escape sequence.
pub fn spell_out(character: char, text: &mut String) {
    // Writing to a string cannot fail.
    let _ = match u32::from(character) {
        9 | 10 | 13 => write!(text, "{}", character.escape_default()),
        code @ ..0x100 => write!(text, "\\x{code:02x}"),
        code @ ..0x10000 => write!(text, "\\u{code:04x}"),
        code => write!(text, "\\U{code:08x}"),
    };
}
