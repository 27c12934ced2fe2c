//! `treekernels._core`: converts arguments, releases the GIL and maps errors. No algorithms.

mod kernel;
mod run;
mod solver;
mod tree;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::kernel::{Batch, Columns, TreeRule};
    #[pymodule_export]
    use crate::run::{Run, instruction_set, usable_cores};
    #[pymodule_export]
    use crate::solver::Gram;
    #[pymodule_export]
    const PROGRESS_UNITS: usize = treekernels_core::solver::PROGRESS_UNITS;
    #[pymodule_export]
    use crate::tree::{
        Tree, TreeReader, TreeSyntaxError, pack_trees, parse_trees, read_skipping_errors,
        strip_tree, unpack_trees,
    };
}
