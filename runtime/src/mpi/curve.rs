//! Hilbert's curve, which passes through space so that any stretch of it is compact.

/// Gives each of `parts` an equal stretch of the curve through the points.
pub fn owners<const N: usize>(points: &[[f64; N]], parts: usize) -> Vec<usize> {
    const { assert!(1 <= N && N <= 3, "a point has one to three coordinates") };
    if let Some(element) = points.iter().position(|point| !point.iter().all(|x| x.is_finite())) {
        panic!("element {element} lies at {:?}, which is not finite", points[element]);
    }
    let along = |axis: usize| points.iter().map(move |point| point[axis]);
    let lows: [f64; N] = std::array::from_fn(|axis| along(axis).fold(f64::INFINITY, f64::min));
    let side = (0..N).flat_map(|axis| along(axis).map(move |x| x - lows[axis])).fold(0.0, f64::max);
    let cell = |point: &[f64; N]| -> [u32; N] {
        std::array::from_fn(|axis| {
            (((point[axis] - lows[axis]) / side * f64::from(1 << BITS)) as u32).min((1 << BITS) - 1)
        })
    };
    let mut order = Vec::from_iter(points.iter().map(|point| distance(cell(point))).zip(0..));
    order.sort_unstable();
    let mut owners = vec![0; points.len()];
    for (position, (_, element)) in order.into_iter().enumerate() {
        owners[element] = position * parts / points.len();
    }
    owners
}

const BITS: u32 = 21;

/// How far along the curve a cell lies, by Skilling's method.
fn distance<const N: usize>(mut cell: [u32; N]) -> u64 {
    // From the coarsest level down, undo the turn or reflection of the part that the cell is in.
    for bit in (1..BITS).rev().map(|level| 1 << level) {
        for axis in 0..N {
            if cell[axis] & bit != 0 {
                cell[0] ^= bit - 1;
            } else {
                let differing = (cell[0] ^ cell[axis]) & (bit - 1);
                cell[0] ^= differing;
                cell[axis] ^= differing;
            }
        }
    }
    // Taken in turns, the coordinates' bits are now the Gray code of the distance.
    let digits = (0..BITS).rev().flat_map(|level| cell.map(|coordinate| u64::from(coordinate >> level & 1)));
    digits.fold(0, |distance, digit| distance << 1 | (digit ^ distance & 1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_curve_steps_only_to_neighbours() {
        let points = Vec::from_iter((0..512).map(|n| [n / 64, n / 8 % 8, n % 8].map(f64::from)));
        let mut path = Vec::from_iter(super::owners(&points, 512).into_iter().zip(points));
        path.sort_by_key(|&(owner, _)| owner);
        for pair in path.windows(2) {
            assert_eq!((0..3).map(|axis| (pair[0].1[axis] - pair[1].1[axis]).abs()).sum::<f64>(), 1.0);
        }
    }
}
