//! Labels made of a program's own text, and where its words and strings end.

const MAX_BYTES: usize = 80;

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Any character beyond ASCII is.
pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Of the name that the text begins with; 0 if there is none.
pub fn name_length(text: &[u8]) -> usize {
    match text.first() {
        Some(b'0'..=b'9') => 0,
        _ => text.iter().take_while(|&&byte| is_in_word(byte)).count(),
    }
}

/// With single spaces, and cut short.
pub fn literal(text: &[u8]) -> String {
    let words = text.split(|&byte| is_space(byte));
    let mut joined = Vec::from_iter(words.filter(|word| !word.is_empty())).join(&b' ');
    joined.truncate(MAX_BYTES);
    joined.utf8_chunks().map(|chunk| chunk.valid()).collect()
}

/// `{name}` becomes `{}`, and `{name:3}` becomes `{:3}`.
pub fn without_formatted_names(text: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(text.len());
    for (number, part) in text.split_inclusive(|&byte| byte == b'{').enumerate() {
        let length = name_length(part);
        let is_name = number > 0 && matches!(part.get(length), Some(b':' | b'}'));
        kept.extend(&part[if is_name { length } else { 0 }..]);
    }
    kept
}

/// The grammars leave a macro's body as text. Strings stay; names and spaces go.
pub fn macro_body(text: &[u8]) -> String {
    let (mut kept, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let rest = &text[at..];
        let begins_word = at == 0 || !is_in_word(text[at - 1]);
        let (length, is_kept) = match rest[0] {
            b'"' | b'\'' => (quoted_length(rest, false), true),
            _ if begins_word && name_length(rest) > 0 => (name_length(rest), false),
            byte => (1, !is_space(byte)),
        };
        if is_kept {
            kept.extend(&rest[..length]);
        }
        at += length;
    }
    String::from_utf8_lossy(&kept).into_owned()
}

pub fn line_length(text: &[u8]) -> usize {
    text.iter().take_while(|&&byte| byte != b'\n').count()
}

/// Of the string that the text begins with, and its quotes. One that is left open ends with its
/// line or, in triple quotes, with the text.
pub fn quoted_length(text: &[u8], is_triple: bool) -> usize {
    let quotes = &text[..if is_triple { 3 } else { 1 }];
    let mut at = quotes.len();
    while at < text.len() && (is_triple || text[at] != b'\n') {
        if text[at..].starts_with(quotes) {
            return at + quotes.len();
        }
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}
