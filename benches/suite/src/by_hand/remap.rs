use ndarray::prelude::*;

use super::each;

pub fn run(values: &Array2<f64>, old: &Array2<f64>, new: &Array2<f64>, out: &mut Array2<f64>) {
    let (layers, columns) = values.dim();
    let mut slope = Array2::zeros((layers, columns));
    each(&mut slope, 0, 1..layers - 1, |k, mut slope| {
        for c in 0..columns {
            let (up, down) = (values[[k, c]] - values[[k - 1, c]], values[[k + 1, c]] - values[[k, c]]);
            if up * down > 0.0 {
                slope[c] = 2.0 * up * down / (up + down) / (old[[k + 1, c]] - old[[k, c]]);
            }
        }
    });
    each(out, 1, 0..columns, |c, mut out| {
        let mut source = 0;
        for k in 0..out.len() {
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
            out[k] = content / (bottom - new[[k, c]]);
        }
    });
}
