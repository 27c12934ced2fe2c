//! Splits a text into words, at white space and around punctuation. A mark is a word of its own,
//! but for those inside `don't`, `sci-fi`, `a_b` and `3.5`.

use std::iter::from_fn;
use std::ops::Range;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::composition::{composed, origins};
use crate::dictionary::HEAD;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Letter,
    Mark,
    Space,
}

/// The marks are ASCII's, the general ones, and those of Spanish, Arabic, Indic and East Asian
/// scripts. White space is Python's.
const fn class_of(character: char) -> Class {
    match character {
        _ if character.is_whitespace() => Class::Space,
        '\x1c'..='\x1f' => Class::Space,
        _ if character.is_ascii_punctuation() => Class::Mark,
        '\u{2010}'..='\u{205e}' | '\u{3001}'..='\u{3003}' | '\u{3008}'..='\u{3011}' => Class::Mark,
        '¡' | '¿' | '«' | '»' | '،' | '؛' | '؟' | '।' | '॥' => Class::Mark,
        '！' | '，' | '：' | '；' | '？' | '（' | '）' => Class::Mark,
        _ => Class::Letter,
    }
}

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
/// A mark that joins two letters, or two digits, has their bit shifted by this.
const JOINS: u8 = 2;
const MARK: u8 = 16;

/// Those bits for each character of ASCII. White space has none, nor has a part of a character.
const ROLES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0_u8;
    while byte < 128 {
        table[byte as usize] = match (byte, class_of(byte as char)) {
            (b'0'..=b'9', _) => LETTER | DIGIT,
            (b'\'' | b'_' | b'-', _) => LETTER << JOINS,
            (b'.' | b',' | b':', _) => DIGIT << JOINS,
            (_, Class::Letter) => LETTER,
            (_, Class::Mark) => MARK,
            (_, Class::Space) => 0,
        };
        byte += 1;
    }
    table
};

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
        || !character.is_ascii() && character.general_category() == GeneralCategory::DecimalNumber
}

/// Where the word ends that has a letter at byte `at`.
#[inline]
fn end_of_word(text: &str, mut at: usize) -> usize {
    loop {
        let bytes = text.as_bytes()[at..].iter();
        at += bytes
            .take_while(|&&b| ROLES[b as usize] & LETTER != 0)
            .count();
        let mut ahead = text[at..].chars();
        let Some(next) = ahead.next() else { return at };
        let goes_on = match next {
            ' ' => false,
            '\'' | '’' | '_' | '-' => ahead.next().map(class_of) == Some(Class::Letter),
            '.' | ',' | ':' => ahead.next().is_some_and(is_digit) && text[..at].ends_with(is_digit),
            _ => class_of(next) == Class::Letter,
        };
        if !goes_on {
            return at;
        }
        at += next.len_utf8();
    }
}

/// The bytes of each word of a composed text.
#[inline]
fn byte_spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    from_fn(move || {
        loop {
            let (start, first) = (at, text[at..].chars().next()?);
            at += first.len_utf8();
            match class_of(first) {
                Class::Space => continue,
                Class::Mark => {}
                Class::Letter => at = end_of_word(text, at),
            }
            return Some(start..at);
        }
    })
}

/// The characters of each word, in the text as it is given.
pub fn word_spans(text: &str) -> Vec<Range<usize>> {
    let normal = composed(text);
    let (mut passed, mut count) = (0, 0);
    let mut characters_before = |byte: usize| {
        count += normal[passed..byte].chars().count();
        passed = byte;
        count
    };
    let spans = byte_spans(&normal);
    let spans = spans.map(|span| characters_before(span.start)..characters_before(span.end));
    if normal == text {
        return spans.collect();
    }
    let origins = origins(text);
    let original = |span: Range<usize>| origins[span.start].start..origins[span.end - 1].end;
    spans.map(original).collect()
}

/// One text's words, composed and in lower case. It keeps its buffers from one text to the next.
#[derive(Default)]
pub struct Words {
    /// The words, with a space before and after each: ` a b `. More follow, for a `Dictionary`.
    line: String,
    /// Where those spaces are.
    spaces: Vec<usize>,
    roles: Vec<u8>,
}

impl Words {
    pub fn read(&mut self, text: &str) {
        if text.is_ascii() {
            return self.read_ascii(text.as_bytes());
        }
        let text = composed(text);
        self.line.clear();
        self.line.push(' ');
        self.spaces.clear();
        self.spaces.push(0);
        for word in byte_spans(&text).map(|span| &text[span]) {
            match word.is_ascii() {
                true => self.line.push_str(word),
                // A small letter may compose with an accent where its capital does not.
                false => self.line.push_str(&composed(&word.to_lowercase())),
            }
            self.spaces.push(self.line.len());
            self.line.push(' ');
        }
        self.line.make_ascii_lowercase();
        self.line.extend([' '; HEAD]);
    }

    /// The same without a branch per word, which no processor could predict.
    fn read_ascii(&mut self, text: &[u8]) {
        let mut line = std::mem::take(&mut self.line).into_bytes();
        let Self { roles, spaces, .. } = self;
        roles.clear();
        roles.push(0);
        roles.extend(text.iter().map(|&byte| ROLES[usize::from(byte)]));
        roles.extend([0, 0]);
        let in_word = |before: u8, role: u8, after: u8| {
            (role & LETTER | role >> JOINS & before & after & (LETTER | DIGIT)) != 0
        };
        line.clear();
        line.resize(2 * text.len() + 2 + HEAD, b' ');
        spaces.clear();
        spaces.resize(text.len() + 2, 0);
        let (bytes, places, mut end, mut count) = (&mut line[..], &mut spaces[..], 1, 1);
        let mut is_inside = roles[1] & LETTER != 0;
        for (byte, roles) in text.iter().zip(roles[1..].windows(3)) {
            let (is_shown, goes_on) = (roles[0] != 0, in_word(roles[0], roles[1], roles[2]));
            let is_last = is_shown & !(is_inside & goes_on);
            bytes[end] = *byte;
            end += usize::from(is_shown);
            (bytes[end], places[count]) = (b' ', end);
            (end, count) = (end + usize::from(is_last), count + usize::from(is_last));
            is_inside = goes_on;
        }
        line.truncate(end + HEAD);
        line.make_ascii_lowercase();
        spaces.truncate(count);
        self.line = String::from_utf8(line).expect("ASCII");
    }

    pub fn count(&self) -> usize {
        self.spaces.len().saturating_sub(1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.count()).map(|word| self.joined(word..word + 1))
    }

    /// The words as ` a b `, with further spaces at the end, and where the spaces around them are.
    pub fn line(&self) -> (&[u8], &[usize]) {
        (self.line.as_bytes(), &self.spaces)
    }

    /// Some words with spaces between them.
    #[inline]
    pub fn joined(&self, words: Range<usize>) -> &str {
        &self.line[self.spaces[words.start] + 1..self.spaces[words.end]]
    }

    /// A word with a space on either side.
    #[inline]
    pub fn padded(&self, word: usize) -> &str {
        &self.line[self.spaces[word]..=self.spaces[word + 1]]
    }
}
