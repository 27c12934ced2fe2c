//! Running core code without the GIL, while still answering Ctrl-C.

use std::sync::OnceLock;

use pyo3::prelude::*;
use treekernels_core::{Control, Error};

use crate::errors::to_python;

/// How many threads a call may use, and whom it tells of its progress.
#[pyclass(frozen, module = "treekernels._core")]
pub struct Run {
    #[pyo3(get)]
    threads: usize,
    on_progress: Option<Py<PyAny>>,
}

#[pymethods]
impl Run {
    #[new]
    #[pyo3(signature = (threads, on_progress=None))]
    fn new(threads: usize, on_progress: Option<Py<PyAny>>) -> Self {
        Self {
            threads,
            on_progress,
        }
    }

    fn advance(&self, py: Python, units: u64) -> PyResult<()> {
        if let Some(on_progress) = &self.on_progress {
            on_progress.call1(py, (units,))?;
        }
        Ok(())
    }
}

impl Run {
    pub fn detach<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Control) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        // Through `dyn`, so that the build does not compile the rest for each caller.
        let (mut work, mut result) = (Some(work), None);
        self.detach_dyn(py, &mut |control| {
            result = work.take().map(|work| work(control));
        })?;
        result.expect("the work has run").map_err(to_python)
    }

    fn detach_dyn(&self, py: Python, work: &mut (dyn FnMut(&Control) + Send)) -> PyResult<()> {
        let raised = OnceLock::new();
        let observer = |units| {
            let polled =
                Python::attach(|py| py.check_signals().and_then(|()| self.advance(py, units)));
            polled.map_err(|error| raised.set(error)).is_ok()
        };
        let units = py.detach(|| {
            let control = Control::new(self.threads, &observer);
            work(&control);
            control.take_progress()
        });
        if let Some(error) = raised.into_inner() {
            return Err(error);
        }
        self.advance(py, units)
    }
}

#[pyfunction]
pub fn instruction_set() -> &'static str {
    treekernels_core::instruction_set()
}

/// Heeds the affinity mask and container quotas.
#[pyfunction]
pub fn usable_cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
