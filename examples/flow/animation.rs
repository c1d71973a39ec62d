//! The dye as an animated GIF.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use gif::{Encoder, Frame, Repeat};
use ndarray::s;

use crate::model::{Flow, HALO, HEIGHT, WIDTH};

const COLOURS: usize = 128;
const CENTISECONDS_PER_FRAME: u16 = 5;

pub struct Animation(Encoder<BufWriter<File>>);

impl Animation {
    pub fn create(path: &Path) -> Result<Self> {
        let palette: Vec<u8> =
            (0..COLOURS).flat_map(|n| colorous::INFERNO.eval_rational(n, COLOURS).as_array()).collect();
        let mut encoder = Encoder::new(BufWriter::new(File::create(path)?), WIDTH as u16, HEIGHT as u16, &palette)?;
        encoder.set_repeat(Repeat::Infinite)?;
        Ok(Self(encoder))
    }

    pub fn draw(&mut self, flow: &Flow) -> Result<()> {
        let north_up = flow.dye.slice(s![HALO..HALO + HEIGHT;-1, HALO..HALO + WIDTH]);
        let pixels: Vec<u8> = north_up.iter().map(|dye| (dye.clamp(0.0, 1.0) * (COLOURS - 1) as f64) as u8).collect();
        let frame = Frame::from_indexed_pixels(WIDTH as u16, HEIGHT as u16, pixels, None);
        Ok(self.0.write_frame(&Frame { delay: CENTISECONDS_PER_FRAME, ..frame })?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.0.into_inner()?.flush()?)
    }
}
