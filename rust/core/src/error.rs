//! Everything that can go wrong, as messages fit to show a user.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error(
        "example {0}: a kernel value passes the float64 range; give the basic kernels normalize=True"
    )]
    Overflow(usize),
    /// From a kernel that the user supplies.
    #[error("{0}")]
    External(Box<dyn std::error::Error + Send + Sync>),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }
}

/// Text that is not in the bracket notation of trees.
#[derive(Debug, thiserror::Error)]
#[error("line {}, column {}: {reason}", position.line, position.column)]
pub struct SyntaxError {
    pub reason: String,
    pub position: Position,
}

/// Lines and columns count characters, from 1.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}
