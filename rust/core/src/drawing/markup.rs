//! Text, numbers and colours for a drawing.

use crate::text::conventions::spell_out;

pub const FOR: &str = "#2b8cde";
pub const AGAINST: &str = "#f0821e";

pub(super) fn colour_of(score: f64) -> &'static str {
    if score > 0.0 { FOR } else { AGAINST }
}

/// XML has no way to hold most control characters.
pub(super) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') {
            true => spell_out(character, &mut shown),
            false => shown.push(character),
        }
    }
    shown
}

/// For HTML and XML.
pub fn as_markup(text: &str) -> String {
    let mut markup = String::with_capacity(text.len());
    for character in printable(text).chars() {
        match character {
            '&' => markup.push_str("&amp;"),
            '<' => markup.push_str("&lt;"),
            '>' => markup.push_str("&gt;"),
            '"' => markup.push_str("&quot;"),
            '\'' => markup.push_str("&#x27;"),
            _ => markup.push(character),
        }
    }
    markup
}

/// To so many significant digits, as C's `%g` has it.
pub(super) fn rounded(value: f64, digits: i32) -> String {
    let decimals = |count: i32| count.max(0) as usize;
    let scientific = format!("{value:.*e}", decimals(digits - 1));
    let Some((mantissa, Ok(exponent))) = scientific
        .split_once('e')
        .map(|(m, e)| (m, e.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    let short = |number: &str| match number.contains('.') {
        true => number
            .trim_end_matches('0')
            .trim_end_matches('.')
            .to_owned(),
        false => number.to_owned(),
    };
    match (-4..digits).contains(&exponent) {
        true => short(&format!("{value:.*}", decimals(digits - 1 - exponent))),
        false => format!("{}e{exponent:+03}", short(mantissa)),
    }
}

/// A score as a tooltip shows it.
pub(super) fn signed(score: f64) -> String {
    let digits = rounded(score, 4);
    if digits.starts_with('-') {
        digits
    } else {
        format!("+{digits}")
    }
}
