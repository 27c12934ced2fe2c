//! What a template sees of a token: one of its columns, lower-cased, cut or reduced to its shape.

use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy)]
pub enum Transform {
    /// To NFD.
    Decompose,
    Lower,
    Prefix(usize),
    Suffix(usize),
    /// `McCoy-22` becomes `AaAa-0`.
    Shape,
}

/// A column, seen through some transforms in turn.
pub struct View {
    pub column: usize,
    pub transforms: Vec<Transform>,
}

impl View {
    pub(super) fn apply<'a>(&self, cell: &'a str, [current, next]: &'a mut [String; 2]) -> &'a str {
        let Some((first, rest)) = self.transforms.split_first() else {
            return cell;
        };
        first.write(cell, current);
        for transform in rest {
            transform.write(current, next);
            std::mem::swap(current, next);
        }
        current
    }
}

impl Transform {
    pub(in crate::tagging) fn write(self, text: &str, out: &mut String) {
        out.clear();
        let mut offsets = text.char_indices().map(|(offset, _)| offset);
        match self {
            Self::Decompose => out.extend(text.nfd()),
            Self::Lower if text.is_ascii() => {
                out.push_str(text);
                out.make_ascii_lowercase();
            }
            Self::Lower => out.push_str(&text.to_lowercase()),
            Self::Prefix(length) => {
                out.push_str(&text[..offsets.nth(length).unwrap_or(text.len())])
            }
            Self::Suffix(length) => {
                out.push_str(&text[offsets.nth_back(length - 1).unwrap_or(0)..])
            }
            Self::Shape => {
                for symbol in text.chars() {
                    let kind = match symbol {
                        _ if symbol.is_uppercase() => 'A',
                        _ if symbol.is_alphabetic() => 'a',
                        _ if symbol.is_numeric() => '0',
                        _ => symbol,
                    };
                    if !out.ends_with(kind) {
                        out.push(kind);
                    }
                }
            }
        }
    }
}
