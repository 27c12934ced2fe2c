//! A tree as SVG, in which each subtree has a strip of its own.

use unicode_width::UnicodeWidthChar;

use super::markup::{as_markup, colour_of, printable, signed};
use crate::text::conventions::beginning;
use crate::tree::Tree;
use crate::{Error, Result};

// In pixels, for a fixed-width font of 13.
const LETTER: f64 = 7.9;
const PADDING: f64 = 5.0;
const GAP: f64 = 6.0;
const BOX: usize = 20;
const LEVEL: usize = 42;

const MAX_LETTERS: usize = 40;

#[derive(Clone, Copy, Default)]
struct Place {
    /// The widths of its own strip, and of its children's together.
    strip: f64,
    below: f64,
    parent: usize,
    /// Of its centre, and of its top.
    x: f64,
    y: usize,
}

/// With scores, each node has a box whose colour shows its own.
pub fn draw_tree(tree: &Tree, scores: Option<&[f64]>) -> Result<String> {
    if scores.is_some_and(|scores| scores.len() != tree.node_count()) {
        return Err(Error::invalid("expected a score for each node"));
    }
    let shown = Vec::from_iter(
        tree.preorder()
            .map(|(label, _)| shortened(printable(label))),
    );
    let widths = Vec::from_iter(shown.iter().map(|label| width_of(label)));
    let places = layout(tree, &widths);
    let largest = scores
        .into_iter()
        .flatten()
        .fold(0.0, |most, score| score.abs().max(most));
    let (mut edges, mut nodes) = (String::new(), String::new());
    for (node, &Place { parent, x, y, .. }) in places.iter().enumerate() {
        if node > 0 {
            edges += &format!(
                "M{:.1} {}L{x:.1} {y}",
                places[parent].x,
                places[parent].y + BOX
            );
        }
        let (mut title, mut rectangle) = (as_markup(tree.label(node)), String::new());
        if let Some(score) = scores.map(|scores| scores[node]) {
            title += &format!(": {}", signed(score));
            rectangle = format!(
                "<rect x=\"{:.1}\" y=\"{y}\" width=\"{:.1}\" height=\"{BOX}\" rx=\"4\" \
                 fill=\"{}\" fill-opacity=\"{:.2}\"/>",
                x - widths[node] / 2.0,
                widths[node],
                colour_of(score),
                0.85 * score.abs() / if largest > 0.0 { largest } else { 1.0 },
            );
        }
        nodes += &format!(
            "<g><title>{title}</title>{rectangle}<text x=\"{x:.1}\" y=\"{}\">{}</text></g>",
            y + 14,
            as_markup(&shown[node]),
        );
    }
    let width = places[0].strip;
    let height = places.iter().map(|place| place.y).fold(0, usize::max) + BOX + 2;
    Ok(format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height}\" \
         viewBox=\"0 0 {width:.0} {height}\" font-family=\"monospace\" font-size=\"13\" \
         text-anchor=\"middle\" fill=\"#111\"><rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\
         <path d=\"{edges}\" stroke=\"#888\" fill=\"none\"/>{nodes}</svg>"
    ))
}

fn shortened(label: String) -> String {
    match label.chars().nth(MAX_LETTERS) {
        Some(_) => format!("{}…", beginning(&label, MAX_LETTERS - 1)),
        None => label,
    }
}

fn width_of(label: &str) -> f64 {
    let cells: usize = label
        .chars()
        .map(|letter| 1 + usize::from(letter.width() == Some(2)))
        .sum();
    LETTER * cells as f64 + 2.0 * PADDING
}

fn layout(tree: &Tree, widths: &[f64]) -> Vec<Place> {
    let mut places = vec![Place::default(); widths.len()];
    for parent in 0..places.len() {
        tree.children(parent)
            .for_each(|child| places[child].parent = parent);
    }
    for node in (0..places.len()).rev() {
        let (strip, parent) = (
            places[node].below.max(widths[node] + GAP),
            places[node].parent,
        );
        places[node].strip = strip;
        if node > 0 {
            places[parent].below += strip;
        }
    }
    // By node, where its next child's strip begins.
    let mut free = vec![0.0; places.len()];
    for node in 0..places.len() {
        let Place {
            strip,
            below,
            parent,
            ..
        } = places[node];
        let left = free[parent];
        free[parent] += strip;
        free[node] = left + (strip - below) / 2.0;
        places[node].x = left + strip / 2.0;
        places[node].y = if node > 0 {
            places[parent].y + LEVEL
        } else {
            2
        };
    }
    places
}
