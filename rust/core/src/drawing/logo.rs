//! A sequence as a logo: each letter is as tall as its score, above or below the axis.

use std::fmt::Display;

use super::markup::{as_markup, colour_of, rounded, signed};
use crate::{Error, Result};

const PER_ROW: usize = 100;
// In pixels: a letter's width, the height that the scores span, and the margins.
const WIDTH: usize = 10;
const HEIGHT: f64 = 90.0;
const LEFT: usize = 48;
const GAP: f64 = 26.0;
/// The height of a capital at font size 16, in the usual fixed-width fonts.
const CAPITAL: f64 = 11.4;

pub fn draw_logo(sequence: &str, scores: &[f64]) -> Result<String> {
    let letters = Vec::from_iter(sequence.chars());
    if letters.len() != scores.len() {
        return Err(Error::invalid("expected a score for each letter"));
    }
    let [highest, lowest] = [f64::max, f64::min].map(|pick| scores.iter().copied().fold(0.0, pick));
    let scale = HEIGHT
        / if highest > lowest {
            highest - lowest
        } else {
            1.0
        };
    let is_dna = letters.iter().all(|&letter| "ACGTNacgtn".contains(letter));
    let (mut parts, rows) = (String::new(), letters.len().div_ceil(PER_ROW).max(1));
    for row in 0..rows {
        let (start, top) = (row * PER_ROW, GAP / 2.0 + row as f64 * (HEIGHT + GAP));
        let (count, axis) = (PER_ROW.min(letters.len() - start), top + highest * scale);
        parts += &format!(
            "<path d=\"M{LEFT} {axis:.1}h{}\" stroke=\"#888\"/>",
            WIDTH * count
        );
        if highest * scale > 12.0 {
            parts += &note(LEFT - 4, axis + 3.0, 0);
        }
        parts += &note(LEFT - 4, top + 3.0, rounded(highest.abs(), 2));
        for tick in (10..=count).step_by(10) {
            parts += &note(LEFT + WIDTH * tick, top + HEIGHT + 11.0, start + tick);
        }
        for at in (start..start + count).filter(|&at| scores[at] != 0.0) {
            let (letter, score) = (letters[at].to_string(), scores[at]);
            let (capital, height) = (letter.to_uppercase(), score.abs() * scale);
            let colour = match capital.as_str() {
                "A" if is_dna => "#109648",
                "C" if is_dna => "#255c99",
                "G" if is_dna => "#f7a319",
                "T" if is_dna => "#d62839",
                _ => colour_of(score),
            };
            parts += &format!(
                "<text transform=\"translate({} {:.2})scale(1 {:.4})\" fill=\"{colour}\">\
                 {}<title>{} at {}: {}</title></text>",
                LEFT + WIDTH * (at - start),
                if score < 0.0 { axis + height } else { axis },
                height / CAPITAL,
                as_markup(&capital),
                as_markup(&letter),
                at + 1,
                signed(score),
            );
        }
    }
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" \
         font-family=\"monospace\" font-size=\"16\" font-weight=\"bold\">\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>{parts}</svg>",
        LEFT + WIDTH * (1 + letters.len().min(PER_ROW)),
        rows as f64 * (HEIGHT + GAP),
    ))
}

fn note(x: usize, y: f64, text: impl Display) -> String {
    format!(
        "<text x=\"{x}\" y=\"{y:.1}\" font-size=\"9\" font-weight=\"normal\" text-anchor=\"end\" \
         fill=\"#555\">{text}</text>"
    )
}
