//! Labels made of a program's own text.

const MAX_BYTES: usize = 80;

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Of the ASCII name that the text begins with; 0 if there is none.
fn name_length(text: &[u8]) -> usize {
    match text.first() {
        Some(b'0'..=b'9') => 0,
        _ => text.iter().take_while(|&&byte| is_in_name(byte)).count(),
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

/// The grammars leave a macro's body as text. Strings stay; comments, names and spaces go.
pub fn macro_body(text: &[u8]) -> String {
    let (mut kept, mut at) = (Vec::new(), 0);
    while at < text.len() {
        let rest = &text[at..];
        let begins_word = at == 0 || !is_in_name(text[at - 1]);
        let (length, is_kept) = match *rest {
            [b'"', ..] => (string_length(rest).unwrap_or(1), true),
            [b'\'', character, b'\'', ..] if character != b'\n' => (3, true),
            [b'/', b'/', ..] => (
                rest.iter().take_while(|&&byte| byte != b'\n').count(),
                false,
            ),
            [b'/', b'*', ..] => comment_length(rest).map_or((1, true), |length| (length, false)),
            _ if begins_word && name_length(rest) > 0 => (name_length(rest), false),
            _ => (1, !is_space(rest[0]) && rest[0] != b'\\'),
        };
        if is_kept {
            kept.extend(&rest[..length]);
        }
        at += length;
    }
    String::from_utf8_lossy(&kept).into_owned()
}

/// Of a `/* comment */` that ends on its line.
fn comment_length(text: &[u8]) -> Option<usize> {
    let mut pairs = text[2..].windows(2).take_while(|pair| pair[0] != b'\n');
    Some(pairs.position(|pair| pair == b"*/")? + 4)
}

/// With both quotes.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' if *text.get(at + 1)? == b'\n' => return None,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
