//! Many trees from one text.

use super::brackets::{Fault, Located, Parser, skip_spaces};
use super::{MAX_NODES, Tree};
use crate::Control;
use crate::error::{Position, SyntaxError};

/// Reads text that arrives in pieces, holding no more than one unfinished tree.
pub struct Reader {
    unread: String,
    position: Position,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            unread: String::new(),
            position: Position::START,
        }
    }
}

impl Reader {
    /// The trees that `piece` completes.
    pub fn feed(
        &mut self,
        piece: &str,
        is_last: bool,
        control: &Control,
    ) -> crate::Result<Vec<Tree>> {
        self.unread.push_str(piece);
        let text = self.unread.as_str();
        let cuts = cuts_between_trees(text);
        let parts = control.map(cuts.windows(2), |span| {
            let may_go_on = !is_last && span[1] == text.len();
            let read = read_from(&text[..span[1]], span[0], may_go_on);
            Ok(read.map_err(|fault| self.position.locate(text, fault))?)
        })?;
        let end = parts.last().map_or(0, |&(_, end)| end);
        self.position = self.position.after(&text[..end]);
        self.unread.drain(..end);
        Ok(parts.into_iter().flat_map(|(trees, _)| trees).collect())
    }
}

/// The trees from byte `start` on, and where they end. If the text may go on, so may a last tree.
fn read_from(text: &str, start: usize, may_go_on: bool) -> Result<(Vec<Tree>, usize), Located> {
    let (mut parser, mut trees) = (Parser::default(), Vec::new());
    let mut at = skip_spaces(text, start);
    while at < text.len() {
        match parser.tree_at(text, at) {
            Ok((tree, end)) => {
                trees.push(tree);
                at = skip_spaces(text, end);
            }
            Err((Fault::Unclosed, _)) if may_go_on => break,
            Err(fault) => return Err(fault),
        }
    }
    Ok((trees, at))
}

/// Offsets that share the text out among threads: its two ends, and some where no bracket is open.
fn cuts_between_trees(text: &str) -> Vec<usize> {
    const BYTES_PER_TASK: usize = 1 << 15;
    let (mut cuts, mut depth, mut at) = (vec![0], 0_i64, 0);
    let bytes = text.as_bytes();
    while at < bytes.len() {
        let is_due = at - cuts[cuts.len() - 1] >= BYTES_PER_TASK;
        // Until a cut is due, runs without a backslash are counted in vector registers.
        if let Some(run) = bytes[at..]
            .first_chunk::<64>()
            .filter(|run| !is_due && !run.contains(&b'\\'))
        {
            let step = |byte: u8| i8::from(byte == b'(') - i8::from(byte == b')');
            depth += i64::from(run.iter().fold(0, |sum, &byte| sum + step(byte)));
            at += run.len();
            continue;
        }
        match bytes[at] {
            b'(' if is_due && depth == 0 => {
                cuts.push(at);
                depth = 1;
            }
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
    cuts.push(bytes.len());
    cuts
}

pub struct Salvage {
    pub trees: Vec<Tree>,
    pub skipped: usize,
    pub first_error: Option<SyntaxError>,
}

/// Reads what it can. After a fault it resumes at the next line that opens a tree no further
/// right than the first tree of the text, which is how treebanks lay out their roots.
pub fn read_skipping_errors(text: &str, control: &Control) -> crate::Result<Salvage> {
    let first_root = text.lines().find_map(indent_of_bracket).unwrap_or(0);
    let opens_root = |line: &str| indent_of_bracket(line).is_some_and(|at| at <= first_root);

    let mut parser = Parser::default();
    let (mut trees, mut skipped, mut first_error) = (Vec::new(), 0, None);
    // Trees since the last root line. A surplus ')' shows that they were pieces of one tree.
    let mut unconfirmed = 0;
    // An unclosed tree runs on through all that follow, so trying each would be quadratic.
    let mut hopeless = Vec::new();
    let mut end = 0;
    loop {
        control.check()?;
        let at = skip_spaces(text, end);
        if at == text.len() {
            break;
        }
        let line_start = text[end..at].rfind('\n').map(|newline| end + newline + 1);
        if line_start.is_some_and(|start| opens_root(&text[start..])) {
            unconfirmed = 0;
        }
        let read = match hopeless.get(at) {
            Some(true) => Err((Fault::Unclosed, at)), // Only the first fault is ever shown.
            _ => parser.tree_at(text, at),
        };
        match read {
            Ok((tree, tree_end)) => {
                trees.push(tree);
                unconfirmed += 1;
                end = tree_end;
            }
            Err(fault) => {
                let dropped = match fault.0 {
                    Fault::Unopened => unconfirmed,
                    _ => 0,
                };
                trees.truncate(trees.len() - dropped);
                skipped += dropped.max(1);
                if first_error.is_none() {
                    first_error = Some(Position::START.locate(text, fault));
                    hopeless = hopeless_brackets(text, control)?;
                }
                let mut newlines = text[at..].match_indices('\n').map(|(next, _)| at + next);
                let before_root = newlines.find(|newline| opens_root(&text[newline + 1..]));
                end = before_root.unwrap_or(text.len());
            }
        }
    }
    Ok(Salvage {
        trees,
        skipped,
        first_error,
    })
}

/// By byte, whether it is a '(' that is never closed, or holds empty brackets or too many nodes.
fn hopeless_brackets(text: &str, control: &Control) -> crate::Result<Vec<bool>> {
    let (mut hopeless, mut meter) = (vec![false; text.len()], control.meter());
    // Each open bracket, with the count of nodes before it.
    let (mut open, mut nodes) = (Vec::new(), 0);
    let (mut end, mut previous) = (0, b')');
    while end < text.len() {
        meter.spend(1)?;
        let at = skip_spaces(text, end);
        let Some(&byte) = text.as_bytes().get(at) else {
            break;
        };
        match (previous, byte) {
            (_, b'(') => {
                hopeless[at] = true;
                open.push((at, nodes));
                nodes += 1;
            }
            (b'(', b')') => open.clear(),
            (_, b')') => {
                if let Some((start, before)) = open.pop() {
                    hopeless[start] = nodes - before > MAX_NODES;
                }
            }
            (b'(', _) => {} // The bracket's label.
            _ => nodes += usize::from(previous == b')' || at > end),
        }
        (end, previous) = (at + 1 + usize::from(byte == b'\\'), byte);
    }
    Ok(hopeless)
}

fn indent_of_bracket(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches([' ', '\t']);
    rest.starts_with('(').then(|| line.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_are_hopeless_where_the_parser_fails() {
        let short = (0..5_usize.pow(7)).map(|code| {
            let digits = (0..7).map(|place| code / 5_usize.pow(place) % 5);
            String::from_iter(digits.map(|digit| ['(', ')', ' ', '\\', 'é'][digit]))
        });
        let leaves = "a\\ a ".repeat(MAX_NODES - 3);
        let at_the_limit = ["", "d"].map(|more| format!("( A {leaves}(b)c {more})"));
        for text in short.chain(at_the_limit) {
            let hopeless = hopeless_brackets(&text, &Control::unobserved(1)).unwrap();
            for (at, _) in text.match_indices('(') {
                let fails = Parser::default().tree_at(&text, at).is_err();
                assert!(hopeless[at] == fails || text[..at].ends_with('\\'));
            }
        }
    }

    #[test]
    fn a_text_can_be_cut_anywhere() {
        let text = "(A b\\) c)\n (D\n  (é f)) (G)\n(H))";
        for (cut, _) in text.char_indices() {
            let (mut reader, control) = (Reader::default(), &Control::unobserved(1));
            let before_fault = &text[cut..text.len() - 1];
            let mut trees = reader.feed(&text[..cut], false, control).unwrap();
            trees.extend(reader.feed(before_fault, false, control).unwrap());
            let printed: Vec<_> = trees.iter().map(Tree::to_string).collect();
            assert_eq!(printed, ["(A b\\) c)", "(D (é f))", "(G)", "(H)"]);
            let Err(crate::Error::Syntax(SyntaxError { position, .. })) =
                reader.feed(")", true, control)
            else {
                panic!("a surplus bracket is a fault")
            };
            assert_eq!((position.line, position.column), (4, 4));
        }
    }
}
