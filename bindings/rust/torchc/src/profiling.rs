use crate::context::Restore;
use crate::prelude::*;

impl Profiler {
    /// Runs the profiler for as long as `body` runs.
    ///
    /// ```
    /// use torchc::Profiler;
    ///
    /// let (x, profiler) = (torchc::ones(&[2])?, Profiler::new()?);
    /// assert!(profiler.record(|| Profiler::range("my step", || x.exp()?.reshape(&[5]))).is_err());
    /// x.sin()?;
    ///
    /// let path = std::env::temp_dir().join(format!("trace-{}.json", std::process::id()));
    /// profiler.export_chrome_trace(&path)?;
    /// let trace = std::fs::read_to_string(&path)?;
    /// assert!(trace.contains("my step") && trace.contains("aten::exp") && !trace.contains("aten::sin"));
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn record<T, E: From<Error>>(&self, body: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.start()?;
        let _stop = Restore(|| drop(self.stop()));
        body()
    }

    /// Runs `body` as a named range of any profiler that is running.
    pub fn range<T, E: From<Error>>(
        name: &str,
        body: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let id = Self::begin_range(name)?;
        let _end = Restore(|| drop(Self::end_range(id)));
        body()
    }
}
