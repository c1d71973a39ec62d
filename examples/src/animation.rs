//! Animated GIFs.

use std::path::Path;

use anyhow::Result;
use gif::{Encoder, Frame, Repeat};
use ndarray::ArrayRef2;

use crate::draft::{Draft, Pen};

pub struct Animation {
    encoder: Encoder<Pen>,
    centiseconds: u16,
    draft: Draft,
}

impl Animation {
    /// Frames have `shape` rows and columns of up to 256 colours, and each is shown for so many `centiseconds`.
    pub fn create(path: &Path, shape: (usize, usize), palette: &[[u8; 3]], centiseconds: u16) -> Result<Self> {
        let (draft, height, width) = (Draft::create(path)?, shape.0.try_into()?, shape.1.try_into()?);
        let mut encoder = draft.blame(Encoder::new(draft.pen(), width, height, palette.as_flattened()))?;
        draft.blame(encoder.set_repeat(Repeat::Infinite))?;
        Ok(Self { encoder, centiseconds, draft })
    }

    /// Each pixel is the number of its colour.
    pub fn add(&mut self, pixels: &ArrayRef2<u8>) -> Result<()> {
        let (height, width) = (pixels.nrows().try_into()?, pixels.ncols().try_into()?);
        let frame = Frame::from_indexed_pixels(width, height, Vec::from_iter(pixels.iter().copied()), None);
        self.draft.blame(self.encoder.write_frame(&Frame { delay: self.centiseconds, ..frame }))
    }

    pub fn finish(self) -> Result<()> {
        self.draft.blame(self.encoder.into_inner())?;
        self.draft.commit()
    }
}
