//! Lets a test see which paths of the engine ran. Outside tests it compiles to nothing.

/// The glossary in `docs/design.md` explains each.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Path {
    Direct,
    Walk,
    WideFloats,
    Sweep,
    Links,
    Runs,
    Exceptions,
    Memo,
    LinearRoot,
    Blocks,
    Folded,
    SparseWeights,
    ByRows,
    RowSum,
    WrittenOut,
}

#[cfg(test)]
thread_local! {
    /// The paths that this thread has taken.
    pub static TAKEN: std::cell::RefCell<std::collections::BTreeSet<Path>> = Default::default();
}

#[inline(always)]
pub fn note(_path: Path) {
    #[cfg(test)]
    TAKEN.with_borrow_mut(|taken| taken.insert(_path));
}
