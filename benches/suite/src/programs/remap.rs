//! Conservative remapping of columns from one set of layers to another, with linear profiles. Arrays are `[level, column]`.

use ndarray::prelude::*;

use super::program;

/// `old` and `new` have the depths of the layers' edges, and agree at both ends.
#[program]
pub fn run(values: &Array2<f64>, old: &Array2<f64>, new: &Array2<f64>, out: &mut Array2<f64>) {
    let (layers, columns) = values.dim();
    let mut slope = Array2::zeros((layers, columns));
    for k in 1..layers - 1 {
        for c in 0..columns {
            let (up, down) = (values[[k, c]] - values[[k - 1, c]], values[[k + 1, c]] - values[[k, c]]);
            if up * down > 0.0 {
                slope[[k, c]] = 2.0 * up * down / (up + down) / (old[[k + 1, c]] - old[[k, c]]);
            }
        }
    }
    for c in 0..columns {
        let mut source = 0;
        for k in 0..out.nrows() {
            let (mut from, bottom) = (new[[k, c]], new[[k + 1, c]]);
            let mut content = 0.0;
            while from < bottom {
                let to = bottom.min(old[[source + 1, c]]);
                let off_centre = 0.5 * (from + to - old[[source, c]] - old[[source + 1, c]]);
                content += (to - from) * (values[[source, c]] + slope[[source, c]] * off_centre);
                from = to;
                if to == old[[source + 1, c]] && source + 1 < layers {
                    source += 1;
                }
            }
            out[[k, c]] = content / (bottom - new[[k, c]]);
        }
    }
}
