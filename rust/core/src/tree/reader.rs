//! Many trees from one text.

use super::Tree;
use super::brackets::{Fault, Parser, Position, SyntaxError, skip_spaces};
use crate::Control;

/// Reads text that arrives in pieces, holding no more than one unfinished tree.
pub struct Reader {
    parser: Parser,
    unread: String,
    position: Position,
}

impl Default for Reader {
    fn default() -> Self {
        Self {
            parser: Parser::default(),
            unread: String::new(),
            position: Position::START,
        }
    }
}

impl Reader {
    /// The trees that `piece` completes.
    pub fn feed(&mut self, piece: &str, is_last: bool) -> Result<Vec<Tree>, SyntaxError> {
        self.unread.push_str(piece);
        let text = self.unread.as_str();
        let mut trees = Vec::new();
        let mut at = skip_spaces(text, 0);
        while at < text.len() {
            match self.parser.tree_at(text, at) {
                Ok((tree, end)) => {
                    trees.push(tree);
                    at = skip_spaces(text, end);
                }
                Err((Fault::Unclosed, _)) if !is_last => break,
                Err(fault) => return Err(self.position.locate(text, fault)),
            }
        }
        self.position = self.position.after(&text[..at]);
        self.unread.drain(..at);
        Ok(trees)
    }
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
        match parser.tree_at(text, at) {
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
                first_error.get_or_insert_with(|| Position::START.locate(text, fault));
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

fn indent_of_bracket(line: &str) -> Option<usize> {
    let rest = line.trim_start_matches([' ', '\t']);
    rest.starts_with('(').then(|| line.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_can_be_cut_anywhere() {
        let text = "(A b\\) c)\n (D\n  (é f)) (G)\n(H))";
        for (cut, _) in text.char_indices() {
            let mut reader = Reader::default();
            let before_fault = &text[cut..text.len() - 1];
            let mut trees = reader.feed(&text[..cut], false).unwrap();
            trees.extend(reader.feed(before_fault, false).unwrap());
            let printed: Vec<_> = trees.iter().map(Tree::to_string).collect();
            assert_eq!(printed, ["(A b\\) c)", "(D (é f))", "(G)", "(H)"]);
            let position = reader.feed(")", true).err().unwrap().position;
            assert_eq!((position.line, position.column), (4, 4));
        }
    }
}
