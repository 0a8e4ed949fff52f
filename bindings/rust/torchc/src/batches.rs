use crate::prelude::*;

impl DataLoader {
    /// The batches of a new epoch, as Python's `for` gives them.
    ///
    /// ```
    /// let loader = torchc::data::data_loader(&[torchc::arange(3)?])?;
    /// for (place, batch) in loader.batches()?.enumerate() {
    ///     assert_eq!(batch?[0].to_vec::<i64>()?, [place as i64]);
    ///     if place == 1 {
    ///         break;
    ///     }
    /// }
    /// assert_eq!(loader.batches()?.count(), 3);
    /// # Ok::<(), torchc::Error>(())
    /// ```
    pub fn batches(&self) -> Result<impl Iterator<Item = Result<Vec<Tensor>>>> {
        self.begin_epoch()?;
        Ok(std::iter::from_fn(|| self.next().transpose()).fuse())
    }
}
