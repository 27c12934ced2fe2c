//! A numbered line, and what can be wrong with it.

use crate::Control;
use crate::tree::{Parser, Tree};

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub text: &'a str,
}

/// It leaves the other lines readable.
pub struct Fault {
    pub line: usize,
    /// In characters, from 1.
    pub column: Option<usize>,
    pub message: String,
}

impl Line<'_> {
    pub(super) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault {
            line: self.number,
            column: None,
            message: message.into(),
        }
    }

    pub(super) fn fault_at(&self, byte: usize, message: impl Into<String>) -> Fault {
        self.fault_after(byte, 1, message.into())
    }

    /// `brackets` stand in the line from this byte on.
    pub(super) fn tree(
        &self,
        byte: usize,
        brackets: &str,
        parser: &mut Parser,
    ) -> Result<Tree, Fault> {
        let parsed = parser.parse(brackets);
        parsed.map_err(|error| self.fault_after(byte, error.position.column, error.reason))
    }

    fn fault_after(&self, byte: usize, characters: usize, message: String) -> Fault {
        Fault {
            column: Some(self.text[..byte].chars().count() + characters),
            ..self.fault(message)
        }
    }
}

/// What `read` gives for each line, on all threads; or the first fault.
pub(super) fn read_each<L: Sync, T: Send>(
    lines: &[L],
    control: &Control,
    read: impl Fn(&L, &mut Parser) -> Result<T, Fault> + Sync,
) -> crate::Result<Result<Vec<T>, Fault>> {
    const LINES_PER_TASK: usize = 128;
    let parts = control.map(lines.chunks(LINES_PER_TASK), |lines| {
        let mut parser = Parser::default();
        Ok(Vec::from_iter(
            lines.iter().map(|line| read(line, &mut parser)),
        ))
    })?;
    Ok(parts.into_iter().flatten().collect())
}
